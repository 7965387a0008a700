package property

import (
	"fmt"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"pgregory.net/rapid"
)

// part is a drawn cell. It can only be made inside a graph, since attention needs a memory.
type part struct {
	description string
	// make is given the scope that the cell will run in.
	make func(s *nn.Scope, memory attention.Memory) rnn.Cell
}

func (p part) GoString() string { return p.description }

// parts draws cells whose output has a number of units, whatever their input, nested up to a depth.
func parts(units, depth int) *rapid.Generator[part] {
	kinds := []*rapid.Generator[part]{rapid.Map(cells(units), fixed), rapid.Map(grids(units), fixed)}
	if depth > 0 {
		inner := parts(units, depth-1)
		kinds = append([]*rapid.Generator[part]{attentive(units, inner), wrapped(units, inner), stacked(inner)}, kinds...)
	}
	return rapid.OneOf(kinds...)
}

func fixed(cell rnn.Cell) part {
	return part{fmt.Sprintf("%T%+v", cell, cell), func(*nn.Scope, attention.Memory) rnn.Cell { return cell }}
}

func cells(units int) *rapid.Generator[rnn.Cell] {
	return rapid.SampledFrom([]rnn.Cell{
		rnn.LSTM{Units: units}, rnn.GRU{Units: units}, rnn.Basic{Units: units},
		rnn.LSTM{Units: units + 1, Peepholes: true, Projection: units},
		rnn.CoupledLSTM{Units: units}, rnn.UGRNN{Units: units}, rnn.IndRNN{Units: units}, rnn.SRU{Units: units},
		// Normalising fewer units is too ill-conditioned for finite differences and for float32.
		rnn.OutputProjection{Cell: rnn.LayerNormLSTM{Units: 8}, Units: units},
	})
}

func grids(units int) *rapid.Generator[rnn.Cell] {
	return rapid.Custom(func(t *rapid.T) rnn.Cell {
		unit := rapid.SampledFrom([]rnn.Cell{rnn.LSTM{Units: units}, rnn.GRU{Units: units}, rnn.Basic{Units: units}}).Draw(t, "unit")
		grid := rnn.NewGrid(rapid.IntRange(2, 3).Draw(t, "dims"), unit)
		grid.Tied = rapid.Bool().Draw(t, "tied")
		if rapid.Bool().Draw(t, "non-recurrent") {
			grid.NonRecurrent, grid.Activation = []int{0}, nn.ActivationTanh
		}
		return grid
	})
}

func stacked(inner *rapid.Generator[part]) *rapid.Generator[part] {
	return rapid.Custom(func(t *rapid.T) part {
		first, second := inner.Draw(t, "first"), inner.Draw(t, "second")
		return part{fmt.Sprintf("Stack(%#v, %#v)", first, second), func(s *nn.Scope, memory attention.Memory) rnn.Cell {
			return rnn.Stack{first.make(s.In("0"), memory), second.make(s.In("1"), memory)}
		}}
	})
}

func wrapped(units int, inner *rapid.Generator[part]) *rapid.Generator[part] {
	type wrapper struct {
		name, scope string
		wrap        func(rnn.Cell) rnn.Cell
	}
	// A skip connection needs an input as wide as the output.
	projected := func(c rnn.Cell) rnn.Cell { return rnn.InputProjection{Cell: c, Units: units} }
	wrappers := []wrapper{
		{"Residual", "inner/inner", func(c rnn.Cell) rnn.Cell { return projected(rnn.Residual{Cell: c}) }},
		{"Highway", "inner/inner", func(c rnn.Cell) rnn.Cell { return projected(rnn.Highway{Cell: c}) }},
		{"OutputProjection", "inner", func(c rnn.Cell) rnn.Cell { return rnn.OutputProjection{Cell: c, Units: units} }},
		{"Dropout", "inner", func(c rnn.Cell) rnn.Cell { return rnn.Dropout{Cell: c, Input: 0.2, Output: 0.2, State: 0.2} }},
		{"SequenceDropout", "inner", func(c rnn.Cell) rnn.Cell { return rnn.Dropout{Cell: c, Output: 0.2, State: 0.2, PerSequence: true} }},
		{"Zoneout", "inner", func(c rnn.Cell) rnn.Cell { return rnn.Zoneout{Cell: c, Memory: 0.3, State: 0.3} }},
	}
	return rapid.Custom(func(t *rapid.T) part {
		w, cell := rapid.SampledFrom(wrappers).Draw(t, "wrapper"), inner.Draw(t, "cell")
		return part{fmt.Sprintf("%s(%#v)", w.name, cell), func(s *nn.Scope, memory attention.Memory) rnn.Cell {
			return w.wrap(cell.make(s.In(w.scope), memory))
		}}
	})
}

func attentive(units int, inner *rapid.Generator[part]) *rapid.Generator[part] {
	mechanisms := rapid.SampledFrom([]attention.Mechanism{
		attention.Luong{Units: units}, attention.Bahdanau{},
		attention.Luong{Units: units, Scale: true}, attention.Bahdanau{Units: 2, Normalize: true},
		attention.LuongMonotonic{Units: units, Noise: 1}, attention.BahdanauMonotonic{},
		Location{Units: 2, Filters: 2, Width: 3},
	})
	return rapid.Custom(func(t *rapid.T) part {
		w := attention.Wrapper{Mechanisms: rapid.SliceOfN(mechanisms, 1, 2).Draw(t, "mechanisms"), History: rapid.Bool().Draw(t, "history")}
		if len(w.Mechanisms) == 1 && rapid.Bool().Draw(t, "layer") {
			w.LayerUnits, w.Activation, w.Dropout = []int{units}, nn.ActivationTanh, 0.2
		} else {
			w.OutputCell = true
		}
		cell := inner.Draw(t, "cell")
		return part{fmt.Sprintf("Attention(%#v, %#v)", w, cell), func(s *nn.Scope, memory attention.Memory) rnn.Cell {
			w := w
			w.Cell = cell.make(s.In("inner"), memory)
			return w.Over(w.Prepare(s, memory))
		}}
	})
}
