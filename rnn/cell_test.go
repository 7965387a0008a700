package rnn_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/rnn/rnntest"
)

func everyCell(n int) map[string]rnn.Cell {
	cells := plainCells(n)
	maps.Copy(cells, gridCells(n))
	maps.Copy(cells, wrappers(rnn.LSTM{Units: n}, n))
	return cells
}

func TestEveryCellPassesTheCheck(t *testing.T) {
	for _, n := range []int{3, 1} {
		for name, cell := range everyCell(n) {
			if err := rnntest.Check(cell, rnntest.Options{Inputs: n}); err != nil {
				t.Errorf("%s of %d units: %v", name, n, err)
			}
		}
	}
}

func TestOneFunctionServesEveryBatchSize(t *testing.T) {
	for name, cell := range everyCell(2) {
		store := newStore()
		compute(t, store, nn.Call{Feed: nn.Feed{"x": random[float64](4, 3, 2)}, Training: true}, withGradients(runOver(cell)))
		store.Freeze()
		f := nn.NewFunction(store, runOver(cell))
		var first []float64
		for _, batch := range []int{1, 5, 0} {
			values, err := f.Run(t.Context(), nn.Feed{"x": random[float64](batch, 3, 2)})
			if err != nil {
				t.Fatalf("%s, batch %d: %v", name, batch, err)
			}
			y := values.At(0).Leaf()
			if !slices.Equal(y.Shape(), []int{batch, 3, 2}) {
				t.Fatalf("%s, batch %d: shape %v", name, batch, y.Shape())
			}
			if batch == 1 {
				first = nn.Float64s(y)
			} else if batch > 1 {
				requireClose(t, name, nn.Float64s(y)[:len(first)], first, 1e-12)
			}
		}
	}
}

func TestCellsOfOneSizeStayApart(t *testing.T) {
	feed := nn.Feed{"a": random[float64](2, 3, 2), "b": random[float64](2, 3, 2)}
	twice := func(cell rnn.Cell, scopes func(s *nn.Scope) (a, b *nn.Scope)) *nn.Function {
		return nn.NewFunction(newStore(), func(s *nn.Scope) nn.Tree {
			first, second := scopes(s)
			a, _ := rnn.Run(first, cell, s.Input("a"), rnn.RunOptions{})
			b, _ := rnn.Run(second, cell, s.Input("b"), rnn.RunOptions{})
			inputs := nn.List(nn.Leaf(s.Input("a")), nn.Leaf(s.Input("b")))
			return nn.List(nn.Leaf(a), nn.Leaf(b), nn.Gradients(nn.SumAll(a), inputs))
		})
	}
	tied := rnn.NewGrid(2, rnn.GRU{Units: 2})
	tied.Tied, tied.Inputs = true, nil // so that only the tied weights can clash
	for _, cell := range []rnn.Cell{rnn.LSTM{Units: 2}, tied} {
		_, err := twice(cell, func(s *nn.Scope) (a, b *nn.Scope) { return s, s }).Run(t.Context(), feed)
		requireError(t, "one scope", err, "two layers are both named")
	}

	apart, err := twice(rnn.LSTM{Units: 2}, func(s *nn.Scope) (a, b *nn.Scope) { return s.In("a"), s.In("b") }).Run(t.Context(), feed)
	if err != nil {
		t.Fatal(err)
	}
	if slices.Equal(nn.Float64s(apart.At(0).Leaf()), nn.Float64s(apart.At(1).Leaf())) {
		t.Error("cells in two scopes have the same weights")
	}
	used, unused := nn.Float64s(apart.At(2).At(0).Leaf()), nn.Float64s(apart.At(2).At(1).Leaf())
	if slices.Contains(used, 0) || slices.Min(unused) != 0 || slices.Max(unused) != 0 {
		t.Errorf("the gradient is %v for the input that is used, and %v for the other", used, unused)
	}

	shared, err := twice(rnn.LSTM{Units: 2}, func(s *nn.Scope) (a, b *nn.Scope) { return s, s.Reuse() }).Run(t.Context(), feed)
	if err != nil {
		t.Fatal(err)
	}
	requireSame(t, "shared weights", shared.At(0), shared.At(1))
}

func TestBadSettingsAreRefused(t *testing.T) {
	gru := rnn.GRU{Units: 2}
	for _, test := range []struct {
		cell rnn.Cell
		want string
	}{
		{nil, "missing"},
		{rnn.Residual{}, "missing"},
		{rnn.Stack{gru, nil}, "missing"},
		{rnn.Stack{}, "at least one cell"},
		{rnn.LSTM{}, "at least 1 unit"},
		{rnn.GRU{Units: -1}, "at least 1 unit"},
		{rnn.LSTM{Units: 2, Projection: -1}, "at least 1 unit"},
		{rnn.OutputProjection{Cell: gru}, "at least 1 unit"},
		{rnn.LSTM{Units: math.MaxInt / 2}, "elements"},
		{rnn.LSTM{Units: 2, CellClip: math.NaN()}, "clip"},
		{rnn.LSTM{Units: 2, ProjectionClip: 1}, "needs a Projection"},
		{rnn.Basic{Units: 2, Activation: "swish"}, "swish"},
		{rnn.Residual{Cell: rnn.GRU{Units: 1}}, "1 and 3 columns"},
		{rnn.Highway{Cell: gru}, "2 and 3 columns"},
		{rnn.Dropout{Cell: gru, State: 1}, "dropout rate"},
		{rnn.Zoneout{Cell: gru, Memory: -0.1}, "zoneout rate"},
		{rnn.NewGrid(0, gru), "1 to 64 dimensions"},
		{rnn.NewGrid(1<<30, gru), "1 to 64 dimensions"},
		{rnn.NewGrid(2, nil), "missing"},
		{rnn.NewGrid(2, rnn.Stack{gru, gru}), "field h"},
		{rnn.NewGrid(2, rnn.OutputProjection{Cell: gru, Units: 3}), "as wide as its hidden state"},
		{rnn.Grid{Dims: 2, Unit: gru, Outputs: []int{0, 0}}, "distinct"},
		{rnn.Grid{Dims: 2, Unit: gru, Priority: []int{-1}}, "from 0 to 1"},
		{rnn.Grid{Dims: 2, Unit: gru, Inputs: []int{0, 1}}, "3 input columns"},
	} {
		_, err := nn.NewFunction(newStore(), runOver(test.cell)).Run(t.Context(), nn.Feed{"x": random[float64](2, 2, 3)})
		requireError(t, test.want, err, test.want)
	}
}

func TestTrainingNeverFallsBack(t *testing.T) {
	lstm := rnn.LSTM{Units: 16}
	cells := wrappers(lstm, 16)
	maps.Copy(cells, map[string]rnn.Cell{"lstm": lstm, "gru": rnn.GRU{Units: 16}, "grid": rnn.NewGrid(2, lstm), "grid3": rnn.NewGrid(3, lstm)})
	for name, cell := range cells {
		f := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), withGradients(func(s *nn.Scope) nn.Tree {
			return both(rnn.Bidirectional(s, cell, cell, s.Input("x"), rnn.RunOptions{Lengths: s.Input("lengths")}))
		}))
		_, err := f.Call(t.Context(), nn.Call{Feed: nn.Feed{"x": random[float32](3, 4, 16), "lengths": ints(4, 1, 2)}, Training: true})
		if fallbacks := f.Stats().Fallbacks; err != nil || len(fallbacks) > 0 {
			t.Errorf("%s: error %v, fallbacks %q", name, err, fallbacks)
		}
	}
}
