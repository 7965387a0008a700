package transformer

import (
	"cmp"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// Encode runs the encoder over embeddings x [batch, positions, Width], which it scales and adds positions to.
// lengths are integers [batch]. The result is as large as x, and means nothing past a row's length.
func (m Model) Encode(s *nn.Scope, x, lengths *gorgonia.Node) *gorgonia.Node {
	p := newPacking(s, nn.Dim(x, 0), nn.Dim(x, 1), lengths, nil)
	x = nn.WhereRows(nn.SequenceMask(lengths, p.time), x, nn.Scalar(x, 0)) // a NaN there would reach the gradients
	return p.pad(m.resolved().encode(s, p.pack(x), p))
}

// encode is Encode for packed tokens.
func (m Model) encode(s *nn.Scope, x *gorgonia.Node, p packing) *gorgonia.Node {
	m.PositionLimit = cmp.Or(m.SourcePositionLimit, m.PositionLimit)
	self := m.withinSentences(m.selfAttention(s, false), p)
	return m.stack(p.scope(s), m.EncoderLayers, x, p.places(s), func(int) sublayer { return self }, nil)
}

// withinSentences is self-attention for all of a batch's tokens at once.
func (m Model) withinSentences(attention layerAttention, p packing) sublayer {
	return func(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node {
		keys, values := m.keysAndValues(s, x)
		return m.multiHead(s, x, func(query *gorgonia.Node) *gorgonia.Node {
			return p.pack(attention(s).Apply(s.Unpacked(), p.pad(query), p.pad(keys), p.pad(values), p.lengths))
		})
	}
}
