package transformer

import (
	"strconv"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// sublayer turns x [tokens, Width] into as much. The tokens are a whole batch's, or those of one step.
type sublayer func(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node

// attending is what a layer is given to look beyond one token. The layers are otherwise the same
// in the encoder and the decoder, and in training and stepping.
type attending func(layer int) sublayer

// stack runs an encoder or, if it is given the attention to a source, a decoder. x has the tokens'
// embeddings, and positions their places.
func (m Model) stack(s *nn.Scope, layers int, x *gorgonia.Node, positions places, self, source attending) *gorgonia.Node {
	x = m.addPositions(s, scaled(x, m.EmbeddingScale), positions)
	if m.EmbeddingNorm {
		x = m.norm(s.In("embedding"), x)
	}
	x = nn.Dropout(s.In("embedding"), x, m.Dropout)
	for i := range layers {
		layer := s.In(strconv.Itoa(i))
		x = m.residual(layer.In("self_attention"), x, self(i))
		if source != nil {
			x = m.residual(layer.In("attention"), x, source(i))
		}
		x = m.residual(layer.In("feed_forward"), x, m.feedForward)
	}
	if m.NormFirst {
		x = m.norm(s, x)
	}
	return x
}

// residual is norm(x + f(x)), or x + f(norm(x)) with NormFirst.
func (m Model) residual(s *nn.Scope, x *gorgonia.Node, f sublayer) *gorgonia.Node {
	if m.NormFirst {
		return nn.Add(x, nn.Dropout(s, f(s, m.norm(s, x)), m.Dropout))
	}
	return m.norm(s, nn.Add(x, nn.Dropout(s, f(s, x), m.Dropout)))
}

func (m Model) feedForward(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node {
	h := m.Activation.Apply(m.project(s.In("inner"), m.FeedForward, x))
	if m.Gated {
		h = nn.Mul(h, m.project(s.In("linear"), m.FeedForward, x))
	}
	return m.project(s.In("output"), m.Width, h)
}

// multiHead is multi-head attention from x. attend takes the queries of all heads, and returns what they found.
func (m Model) multiHead(s *nn.Scope, x *gorgonia.Node, attend func(query *gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
	return m.project(s.In("output"), m.Width, attend(m.project(s.In("query"), m.Heads*m.HeadWidth, x)))
}

func (m Model) keysAndValues(s *nn.Scope, x *gorgonia.Node) (keys, values *gorgonia.Node) {
	keyed := m
	keyed.NoBias = m.NoBias || m.NoKeyBias
	return keyed.project(s.In("key"), m.Heads*m.HeadWidth, x), m.project(s.In("value"), m.Heads*m.HeadWidth, x)
}

func (m Model) attention(bias *gorgonia.Node, causal bool) nn.Attention {
	return nn.Attention{Heads: m.Heads, Scale: m.AttentionScale, Causal: causal, Bias: bias, Dropout: m.AttentionDropout}
}

// toWidth projects the output of a cell, if that has another width than the model.
func (m Model) toWidth(s *nn.Scope, y *gorgonia.Node) *gorgonia.Node {
	if nn.Dim(y, -1) == m.Width {
		return y
	}
	return m.project(s.In("output"), m.Width, y)
}

func (m Model) project(s *nn.Scope, units int, x *gorgonia.Node) *gorgonia.Node {
	if m.NoBias {
		return nn.Linear(s, units, x)
	}
	return nn.Dense(s, units, x)
}

func (m Model) norm(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node {
	if m.RMSNorm {
		return nn.RMSNorm(s.In("norm"), x, m.Epsilon)
	}
	return nn.LayerNormEpsilon(s.In("norm"), x, m.Epsilon)
}

func scaled(x *gorgonia.Node, factor float64) *gorgonia.Node {
	if factor == 1 {
		return x
	}
	return nn.Scale(x, factor)
}
