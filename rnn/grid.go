package rnn

import (
	"slices"
	"strconv"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// maxGridDims bounds the size of a step, which grows with the square of the dimensions.
const maxGridDims = 64

// Grid is a grid RNN (Kalchbrenner et al., 2015): a block with one unit for each of N dimensions.
// Dimension d has a hidden vector m[d], which is its unit's h. One step:
//
//  1. x is cut into equal slices, one for each input dimension d. The slice times project_m_d replaces
//     m[d], and the slice times project_c_d replaces the field c of that unit's state, if it has one.
//     So an input dimension remembers nothing. An x with no columns replaces nothing.
//  2. The dimensions without priority are updated together, and then those with it, which see the
//     new values. With u = [m[0], …, m[N−2]] and v = m[N−1], the unit recurrent_d is given the input u
//     and the hidden state v, and its output is the new m[d]. A non-recurrent dimension takes
//     act([u, v] non_recurrent_d/kernel + non_recurrent_d/bias).
//  3. The output joins m[d] of the output dimensions.
//
// The state is the list of the recurrent dimensions' unit states. Dimensions count from 0, and are
// always taken in ascending order.
type Grid struct {
	// Dims is N, at most 64.
	Dims int `json:"dims"`
	// Unit is any cell whose state is one matrix or has a field h, and whose output is as wide as that.
	Unit Cell `json:"unit"`

	Inputs   []int `json:"inputs,omitempty"`
	Outputs  []int `json:"outputs,omitempty"`
	Priority []int `json:"priority,omitempty"`
	// NonRecurrent dimensions have no state: their m is zero until an input or an update replaces it.
	NonRecurrent []int `json:"non_recurrent,omitempty"`
	// Activation is act. The default is relu.
	Activation nn.Activation `json:"activation,omitempty"`
	// Tied gives all dimensions the same weights, in the scopes recurrent and non_recurrent.
	Tied bool `json:"tied,omitempty"`
}

// NewGrid returns the usual grid, in which dimension 0 is depth: it takes the input, gives the output
// and has priority. TensorFlow's Grid2LSTMCell is NewGrid(2, LSTM{Units: n}), and likewise for its other
// named grids; for their non_recurrent_fn, set NonRecurrent to {0} and choose an Activation.
//
// A grid of one dimension is a feed-forward layer, because the input replaces all of its state.
func NewGrid(dims int, unit Cell) Grid {
	return Grid{Dims: dims, Unit: unit, Inputs: []int{0}, Outputs: []int{0}, Priority: []int{0}}
}

// ZeroState implements [Cell].
func (g Grid) ZeroState(s *nn.Scope, batch int) nn.Tree {
	g.check()
	var states []nn.Tree
	for i, d := range g.recurrent() {
		states = append(states, g.Unit.ZeroState(g.scope(s, "recurrent", d, i > 0), batch))
	}
	return nn.List(states...)
}

// Step implements [Cell].
func (g Grid) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	g.check()
	b := g.newBlock(s, nn.Dim(x, 0), state)
	b.takeInput(x)
	b.update(g.dimsWhere(g.Priority, false))
	b.update(g.dimsWhere(g.Priority, true))

	var outputs []*gorgonia.Node
	for _, d := range g.dimsWhere(g.Outputs, true) {
		outputs = append(outputs, b.hidden[d])
	}
	var states []nn.Tree
	for _, d := range g.recurrent() {
		states = append(states, b.states[d])
	}
	return b.join(outputs), nn.List(states...)
}

func (g Grid) check() {
	given(g.Unit)
	if g.Dims < 1 || g.Dims > maxGridDims {
		nn.Failf("a grid has 1 to %d dimensions, not %d", maxGridDims, g.Dims)
	}
	for _, list := range [][]int{g.Inputs, g.Outputs, g.Priority, g.NonRecurrent} {
		if len(g.dimsWhere(list, true)) != len(list) {
			nn.Failf("a grid's dimensions %v must be distinct, and from 0 to %d", list, g.Dims-1)
		}
	}
}

// dimsWhere returns, in order, the dimensions that are in a list, or those that are not.
func (g Grid) dimsWhere(list []int, listed bool) []int {
	var dims []int
	for d := range g.Dims {
		if slices.Contains(list, d) == listed {
			dims = append(dims, d)
		}
	}
	return dims
}

func (g Grid) recurrent() []int { return g.dimsWhere(g.NonRecurrent, false) }

// scope holds the weights of dimension d. The first use of tied weights is not a reuse, so that
// it still clashes with another layer of the same name.
func (g Grid) scope(s *nn.Scope, name string, d int, again bool) *nn.Scope {
	switch {
	case !g.Tied:
		return s.In(name + "_" + strconv.Itoa(d))
	case again:
		return s.In(name).Reuse()
	}
	return s.In(name)
}
