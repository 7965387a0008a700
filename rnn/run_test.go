package rnn_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
)

// byHand is rnn.Run without a loop, for full rows.
func byHand(s *nn.Scope, cell rnn.Cell, x node) (node, nn.Tree) {
	state := cell.ZeroState(s, nn.Dim(x, 0))
	ys := make([]node, nn.Dim(x, 1))
	for t := range ys {
		ys[t], state = cell.Step(s.Reuse(), nn.Squeeze(nn.Slice(x, 1, t, t+1), 1), state)
	}
	return nn.Stack(1, ys...), state
}

// waysToRun all run a cell forward over full rows of x [2, 3, 2], with the weights in the scope fw/0.
var waysToRun = map[string]func(s *nn.Scope, cell rnn.Cell, x node) (node, nn.Tree){
	"batch-major": func(s *nn.Scope, cell rnn.Cell, x node) (node, nn.Tree) {
		return rnn.Run(s.In("fw/0"), cell, x, rnn.RunOptions{})
	},
	"time-major": func(s *nn.Scope, cell rnn.Cell, x node) (node, nn.Tree) {
		y, state := rnn.Run(s.In("fw/0"), cell, nn.SwapLeading(x), rnn.RunOptions{TimeMajor: true})
		return nn.SwapLeading(y), state
	},
	"padded": func(s *nn.Scope, cell rnn.Cell, x node) (node, nn.Tree) {
		padded := nn.Concat(1, x, s.Fill(s.Dtype(), math.NaN(), 2, 2, 2))
		y, state := rnn.Run(s.In("fw/0"), cell, padded, rnn.RunOptions{Lengths: s.Constant(ints(3, 3))})
		return nn.Slice(y, 1, 0, 3), state
	},
	"resumed": func(s *nn.Scope, cell rnn.Cell, x node) (node, nn.Tree) {
		start, state := rnn.Run(s.In("fw/0"), cell, nn.Slice(x, 1, 0, 1), rnn.RunOptions{})
		rest, state := rnn.Run(s.In("fw/0").Reuse(), cell, nn.Slice(x, 1, 1, 3), rnn.RunOptions{Initial: state})
		return nn.Concat(1, start, rest), state
	},
	"bidirectional": func(s *nn.Scope, cell rnn.Cell, x node) (node, nn.Tree) {
		y, state := rnn.Bidirectional(s, rnn.Stack{cell}, rnn.Basic{Units: 1}, x, rnn.RunOptions{})
		return nn.Slice(y, -1, 0, 2), state.Field("fw").At(0)
	},
	"stacked bidirectional": func(s *nn.Scope, cell rnn.Cell, x node) (node, nn.Tree) {
		y, state := rnn.StackBidirectional(s, []rnn.Cell{cell}, []rnn.Cell{rnn.Basic{Units: 1}}, x, rnn.RunOptions{})
		return nn.Slice(y, -1, 0, 2), state.Field("fw").At(0)
	},
}

func TestEachGridGivesTheSameInEveryWrapperAndEveryRun(t *testing.T) {
	call := nn.Call{Feed: nn.Feed{"x": random[float64](2, 3, 2)}}
	for name, grid := range gridCells(2) {
		cells := wrappers(grid, 2)
		cells["alone"] = grid
		for wrapper, cell := range cells {
			store := newStore()
			through := func(run func(*nn.Scope, rnn.Cell, node) (node, nn.Tree)) nn.Values {
				return compute(t, store, call, func(s *nn.Scope) nn.Tree {
					results := both(run(s, cell, s.Input("x")))
					return nn.List(results, nn.Gradients(squares(s, results), nn.Leaf(s.Input("x"))))
				})
			}
			want := through(func(s *nn.Scope, cell rnn.Cell, x node) (node, nn.Tree) { return byHand(s.In("fw/0"), cell, x) })
			for way, run := range waysToRun {
				requireSame(t, name+", "+wrapper+", "+way, through(run), want)
			}
		}
	}
}

