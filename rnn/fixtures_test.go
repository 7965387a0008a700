package rnn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

type node = *gorgonia.Node

// plainCells returns each cell with all of its options, giving outputs of n columns.
func plainCells(n int) map[string]rnn.Cell {
	return map[string]rnn.Cell{
		"basic":  rnn.Basic{Units: n, Activation: nn.ActivationRelu},
		"gru":    rnn.GRU{Units: n},
		"lstm":   rnn.LSTM{Units: n, ForgetBias: new(0.0)},
		"ugrnn":  rnn.UGRNN{Units: n, ForgetBias: new(0.5)},
		"indrnn": rnn.IndRNN{Units: n},
		"sru":    rnn.SRU{Units: n},

		"lstm with options": rnn.LSTM{Units: n + 1, Peepholes: true, CellClip: 0.4, Projection: n, ProjectionClip: 0.2},
		"coupled lstm":      rnn.CoupledLSTM{Units: n + 1, Peepholes: true, Projection: n, ProjectionClip: 0.2},
		"layer norm lstm":   rnn.LayerNormLSTM{Units: n},
	}
}

// gridCells returns the eight named grids and some others, giving outputs of n columns.
func gridCells(n int) map[string]rnn.Cell {
	basic, lstm, peeping := rnn.Basic{Units: n}, rnn.LSTM{Units: n}, rnn.LSTM{Units: n, Peepholes: true}
	return map[string]rnn.Cell{
		"Grid1BasicRNN": rnn.NewGrid(1, basic), "Grid1BasicLSTM": rnn.NewGrid(1, lstm), "Grid1LSTM": rnn.NewGrid(1, peeping),
		"Grid2BasicRNN": rnn.NewGrid(2, basic), "Grid2BasicLSTM": rnn.NewGrid(2, lstm), "Grid2LSTM": rnn.NewGrid(2, peeping),
		"Grid2GRU": rnn.NewGrid(2, rnn.GRU{Units: n}), "Grid3LSTM": rnn.NewGrid(3, peeping),

		"tied and non-recurrent": rnn.Grid{Dims: 4, Unit: lstm, Inputs: []int{0}, Outputs: []int{1}, Priority: []int{1},
			NonRecurrent: []int{0, 1}, Activation: nn.ActivationTanh, Tied: true},
		"projected unit": rnn.NewGrid(2, rnn.LSTM{Units: n + 2, Projection: n}),
		"wrapped unit":   rnn.NewGrid(2, rnn.Highway{Cell: rnn.SRU{Units: n}}),
	}
}

// wrappers returns each wrapper round a cell whose input and output have n columns.
func wrappers(cell rnn.Cell, n int) map[string]rnn.Cell {
	return map[string]rnn.Cell{
		"stack":             rnn.Stack{cell, cell},
		"residual":          rnn.Residual{Cell: cell},
		"highway":           rnn.Highway{Cell: cell},
		"uncoupled highway": rnn.Highway{Cell: cell, Uncoupled: true},
		"input projection":  rnn.InputProjection{Cell: cell, Units: n, Activation: nn.ActivationTanh},
		"output projection": rnn.OutputProjection{Cell: cell, Units: n},
		"dropout":           rnn.Dropout{Cell: cell, Input: 0.2, Output: 0.3, State: 0.4},
		"steady dropout":    rnn.Dropout{Cell: cell, Input: 0.2, Output: 0.3, State: 0.4, PerSequence: true},
		"zoneout":           rnn.Zoneout{Cell: cell, Memory: 0.5, State: 0.2},
	}
}

func newStore() *nn.Store { return nn.NewStore(nn.StoreOptions{Seed: 1, Float64: true}) }

// random returns the same values in [-1, 1) for the same shape.
func random[T float32 | float64](shape ...int) *tensor.Dense {
	r := rand.New(rand.NewPCG(3, 4))
	values := make([]T, tensor.Shape(shape).TotalSize())
	for i := range values {
		values[i] = T(2*r.Float64() - 1)
	}
	return nn.NewTensor(values, shape...)
}

func ints(values ...int) *tensor.Dense { return nn.NewTensor(values, len(values)) }

func compute(t *testing.T, store *nn.Store, call nn.Call, build func(s *nn.Scope) nn.Tree) nn.Values {
	t.Helper()
	values, err := nn.NewFunction(store, build).Call(t.Context(), call)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// both makes one tree of an output and a state.
func both(y node, state nn.Tree) nn.Tree { return nn.List(nn.Leaf(y), state) }

// runOver builds a run over the inputs x and, if it is fed, lengths.
func runOver(cell rnn.Cell) func(s *nn.Scope) nn.Tree {
	return func(s *nn.Scope) nn.Tree {
		var options rnn.RunOptions
		if s.Fed("lengths") {
			options.Lengths = s.Input("lengths")
		}
		return both(rnn.Run(s, cell, s.Input("x"), options))
	}
}

// squares sums the squares of all leaves, as a cost to differentiate.
func squares(s *nn.Scope, tree nn.Tree) node {
	cost := s.Zeros()
	for _, n := range tree.Leaves() {
		cost = nn.Add(cost, nn.SumAll(nn.Mul(n, n)))
	}
	return cost
}

// withGradients adds to a graph's results the gradients of its parameters.
func withGradients(build func(s *nn.Scope) nn.Tree) func(s *nn.Scope) nn.Tree {
	return func(s *nn.Scope) nn.Tree {
		results := build(s)
		return nn.List(results, nn.Gradients(squares(s, results), s.Parameters()))
	}
}

func requireClose(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d elements, want %d", what, len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*(1+math.Abs(want[i]))) {
			t.Fatalf("%s: element %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func requireSame(t *testing.T, what string, got, want nn.Values) {
	t.Helper()
	if got.String() != want.String() {
		t.Fatalf("%s: structure %v, want %v", what, got, want)
	}
	wanted := want.Leaves()
	for i, leaf := range got.Leaves() {
		if !slices.Equal(leaf.Shape(), wanted[i].Shape()) {
			t.Fatalf("%s: leaf %d has the shape %v, want %v", what, i, leaf.Shape(), wanted[i].Shape())
		}
		requireClose(t, what, nn.Float64s(leaf), nn.Float64s(wanted[i]), 1e-10)
	}
}

func requireError(t *testing.T, what string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got the error %v, want one with %q", what, err, want)
	}
}
