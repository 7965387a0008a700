package seq2seq

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// OutputLayer turns what a decoder computed into logits. It sees more than the cell's output, so
// that it can copy from the source or rule tokens out.
type OutputLayer interface {
	// Logits returns [rows, vocabulary]. Rows must not affect each other: when a [Model] is trained,
	// they are the real tokens of all steps at once.
	Logits(s *nn.Scope, r Readout) *gorgonia.Node
}

// Readout is the input of an [OutputLayer].
type Readout struct {
	// Output is the cell's output [rows, units].
	Output *gorgonia.Node
	// State is the cell's new state. Every leaf is [rows, ...]: a shared one is repeated, and a history or a cache is empty.
	State nn.Tree
	// Source has the source ids of each row [rows, positions]. Padding holds id 0, and gets no attention.
	Source *gorgonia.Node

	// The rest is given by a [Model], and not by a [BasicDecoder]. What a layer does not read costs nothing.

	// Memory is the encoder's output [rows, positions, width], and Mask is bool [rows, positions], false at padding.
	Memory, Mask *gorgonia.Node
	// Previous is the id [rows] that the step was fed.
	Previous *gorgonia.Node
	// Vocabulary is the number of logits that a row needs.
	Vocabulary int
}

// DenseOutput is the usual output layer, with the parameters kernel [units, Vocabulary] and bias.
type DenseOutput struct{ Vocabulary int }

// Logits implements [OutputLayer].
func (d DenseOutput) Logits(s *nn.Scope, r Readout) *gorgonia.Node {
	return nn.Dense(s, d.Vocabulary, r.Output)
}

// TiedOutput scores each token by its row of an embedding [vocabulary, width], plus the parameter
// bias. An output of another width is first multiplied by projection/kernel.
type TiedOutput struct{ Embedding *gorgonia.Node }

// Logits implements [OutputLayer].
func (t TiedOutput) Logits(s *nn.Scope, r Readout) *gorgonia.Node {
	y := r.Output
	if width := nn.Dim(t.Embedding, 1); nn.Dim(y, -1) != width {
		y = nn.Linear(s.In("projection"), width, y)
	}
	return nn.Add(nn.MatMulTransposed(y, t.Embedding), s.Param("bias", nn.InitConstant(0), nn.Dim(t.Embedding, 0)))
}

// inRows gives a state the form of [Readout.State].
func inRows(s *nn.Scope, state nn.Tree, rows int) nn.Tree {
	if state.IsLeaf() {
		n := state.Leaf()
		switch state.Kind() {
		case nn.KindShared:
			n = nn.Broadcast(n, append([]int{rows}, n.Shape()...)...)
		case nn.KindHistory, nn.KindCache:
			n = s.Fill(n.Dtype(), 0, rows, 0)
		}
		return nn.Leaf(n)
	}
	if names := state.Names(); len(names) > 0 {
		fields := make(map[string]nn.Tree, len(names))
		for _, name := range names {
			fields[name] = inRows(s, state.Field(name), rows)
		}
		return nn.Fields(fields)
	}
	items := make([]nn.Tree, state.Len())
	for i := range items {
		items[i] = inRows(s, state.At(i), rows)
	}
	return nn.List(items...)
}
