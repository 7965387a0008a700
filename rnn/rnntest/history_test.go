package rnntest_test

import (
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn/rnntest"
)

// historian appends x to its history, and computes its output from both.
type historian func(x, history node) node

func (historian) ZeroState(s *nn.Scope, batch int) nn.Tree {
	return nn.LeafOf(nn.KindHistory, s.Zeros(0, batch, 2))
}

func (h historian) Step(_ *nn.Scope, x node, state nn.Tree) (node, nn.Tree) {
	history := nn.Concat(0, state.Leaf(), nn.ExpandDims(x, 0))
	return h(x, history), nn.LeafOf(nn.KindHistory, history)
}

func TestCellsThatReadAHistoryAreDiagnosed(t *testing.T) {
	for want, cell := range map[string]historian{
		"may only append":         func(_, history node) node { return nn.Sum(history, 0) },
		"the length of a history": func(x, history node) node { return nn.Scale(x, float64(nn.Dim(history, 0))) },
	} {
		if err := rnntest.Check(cell, rnntest.Options{Inputs: 2}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}
