package main

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
)

// stockLSTM is an LSTM as a user would write one, from Gorgonia's own arithmetic and nn.Split.
// It shows how much of the built-in cell's speed a custom cell gets.
type stockLSTM struct{ Units int }

func init() { rnn.Register("stocklstm", func(units int) stockLSTM { return stockLSTM{units} }) }

func (l stockLSTM) ZeroState(s *nn.Scope, batch int) nn.Tree {
	return nn.Named(map[string]*gorgonia.Node{"c": s.Zeros(batch, l.Units), "h": s.Zeros(batch, l.Units)})
}

func (l stockLSTM) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	must, width := gorgonia.Must, 4*l.Units
	fromInput := must(gorgonia.Mul(x, s.Param("input_kernel", nil, nn.Dim(x, 1), width)))
	fromState := must(gorgonia.Mul(state.Get("h"), s.Param("state_kernel", nil, l.Units, width)))
	bias := s.Param("bias", nn.InitConstant(0), 1, width)
	z := nn.Split(must(gorgonia.BroadcastAdd(must(gorgonia.Add(fromInput, fromState)), bias, nil, []byte{0})), 1, 4)

	gated := func(gate, value *gorgonia.Node) *gorgonia.Node {
		return must(gorgonia.HadamardProd(must(gorgonia.Sigmoid(gate)), value))
	}
	c := must(gorgonia.Add(gated(z[2], state.Get("c")), gated(z[0], must(gorgonia.Tanh(z[1])))))
	h := gated(z[3], must(gorgonia.Tanh(c)))
	return h, nn.Named(map[string]*gorgonia.Node{"c": c, "h": h})
}
