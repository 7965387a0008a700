// Package mgu is a cell written outside the library. A program that imports it can train models
// with the cell, and load them.
package mgu

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
)

// Cell is the minimal gated unit (Zhou et al., 2016): a GRU with a single gate.
//
//	f  = σ([x, h] forget/kernel + forget/bias)
//	n  = tanh([x, f·h] candidate/kernel + candidate/bias)
//	h' = h + f·(n − h)
type Cell struct {
	Units int `json:"units"`
}

// ZeroState is h, [batch, Units].
func (c Cell) ZeroState(s *nn.Scope, batch int) nn.Tree {
	return nn.Leaf(s.Zeros(batch, c.Units))
}

// Step returns h' as both the output and the state.
func (c Cell) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	h := state.Leaf()
	f := nn.Sigmoid(nn.Dense(s.In("forget"), c.Units, x, h))
	n := nn.Tanh(nn.Dense(s.In("candidate"), c.Units, x, nn.Mul(f, h)))
	h = nn.Add(h, nn.Mul(f, nn.Sub(n, h)))
	return h, nn.Leaf(h)
}

func init() {
	rnn.Register("mgu", func(units int) Cell { return Cell{Units: units} })
}
