// Language trains a character language model with truncated backpropagation: gradients flow through
// one short window of text, while the state goes on from window to window. It shows a loss that
// carries a state and reports a further value, and then fine-tunes the model with a part frozen.
//
//	go run ./examples/language
package main

import (
	"context"
	"log"
	"os"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/train"
	"gorgonia.org/gorgonia"
)

const (
	alphabet = 128 // ASCII
	units    = 64
)

func main() {
	if err := run(context.Background(), log.New(os.Stdout, "", 0)); err != nil {
		log.Fatal(err)
	}
}

// predict reads ids [batch, time] on from a state. It returns the logits of each next character,
// [batch, time, alphabet], and the state after the last.
func predict(s *nn.Scope, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	x := nn.Gather(s.Param("embedding", nil, alphabet, 16), s.Input("ids"))
	y, state := rnn.Run(s.In("lstm"), rnn.LSTM{Units: units}, x, rnn.RunOptions{Initial: state})
	return nn.Dense(s.In("output"), alphabet, y), state
}

func objective(s *nn.Scope, state nn.Tree) train.Outcome {
	logits, state := predict(s, state)
	next := s.Input("next")
	right := nn.Cast(nn.Equal(nn.ArgMax(logits), next), s.Dtype())
	return train.Outcome{
		Sum:    nn.SumAll(nn.CrossEntropy(logits, next, 0)),
		Weight: nn.Scalar(logits, float64(nn.Dim(next, 0)*nn.Dim(next, 1))),
		Values: map[string]*gorgonia.Node{"accuracy": nn.SumAll(right)},
		State:  state,
	}
}

func fitOptions(data windows, epochs int, out *log.Logger) train.FitOptions {
	return train.FitOptions{
		Options: train.Options{Rate: 0.02, ClipNorm: 1},
		Epochs:  epochs, BatchSize: data.streams, InOrder: true,
		OnEpoch: func(r train.Result) error {
			e := r.Epochs[len(r.Epochs)-1]
			out.Printf("epoch %d: loss %.3f, accuracy %.3f", e.Number, e.Loss, e.Values["accuracy"])
			return nil
		},
	}
}

func run(ctx context.Context, out *log.Logger) error {
	store := nn.NewStore(nn.StoreOptions{Seed: 1})
	data := windows{text: tales(600), streams: 16, length: 12}
	if _, err := train.FitObjective(ctx, store, objective, data, fitOptions(data, 3, out)); err != nil {
		return err
	}
	if err := complete(ctx, store, "an ot", out); err != nil {
		return err
	}

	out.Println("fine-tuning the output layer alone:")
	options := fitOptions(data, 1, out)
	options.Rate, options.Freeze = 0.002, "embedding,lstm"
	_, err := train.FitObjective(ctx, store, objective, data, options)
	return err
}

// complete prints a prompt with its likeliest continuation, up to a full stop.
func complete(ctx context.Context, store *nn.Store, prompt string, out *log.Logger) error {
	step := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		logits, state := predict(s, s.InputTree("state"))
		return nn.List(nn.Leaf(nn.ArgMax(logits)), state)
	})
	var state nn.Values
	text := []byte(prompt)
	for i := 0; text[i] != '.' && i < 100; i++ {
		feed := nn.Feed{"ids": nn.NewTensor([]int{int(text[i])}, 1, 1)}
		result, err := step.Call(ctx, nn.Call{Feed: feed, Trees: map[string]nn.Values{"state": state}})
		if err != nil {
			return err
		}
		if state = result.At(1); i == len(text)-1 {
			text = append(text, byte(nn.Data[int](result.At(0).Leaf())[0]))
		}
	}
	out.Printf("%s", text)
	return nil
}
