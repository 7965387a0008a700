// Classify trains a recurrent classifier on made-up reviews, saves it, loads it and uses it.
// It shows a lookup table inside a graph, and a gorgonia.Op of your own (softsign.go).
//
//	go run ./examples/classify
package main

import (
	"bytes"
	"context"
	"io"
	"log"
	"math/rand/v2"
	"os"

	"github.com/gorgoseq/gorgoseq/lookup"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/train"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func main() {
	if err := run(context.Background(), log.New(os.Stdout, "", 0)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out *log.Logger) error {
	random := rand.New(rand.NewPCG(1, 0))
	var file bytes.Buffer // Store.Save and nn.LoadStore do the same with a path
	if err := trainAndSave(ctx, random, &file, out); err != nil {
		return err
	}
	out.Printf("saved %d bytes", file.Len())
	classify, err := load(&file)
	if err != nil {
		return err
	}

	// The model has never seen the word "concert".
	samples := []review{{text: "the concert was not bad"}, {text: "the room was lovely but the meal was so cold"}}
	result, err := classify.Run(ctx, feed(samples))
	if err != nil {
		return err
	}
	for i, class := range nn.Data[int](result.Leaf()) {
		out.Printf("%s: %s", classes[class], samples[i].text)
	}

	reviews := newReviews(random, 500)
	if result, err = classify.Run(ctx, feed(reviews)); err != nil {
		return err
	}
	right := 0
	for i, class := range nn.Data[int](result.Leaf()) {
		if class == reviews[i].class {
			right++
		}
	}
	out.Printf("accuracy on fresh reviews: %.1f%%", 100*float64(right)/float64(len(reviews)))
	return nil
}

// logits is the model, for training and for use. It returns [batch, classes].
func logits(s *nn.Scope, table *lookup.Index[string]) *gorgonia.Node {
	// Any batch size and length will do. These declarations are saved with the weights.
	words := s.Placeholder("words", tensor.String, nn.Shape(nn.Unknown, nn.Unknown))
	lengths := s.Placeholder("lengths", tensor.Int, nn.Shape(nn.Unknown))

	embedding := s.Param("embedding", nn.InitNormal(0.1), table.Len(), 16)
	x := nn.Gather(embedding, lookup.Apply(table, words))

	// A row's final state is the one after its last word, whatever the padding.
	_, state := rnn.Run(s.In("reader"), rnn.GRU{Units: 24}, x, rnn.RunOptions{Lengths: lengths})

	hidden := gorgonia.Must(gorgonia.ApplyOp(softsign{}, nn.Dense(s.In("hidden"), 16, state.Leaf())))
	return nn.Dense(s.In("output"), len(classes), hidden)
}

func trainAndSave(ctx context.Context, random *rand.Rand, file io.Writer, out *log.Logger) error {
	// Unknown words are hashed to two further ids. Tracking the table saves it with the weights.
	table, err := lookup.NewIndex(vocabulary(), lookup.IndexOptions{Buckets: 2})
	if err != nil {
		return err
	}
	store := nn.NewStore(nn.StoreOptions{Seed: 1})
	if err := store.Track("words", table); err != nil {
		return err
	}

	loss := func(s *nn.Scope) (sum, weight *gorgonia.Node) {
		return nn.Mean(nn.CrossEntropy(logits(s, table), s.Input("labels"), 0), 0), nil
	}
	trainer, err := train.NewTrainer(store, loss, train.Options{Rate: 0.01, ClipNorm: 1})
	if err != nil {
		return err
	}
	for step := 1; step <= 200; step++ {
		result, err := trainer.Step(ctx, train.Batch{Feed: feed(newReviews(random, 32))})
		if err != nil {
			return err
		}
		if step%40 == 0 {
			out.Printf("step %3d  loss %.4f", step, result.Loss)
		}
	}
	return store.Write(file)
}

// load returns a function from reviews to classes, which any number of goroutines may run.
func load(file io.Reader) (*nn.Function, error) {
	store, err := nn.ReadStore(file)
	if err != nil {
		return nil, err
	}
	// On a loaded store, tracking fills the table.
	table := new(lookup.Index[string])
	if err := store.Track("words", table); err != nil {
		return nil, err
	}
	return nn.NewFunction(store, func(s *nn.Scope) nn.Tree { return nn.Leaf(nn.ArgMax(logits(s, table))) }), nil
}
