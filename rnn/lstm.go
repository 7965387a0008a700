package rnn

import (
	"cmp"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// LSTM is the long short-term memory. Its state has the fields c and h, and its output is h'.
//
//	i, j, f, o = [x, h] kernel + bias
//	c' = σ(f + ForgetBias)·c + σ(i)·act(j)
//	h' = σ(o)·act(c')
type LSTM struct {
	Units int `json:"units"`
	// Activation is act. The default is tanh.
	Activation nn.Activation `json:"activation,omitempty"`
	// ForgetBias is added at each step, and is not part of the stored bias. Nil means 1.
	ForgetBias *float64 `json:"forget_bias,omitempty"`
	// Peepholes adds w_i_diag·c to i, w_f_diag·c to f and w_o_diag·c' to o.
	Peepholes bool `json:"peepholes,omitempty"`
	// CellClip, unless zero, limits the magnitude of c'.
	CellClip float64 `json:"cell_clip,omitempty"`
	// Projection, unless zero, is the width to which projection/kernel takes h'.
	Projection int `json:"projection,omitempty"`
	// ProjectionClip, unless zero, limits the magnitude of the projected h'.
	ProjectionClip float64 `json:"projection_clip,omitempty"`
}

// ZeroState implements [Cell].
func (l LSTM) ZeroState(s *nn.Scope, batch int) nn.Tree {
	return zeroLSTMState(s, batch, l.Units, l.Projection)
}

// Step implements [Cell].
func (l LSTM) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	c := state.Get("c")
	gates := nn.Split(nn.Dense(s, 4*positive(l.Units), x, state.Get("h")), -1, 4)
	i, j, f, o := gates[0], gates[1], gates[2], gates[3]
	if l.Peepholes {
		i, f = peep(s, "w_i_diag", i, c), peep(s, "w_f_diag", f, c)
	}
	c = nn.Add(nn.Mul(forgetGate(f, l.ForgetBias), c), nn.Mul(nn.Sigmoid(i), squash(l.Activation, j)))
	c = clip(c, l.CellClip)
	if l.Peepholes {
		o = peep(s, "w_o_diag", o, c)
	}
	h := project(s, nn.Mul(nn.Sigmoid(o), squash(l.Activation, c)), l.Projection, l.ProjectionClip)
	return h, lstmState(c, h)
}

// CoupledLSTM is an [LSTM] whose input gate is one minus its forget gate (Greff et al., 2015).
// Its settings mean the same.
//
//	j, f, o = [x, h] kernel + bias
//	g  = σ(f + ForgetBias)
//	c' = g·c + (1−g)·act(j)
//	h' = σ(o)·act(c')
type CoupledLSTM struct {
	Units          int           `json:"units"`
	Activation     nn.Activation `json:"activation,omitempty"`
	ForgetBias     *float64      `json:"forget_bias,omitempty"`
	Peepholes      bool          `json:"peepholes,omitempty"`
	Projection     int           `json:"projection,omitempty"`
	ProjectionClip float64       `json:"projection_clip,omitempty"`
}

// ZeroState implements [Cell].
func (l CoupledLSTM) ZeroState(s *nn.Scope, batch int) nn.Tree {
	return zeroLSTMState(s, batch, l.Units, l.Projection)
}

// Step implements [Cell].
func (l CoupledLSTM) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	c := state.Get("c")
	gates := nn.Split(nn.Dense(s, 3*positive(l.Units), x, state.Get("h")), -1, 3)
	j, f, o := gates[0], gates[1], gates[2]
	if l.Peepholes {
		f = peep(s, "w_f_diag", f, c)
	}
	c = blend(forgetGate(f, l.ForgetBias), c, squash(l.Activation, j))
	if l.Peepholes {
		o = peep(s, "w_o_diag", o, c)
	}
	h := project(s, nn.Mul(nn.Sigmoid(o), squash(l.Activation, c)), l.Projection, l.ProjectionClip)
	return h, lstmState(c, h)
}

// LayerNormLSTM is an [LSTM] with layer normalisation (Ba et al., 2016). Its settings mean the same.
// It has no bias: i, j, f and o go through the norms input, transform, forget and output, and c'
// through the norm state before it is used and kept.
type LayerNormLSTM struct {
	Units      int           `json:"units"`
	Activation nn.Activation `json:"activation,omitempty"`
	ForgetBias *float64      `json:"forget_bias,omitempty"`
}

// ZeroState implements [Cell].
func (l LayerNormLSTM) ZeroState(s *nn.Scope, batch int) nn.Tree {
	return zeroLSTMState(s, batch, l.Units, 0)
}

// Step implements [Cell].
func (l LayerNormLSTM) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	gates := nn.Split(nn.Linear(s, 4*positive(l.Units), x, state.Get("h")), -1, 4)
	for k, name := range []string{"input", "transform", "forget", "output"} {
		gates[k] = nn.LayerNorm(s.In(name), gates[k])
	}
	i, j, f, o := gates[0], gates[1], gates[2], gates[3]
	c := nn.Add(nn.Mul(forgetGate(f, l.ForgetBias), state.Get("c")), nn.Mul(nn.Sigmoid(i), squash(l.Activation, j)))
	c = nn.LayerNorm(s.In("state"), c)
	h := nn.Mul(nn.Sigmoid(o), squash(l.Activation, c))
	return h, lstmState(c, h)
}

func lstmState(c, h *gorgonia.Node) nn.Tree {
	return nn.Named(map[string]*gorgonia.Node{"c": c, "h": h})
}

func zeroLSTMState(s *nn.Scope, batch, units, projection int) nn.Tree {
	return lstmState(s.Zeros(batch, positive(units)), s.Zeros(batch, positive(cmp.Or(projection, units))))
}

// peep lets a gate see the memory c through one weight per unit.
func peep(s *nn.Scope, name string, gate, c *gorgonia.Node) *gorgonia.Node {
	return nn.Add(gate, nn.Mul(c, s.Param(name, nil, nn.Dim(c, -1))))
}

func project(s *nn.Scope, h *gorgonia.Node, width int, limit float64) *gorgonia.Node {
	if width == 0 {
		if limit != 0 {
			nn.Failf("ProjectionClip needs a Projection")
		}
		return h
	}
	return clip(nn.Linear(s.In("projection"), positive(width), h), limit)
}

// clip clamps x to ±limit, unless that is zero.
func clip(x *gorgonia.Node, limit float64) *gorgonia.Node {
	if !(limit >= 0) {
		nn.Failf("a clip must be positive, or zero for none, not %v", limit)
	}
	if limit == 0 {
		return x
	}
	return nn.Clip(x, -limit, limit)
}
