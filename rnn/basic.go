package rnn

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// Basic is the plain recurrent cell. Its state is h, and its output h'.
//
//	h' = act([x, h] kernel + bias)
type Basic struct {
	Units int `json:"units"`
	// Activation is act. The default is tanh.
	Activation nn.Activation `json:"activation,omitempty"`
}

// ZeroState implements [Cell].
func (b Basic) ZeroState(s *nn.Scope, batch int) nn.Tree { return zeroMatrix(s, batch, b.Units) }

// Step implements [Cell].
func (b Basic) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	h := squash(b.Activation, nn.Dense(s, positive(b.Units), x, state.Leaf()))
	return h, nn.Leaf(h)
}

// IndRNN is the independently recurrent cell (Li et al., 2018), in which a unit sees only its own
// past. Its state is h, and its output h'.
//
//	h' = act(x kernel_w + h·kernel_u + bias)
//
// kernel_u is [1, Units], and starts uniform in ±1.
type IndRNN struct {
	Units int `json:"units"`
	// Activation is act. The default is tanh.
	Activation nn.Activation `json:"activation,omitempty"`
}

// ZeroState implements [Cell].
func (c IndRNN) ZeroState(s *nn.Scope, batch int) nn.Tree { return zeroMatrix(s, batch, c.Units) }

// Step implements [Cell].
func (c IndRNN) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	input := affine(s, x, "kernel_w", "bias", positive(c.Units), 0)
	h := squash(c.Activation, nn.Add(input, nn.Mul(state.Leaf(), s.Param("kernel_u", nn.InitUniform(1), 1, c.Units))))
	return h, nn.Leaf(h)
}

// affine is [nn.Dense] with other names for the parameters, and another start for the bias.
func affine(s *nn.Scope, x *gorgonia.Node, kernel, bias string, units int, start float64) *gorgonia.Node {
	return nn.Add(nn.MatMul(x, s.Param(kernel, nil, nn.Dim(x, -1), units)), s.Param(bias, nn.InitConstant(start), units))
}
