package attention_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/internal/graphtest"
	"github.com/gorgoseq/gorgoseq/nn"
)

// recurrence is the definition of monotonic alignments, for one row.
func recurrence(in [][]float64) [][]float64 {
	choose, previous := in[0], in[1]
	alignments, reach := make([]float64, len(choose)), 0.0
	for i, p := range choose {
		reach += previous[i]
		alignments[i] = p * reach
		reach *= 1 - p
	}
	return [][]float64{alignments}
}

func TestSoftModesFollowTheRecurrence(t *testing.T) {
	// TensorFlow's parallel form loses whatever starts after the 1.
	inputs := []graphtest.Input{{Shape: []int{5}, Values: []float64{0.25, 1, 0, 0.5, 1}}}
	for _, positions := range []int{0, 1, 2, 3, 8, 9, 70} {
		inputs = append(inputs, graphtest.Input{Shape: []int{positions}, High: 0.5})
	}
	for _, mode := range []attention.Mode{attention.ModeParallel, attention.ModeRecursive} {
		for _, choose := range inputs {
			graphtest.Case{
				Inputs: []graphtest.Input{choose, {Shape: choose.Shape, High: 1}},
				Build: func(_ *nn.Scope, in graphtest.Nodes) graphtest.Nodes {
					return graphtest.Nodes{attention.MonotonicAlignments(in[0], in[1], mode)}
				},
				Want: recurrence,
			}.Run(t, mode, choose.Shape)
		}
	}
}

func TestHardModeStopsAtTheNextChoiceAndHasZeroGradients(t *testing.T) {
	feed := nn.Feed{
		"choose":   nn.NewTensor([]float64{1, 0, 1, 1, 1, 1, 0, 0}, 2, 4),
		"previous": nn.NewTensor([]float64{0, 1, 0, 0, 0, 0, 1, 0}, 2, 4),
	}
	got := run(t, newStore(), nn.Call{Feed: feed}, func(s *nn.Scope) nn.Tree {
		choose, previous := s.Input("choose"), s.Input("previous")
		alignments := attention.MonotonicAlignments(choose, previous, attention.ModeHard)
		return nn.List(nn.Leaf(alignments), nn.Gradients(nn.SumAll(alignments), graphtest.List(choose, previous)))
	})
	requireClose(t, "alignments", nn.Float64s(got.At(0).Leaf()), []float64{0, 0, 1, 0, 0, 0, 0, 0})
	for _, gradient := range got.At(1).Leaves() {
		requireClose(t, "gradient", nn.Float64s(gradient), make([]float64, 8))
	}
}

func TestMonotonicNoiseHasItsDeviationInTrainingOnly(t *testing.T) {
	const rows, deviation, bias = 1000, 2, -1
	for _, mechanism := range []attention.Mechanism{
		attention.LuongMonotonic{Noise: deviation, ScoreBias: bias},
		attention.BahdanauMonotonic{Noise: deviation, ScoreBias: bias},
	} {
		// With zeros everywhere and one position, the first alignment is σ(bias + noise).
		scores := func(training bool) (logits []float64) {
			out := run(t, newStore(), nn.Call{Training: training}, func(s *nn.Scope) nn.Tree {
				return attend(s, wrap(1, mechanism), s.Zeros(rows, 1, 1), s.Zeros(rows, 1, 1), nil)
			})
			for _, p := range nn.Float64s(attention.Alignments(out)[0]) {
				logits = append(logits, math.Log(p/(1-p)))
			}
			return logits
		}
		requireClose(t, "scores outside training", scores(false), slices.Repeat([]float64{bias}, rows))
		var squares float64
		for _, score := range scores(true) {
			squares += (score - bias) * (score - bias)
		}
		if got := math.Sqrt(squares / rows); math.Abs(got-deviation) > 0.15 {
			t.Errorf("%T: the noise has the deviation %v, want %v", mechanism, got, deviation)
		}
	}
}
