package rnn

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// GRU is the gated recurrent unit (Cho et al., 2014). Its state is h, and its output h'.
//
//	r, u = σ([x, h] gates/kernel + gates/bias)
//	n  = act([x, r·h] candidate/kernel + candidate/bias)
//	h' = u·h + (1−u)·n
//
// The bias of the gates starts at 1.
type GRU struct {
	Units int `json:"units"`
	// Activation is act. The default is tanh.
	Activation nn.Activation `json:"activation,omitempty"`
}

// ZeroState implements [Cell].
func (g GRU) ZeroState(s *nn.Scope, batch int) nn.Tree { return zeroMatrix(s, batch, g.Units) }

// Step implements [Cell].
func (g GRU) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	h, scope, width := state.Leaf(), s.In("gates"), 2*positive(g.Units)
	gates := nn.Split(nn.Add(nn.Linear(scope, width, x, h), scope.Param("bias", nn.InitConstant(1), width)), -1, 2)
	r, u := nn.Sigmoid(gates[0]), nn.Sigmoid(gates[1])
	h = blend(u, h, squash(g.Activation, nn.Dense(s.In("candidate"), g.Units, x, nn.Mul(r, h))))
	return h, nn.Leaf(h)
}

// UGRNN is the update-gate RNN (Collins et al., 2016). Its state is h, and its output h'.
//
//	a, n = [x, h] kernel + bias
//	g  = σ(a + ForgetBias)
//	h' = g·h + (1−g)·act(n)
type UGRNN struct {
	Units int `json:"units"`
	// Activation is act. The default is tanh.
	Activation nn.Activation `json:"activation,omitempty"`
	// ForgetBias is added at each step, and is not part of the stored bias. Nil means 1.
	ForgetBias *float64 `json:"forget_bias,omitempty"`
}

// ZeroState implements [Cell].
func (u UGRNN) ZeroState(s *nn.Scope, batch int) nn.Tree { return zeroMatrix(s, batch, u.Units) }

// Step implements [Cell].
func (u UGRNN) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	h := state.Leaf()
	parts := nn.Split(nn.Dense(s, 2*positive(u.Units), x, h), -1, 2)
	h = blend(forgetGate(parts[0], u.ForgetBias), h, squash(u.Activation, parts[1]))
	return h, nn.Leaf(h)
}

// SRU is the simple recurrent unit (Lei et al., 2017), whose one matrix product does not involve
// its state c.
//
//	n, a, b, s = x kernel
//	f, r = σ([a, b] + bias)
//	c' = f·c + (1−f)·n
//	output = r·act(c') + (1−r)·s
type SRU struct {
	Units int `json:"units"`
	// Activation is act. The default is tanh.
	Activation nn.Activation `json:"activation,omitempty"`
}

// ZeroState implements [Cell].
func (u SRU) ZeroState(s *nn.Scope, batch int) nn.Tree { return zeroMatrix(s, batch, u.Units) }

// Step implements [Cell].
func (u SRU) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	parts := nn.Split(nn.Linear(s, 4*positive(u.Units), x), -1, 4)
	bias := nn.Split(s.Param("bias", nn.InitConstant(0), 2*u.Units), 0, 2)
	f, r := nn.Sigmoid(nn.Add(parts[1], bias[0])), nn.Sigmoid(nn.Add(parts[2], bias[1]))
	c := blend(f, state.Leaf(), parts[0])
	return blend(r, squash(u.Activation, c), parts[3]), nn.Leaf(c)
}

// SSRU is the simpler simple recurrent unit (Kim et al., 2019), which was made to replace the self-attention
// of a Transformer's decoder. Its state is c.
//
//	n, a = x kernel
//	f  = σ(a + bias)
//	c' = f·c + (1−f)·n
//	output = relu(c')
type SSRU struct {
	Units int `json:"units"`
}

// ZeroState implements [Cell].
func (u SSRU) ZeroState(s *nn.Scope, batch int) nn.Tree { return zeroMatrix(s, batch, u.Units) }

// Step implements [Cell].
func (u SSRU) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	parts := nn.Split(nn.Linear(s, 2*positive(u.Units), x), -1, 2)
	c := blend(nn.Sigmoid(nn.Add(parts[1], s.Param("bias", nn.InitConstant(0), u.Units))), state.Leaf(), parts[0])
	return nn.Relu(c), nn.Leaf(c)
}