func TestBackwardRunStartsAtEachRowsEnd(t *testing.T) {
	call := nn.Call{Feed: nn.Feed{"x": random[float64](3, 4, 2), "lengths": ints(2, 4, 0)}}
	for name, cell := range gridCells(2) {
		values := compute(t, newStore(), call, func(s *nn.Scope) nn.Tree {
			x, options := s.Input("x"), rnn.RunOptions{Lengths: s.Input("lengths")}
			y, state := rnn.Bidirectional(s, cell, cell, x, options)
			reversed, want := rnn.Run(s.In("bw").Reuse(), cell, nn.ReverseSequence(x, options.Lengths, false), options)
			return nn.List(both(nn.Slice(y, -1, 2, 4), state.Field("bw")), both(nn.ReverseSequence(reversed, options.Lengths, false), want))
		})
		requireSame(t, name, values.At(0), values.At(1))
	}
}

func TestOnlyAGridOfOneDimensionForgets(t *testing.T) {
	for dims, forgets := range map[int]bool{1: true, 2: false, 3: false} {
		cell := rnn.NewGrid(dims, rnn.LSTM{Units: 2})
		gradient := compute(t, newStore(), nn.Call{Feed: nn.Feed{"x": random[float64](1, 2, 1)}}, func(s *nn.Scope) nn.Tree {
			y, _ := rnn.Run(s, cell, s.Input("x"), rnn.RunOptions{})
			return nn.Gradients(nn.SumAll(nn.Slice(y, 1, 1, 2)), nn.Leaf(s.Input("x")))
		})
		if g := nn.Float64s(gradient.Leaf()); (g[0] == 0) != forgets || g[1] == 0 {
			t.Errorf("%d dimensions: the second output has the gradient %v", dims, g)
		}
	}
}

func TestTiedGridSharesBothKindsOfWeights(t *testing.T) {
	store := newStore()
	compute(t, store, nn.Call{Feed: nn.Feed{"x": random[float64](1, 2, 3)}}, runOver(gridCells(2)["tied and non-recurrent"]))
	want := []string{"non_recurrent/bias", "non_recurrent/kernel", "project_m_0", "recurrent/bias", "recurrent/kernel"}
	if got := store.Paths(); !slices.Equal(got, want) {
		t.Errorf("paths %q, want %q", got, want)
	}
}

func TestBadRunsAreRefused(t *testing.T) {
	gru := rnn.GRU{Units: 2}
	run := func(s *nn.Scope, options rnn.RunOptions) { rnn.Run(s, gru, s.Zeros(3, 4, 2), options) }
	for want, build := range map[string]func(s *nn.Scope){
		"needs an input":      func(s *nn.Scope) { rnn.Run(s, gru, nil, rnn.RunOptions{}) },
		"not the shape [3 2]": func(s *nn.Scope) { rnn.Run(s, gru, s.Zeros(3, 2), rnn.RunOptions{}) },
		"lengths of shape":    func(s *nn.Scope) { run(s, rnn.RunOptions{Lengths: s.Constant(ints(1))}) },
		"are 3 sequences":     func(s *nn.Scope) { run(s, rnn.RunOptions{Initial: gru.ZeroState(s, 1)}) },
		"is not a leaf":       func(s *nn.Scope) { run(s, rnn.RunOptions{Initial: rnn.LSTM{Units: 2}.ZeroState(s, 3)}) },
		"fields fw and bw": func(s *nn.Scope) {
			rnn.Bidirectional(s, gru, gru, s.Zeros(3, 4, 2), rnn.RunOptions{Initial: gru.ZeroState(s, 3)})
		},
		"not 1 and 0": func(s *nn.Scope) {
			rnn.StackBidirectional(s, []rnn.Cell{gru}, nil, s.Zeros(3, 4, 2), rnn.RunOptions{})
		},
	} {
		_, err := nn.NewFunction(newStore(), func(s *nn.Scope) nn.Tree { build(s); return nn.Tree{} }).Run(t.Context(), nil)
		requireError(t, want, err, want)
	}
}
