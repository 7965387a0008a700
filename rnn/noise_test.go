package rnn_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
)

const probeWidth = 2000

// probe shows what a wrapper does. It outputs its input, the c and the h that it was given, and ones;
// and it sets c and h to one.
type probe struct{}

func (probe) ZeroState(s *nn.Scope, batch int) nn.Tree {
	return rnn.LSTM{Units: probeWidth}.ZeroState(s, batch)
}

func (probe) Step(s *nn.Scope, x node, state nn.Tree) (node, nn.Tree) {
	ones := s.Fill(s.Dtype(), 1, nn.Dim(x, 0), probeWidth)
	return nn.Concat(-1, x, state.Get("c"), state.Get("h"), ones), nn.Named(map[string]node{"c": ones, "h": ones})
}

// The parts of a probe's output.
const (
	seenInput = iota
	seenC
	seenH
	seenOutput
)

// observe runs two rows of ones for three steps, and returns a way to read the output.
func observe(t *testing.T, cell rnn.Cell, training bool) func(row, step, part int) []float64 {
	x := nn.NewTensor(slices.Repeat([]float64{1}, 2*3*probeWidth), 2, 3, probeWidth)
	y := nn.Float64s(compute(t, newStore(), nn.Call{Feed: nn.Feed{"x": x}, Training: training}, runOver(cell)).At(0).Leaf())
	return func(row, step, part int) []float64 { return y[((row*3+step)*4+part)*probeWidth:][:probeWidth] }
}

// requireMix checks that about a share of the values are zero, and that all others are kept.
func requireMix(t *testing.T, values []float64, share, kept float64) {
	t.Helper()
	others := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return v == 0 })
	requireClose(t, "kept values", others, slices.Repeat([]float64{kept}, len(others)), 1e-12)
	deviation := math.Sqrt(share * (1 - share) / probeWidth)
	if got := 1 - float64(len(others))/probeWidth; math.Abs(got-share) > 4*deviation {
		t.Errorf("%v of the values are zero, want %v", got, share)
	}
}

func TestDropoutReachesOnlyItsTarget(t *testing.T) {
	for target, cell := range map[int]rnn.Dropout{seenInput: {Input: 0.2}, seenH: {State: 0.2}, seenOutput: {Output: 0.2}} {
		cell.Cell = probe{}
		for _, cell.PerSequence = range []bool{false, true} {
			seen := observe(t, cell, true)
			requireMix(t, seen(0, 1, target), 0.2, 1.25)
			if steady := slices.Equal(seen(0, 1, target), seen(0, 2, target)); steady != cell.PerSequence {
				t.Errorf("%+v: two steps have the same mask: %t", cell, steady)
			}
			if slices.Equal(seen(0, 1, target), seen(1, 1, target)) {
				t.Errorf("%+v: two rows have the same mask", cell)
			}
			for part := range 4 {
				if part != target && target != seenOutput {
					requireMix(t, seen(0, 1, part), 0, 1)
				}
			}
			requireMix(t, observe(t, cell, false)(0, 1, target), 0, 1)
		}
	}
}

func TestSteadyMasksDifferFromEachOther(t *testing.T) {
	seen := observe(t, rnn.Dropout{Cell: probe{}, Input: 0.5, State: 0.5, PerSequence: true}, true)
	if slices.Equal(seen(0, 1, seenInput), seen(0, 1, seenH)) {
		t.Error("the input and the state have the same mask")
	}
}

func TestZoneoutKeepsPreviousValues(t *testing.T) {
	cell := rnn.Zoneout{Cell: probe{}, Memory: 0.5, State: 0.2}
	training, expected := observe(t, cell, true), observe(t, cell, false)
	for part, rate := range map[int]float64{seenC: 0.5, seenH: 0.2} {
		for step := 1; step <= 2; step++ {
			stillZero := math.Pow(rate, float64(step))
			requireMix(t, training(0, step, part), stillZero, 1)
			requireMix(t, expected(0, step, part), 0, 1-stillZero)
		}
	}
	requireMix(t, training(0, 1, seenOutput), 0, 1)
}
