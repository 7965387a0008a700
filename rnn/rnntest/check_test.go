package rnntest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/rnn/rnntest"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

type node = *gorgonia.Node

// stepCell has a state h of two units, which the function advances.
type stepCell func(s *nn.Scope, x, h node) node

func (stepCell) ZeroState(s *nn.Scope, batch int) nn.Tree { return nn.Leaf(s.Zeros(batch, 2)) }

func (c stepCell) Step(s *nn.Scope, x node, state nn.Tree) (node, nn.Tree) {
	h := c(s, x, state.Leaf())
	return h, nn.Leaf(h)
}

func plain(s *nn.Scope, x, h node) node { return nn.Tanh(nn.Dense(s, 2, x, h)) }

// sharedState wrongly marks its rows as shared.
type sharedState struct{}

func (sharedState) ZeroState(s *nn.Scope, batch int) nn.Tree {
	return nn.LeafOf(nn.KindShared, s.Zeros(batch, 2))
}

func (sharedState) Step(s *nn.Scope, x node, state nn.Tree) (node, nn.Tree) {
	h := plain(s, x, state.Leaf())
	return h, nn.LeafOf(nn.KindShared, h)
}

// everyKind rightly has a counter, a history and an integer in its state.
type everyKind struct{}

func (everyKind) ZeroState(s *nn.Scope, batch int) nn.Tree {
	return nn.List(nn.Leaf(s.Zeros(batch, 2)), nn.LeafOf(nn.KindShared, s.Zeros()),
		nn.LeafOf(nn.KindHistory, s.Zeros(0, batch, 2)), nn.Leaf(s.Fill(tensor.Int, 0, batch)))
}

func (everyKind) Step(s *nn.Scope, x node, state nn.Tree) (node, nn.Tree) {
	time := nn.Shift(state.At(1).Leaf(), 1)
	h := nn.Div(plain(s, x, state.At(0).Leaf()), time)
	history := nn.Concat(0, state.At(2).Leaf(), nn.ExpandDims(h, 0))
	return h, nn.List(nn.Leaf(h), nn.LeafOf(nn.KindShared, time), nn.LeafOf(nn.KindHistory, history), nn.Leaf(nn.ArgMax(h)))
}

var blocked = stepCell(func(s *nn.Scope, x, h node) node { return plain(s, x, nn.StopGradient(h)) })

func TestSoundCellsPass(t *testing.T) {
	for name, test := range map[string]struct {
		cell    rnn.Cell
		options rnntest.Options
	}{
		"plain":              {cell: stepCell(plain)},
		"every kind of leaf": {cell: everyKind{}},
		"blocked on purpose": {blocked, rnntest.Options{BlocksGradient: true}},
		"one width only":     {rnn.Residual{Cell: stepCell(plain)}, rnntest.Options{Inputs: 2}},
		"large, with kinks":  {rnn.Basic{Units: 64, Activation: nn.ActivationRelu}, rnntest.Options{Inputs: 32}},
	} {
		if err := rnntest.Check(test.cell, test.options); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBrokenCellsAreDiagnosed(t *testing.T) {
	for name, test := range map[string]struct {
		cell rnn.Cell
		want []string
	}{
		"nil": {nil, []string{"shapes", "missing"}},
		"state grows": {stepCell(func(s *nn.Scope, x, h node) node {
			return nn.Dense(s, 4, x, h)
		}), []string{"shapes", "but returned"}},
		"output is a vector": {stepCell(func(s *nn.Scope, x, h node) node {
			return nn.Sum(plain(s, x, h), 1)
		}), []string{"shapes", "[batch, outputs]"}},
		"names clash": {stepCell(func(s *nn.Scope, x, h node) node {
			return plain(s, x, plain(s, x, h))
		}), []string{"shapes", "cell/kernel"}},
		"parameter per row": {stepCell(func(s *nn.Scope, x, h node) node {
			return nn.Add(plain(s, x, h), s.Param("offset", nil, nn.Dim(x, 0), 2))
		}), []string{"shapes", "batch of 1", "offset"}},
		"no width of 1": {stepCell(func(s *nn.Scope, x, h node) node {
			return plain(s, nn.Slice(x, 1, 0, 2), h)
		}), []string{"shapes", "input width 1"}},
		"float64 only": {stepCell(func(s *nn.Scope, x, h node) node {
			return nn.Add(plain(s, x, h), s.Fill(tensor.Float64, 1))
		}), []string{"shapes", "float32"}},
		"not finite": {stepCell(func(s *nn.Scope, x, h node) node {
			return nn.Add(plain(s, x, h), nn.Log(h))
		}), []string{"shapes", "the output holds"}},
		"shared rows": {sharedState{}, []string{"shapes", "marked as shared"}},
		"batch norm": {stepCell(func(s *nn.Scope, x, h node) node {
			return plain(s, nn.Sub(x, nn.Mean(x, 0)), h)
		}), []string{"rows", "the output of sequence 0"}},
		"batch norm in training": {stepCell(func(s *nn.Scope, x, h node) node {
			if s.Training() {
				x = nn.Sub(x, nn.Mean(x, 0))
			}
			return plain(s, x, h)
		}), []string{"rows", "training true"}},
		"no gradient through time": {blocked, []string{"gradients", "the input"}},
		"one gradient is 1% off": {stepCell(func(s *nn.Scope, x, h node) node {
			gain := s.Param("gain", nn.InitConstant(1), 2)
			return nn.Mul(plain(s, x, h), nn.Add(nn.Scale(gain, 0.99), nn.StopGradient(nn.Scale(gain, 0.01))))
		}), []string{"gradients", "cell/gain"}},
		"divides by the input's norm": {stepCell(func(s *nn.Scope, x, h node) node {
			return plain(s, nn.Div(x, nn.ExpandDims(nn.Sqrt(nn.Sum(nn.Mul(x, x), 1)), 1)), h)
		}), []string{"masking", "NaN with padding"}},
	} {
		err := rnntest.Check(test.cell, rnntest.Options{})
		if err == nil {
			t.Errorf("%s: passed", name)
			continue
		}
		test.want[0] = "check of " + test.want[0]
		for _, want := range test.want {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %q lacks %q", name, err, want)
			}
		}
	}
}

func ExampleCheck() {
	fmt.Println(rnntest.Check(rnn.GRU{Units: 4}, rnntest.Options{}))
	// Output: <nil>
}
