package translate_test

import (
	"sync/atomic"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// suspectCell is a GRU that counts what its watches are shown. If Faulty, its gradient is NaN.
type suspectCell struct {
	rnn.GRU
	Faulty bool
}

var valuesSeen, gradientsSeen atomic.Int64

func init() { rnn.Register[suspectCell]("suspect", nil) }

func (c suspectCell) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	y, next := c.GRU.Step(s, x, state)
	s.Watch(y, func(*tensor.Dense, []int) { valuesSeen.Add(1) })
	s.WatchGradient(y, func(*tensor.Dense, []int) { gradientsSeen.Add(1) })
	if c.Faulty {
		y = nn.Add(y, nn.Sqrt(nn.Scale(y, 0)))
	}
	return y, next
}

func TestTrainingNamesTheOpBehindANaN(t *testing.T) {
	s := tiny()
	s.Encoder, s.Decoder = suspectCell{rnn.GRU{Units: 4}, true}, rnn.LSTM{Units: 8}
	_, err := translate.Train(t.Context(), s, tenPairs(t), nil, translate.TrainOptions{})
	wantError(t, err, "update 1", "in the gradient of Sqrt, at translate/debug_test.go:", "near scope encoder/", "step ")
}

func TestWatchesWorkInTrainingAndInASearch(t *testing.T) {
	s := tiny()
	s.Encoder, s.Decoder = rnn.GRU{Units: 4}, suspectCell{GRU: rnn.GRU{Units: 8}}
	valuesSeen.Store(0)
	gradientsSeen.Store(0)
	model := must(translate.Train(t.Context(), s, tenPairs(t), nil, translate.TrainOptions{}))(t)
	if values, gradients := valuesSeen.Swap(0), gradientsSeen.Swap(0); values == 0 || values != gradients {
		t.Errorf("training showed %d values and %d gradients", values, gradients)
	}
	sources, _ := devPairs(t)
	must(model.Translate(t.Context(), sources, translate.Options{}))(t)
	if values, gradients := valuesSeen.Load(), gradientsSeen.Load(); values == 0 || gradients != 0 {
		t.Errorf("a search showed %d values and %d gradients", values, gradients)
	}
}
