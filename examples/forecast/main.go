// Forecast trains an encoder-decoder to continue noisy waves. It shows a decoder whose outputs are
// real values: trained with scheduled sampling, and then run on its own forecasts.
//
//	go run ./examples/forecast
package main

import (
	"context"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/train"
	"gorgonia.org/gorgonia"
)

const updates = 600

func main() {
	if err := run(context.Background(), log.New(os.Stdout, "", 0)); err != nil {
		log.Fatal(err)
	}
}

// decode is the model. An encoder reads the past, and a decoder goes on from its state. Training
// and forecasting differ only in the helper, which decides what the decoder is fed at each step.
func decode(s *nn.Scope, helper seq2seq.Helper) *gorgonia.Node {
	cell := rnn.GRU{Units: 32} // only settings: each scope gives it other weights
	_, state := rnn.Run(s.In("encoder"), cell, s.Input("past"), rnn.RunOptions{})
	decoder := seq2seq.BasicDecoder{Cell: rnn.OutputProjection{Cell: cell, Units: 1}, Helper: helper, Initial: state}
	decoded := seq2seq.Decode(s.In("decoder"), decoder, seq2seq.DecodeOptions{Limit: new(futureSteps)})
	return decoded.Outputs.Get("output") // [batch, futureSteps, 1]
}

// latest is the last value of the past, [batch, 1, 1].
func latest(s *nn.Scope) *gorgonia.Node { return nn.Slice(s.Input("past"), 1, pastSteps-1, pastSteps) }

// loss feeds the decoder the true previous value or, with the probability "own", its own forecast
// of it. That teaches it to recover from its errors.
func loss(s *nn.Scope) (sum, weight *gorgonia.Node) {
	future := s.Input("future")
	previous := nn.Concat(1, latest(s), nn.Slice(future, 1, 0, futureSteps-1))
	helper := seq2seq.ScheduledOutputHelper{Teacher: seq2seq.TrainingHelper{Inputs: previous}, Probability: s.Input("own")}
	everyStep := s.Fill(s.Dtype(), 1, nn.Dim(future, 0), futureSteps) // for ragged series, an nn.SequenceMask
	return seq2seq.L2Loss(decode(s, helper), future, everyStep, seq2seq.Average), nil
}

// forecast always feeds the decoder its own output.
func forecast(s *nn.Scope) nn.Tree {
	return nn.Leaf(decode(s, seq2seq.FeedbackHelper{First: nn.Squeeze(latest(s), 1)}))
}

func run(ctx context.Context, out *log.Logger) error {
	random, store := rand.New(rand.NewPCG(1, 0)), nn.NewStore(nn.StoreOptions{Seed: 1})
	schedule := train.Schedule{Decay: train.DecayCosine, Updates: updates}
	trainer, err := train.NewTrainer(store, loss, train.Options{Rate: 0.02, Schedule: schedule, ClipNorm: 1})
	if err != nil {
		return err
	}
	for update := 1; update <= updates; update++ {
		feed := newWaves(random, 32)
		feed["own"] = nn.NewTensor([]float32{min(1, 2*float32(update)/updates)}) // no shape: a scalar
		result, err := trainer.Step(ctx, train.Batch{Feed: feed})
		if err != nil {
			return err
		}
		if update%100 == 0 {
			out.Printf("update %3d  loss %.4f", update, result.Loss)
		}
	}

	// The forecast is given the past alone.
	waves := newWaves(random, 500)
	result, err := nn.NewFunction(store, forecast).Run(ctx, nn.Feed{"past": waves["past"]})
	if err != nil {
		return err
	}
	forecasts, truth := nn.Float64s(result.Leaf()), nn.Float64s(waves["future"])
	draw(out, forecasts[:futureSteps], truth[:futureSteps])
	out.Printf("root mean square error: %.3f (always forecasting zero: %.3f)",
		rootMeanSquareError(forecasts, truth), rootMeanSquareError(make([]float64, len(truth)), truth))
	return nil
}

// draw plots one forecast, with time running down the page.
func draw(out *log.Logger, forecast, truth []float64) {
	const width = 61
	column := func(value float64) int { return int(math.Round((min(max(value, -1), 1) + 1) / 2 * (width - 1))) }
	out.Println("\none wave's future (o) and its forecast (*):")
	for t := range forecast {
		line := []byte(strings.Repeat(" ", width))
		line[column(truth[t])], line[column(forecast[t])] = 'o', '*'
		out.Printf("%+3d |%s|", t+1, line)
	}
}

func rootMeanSquareError(got, want []float64) float64 {
	var sum float64
	for i := range got {
		sum += (got[i] - want[i]) * (got[i] - want[i])
	}
	return math.Sqrt(sum / float64(len(got)))
}
