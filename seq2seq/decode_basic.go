package seq2seq

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
)

// BasicDecoder steps a cell on the inputs that a helper chooses. The cell has the scope "cell", in
// which an attention wrapper must also be prepared, and the output layer has "output_layer".
//
// Its state has the fields cell and helper. Its output has the fields:
//
//	output  the cell's output, or the output layer's logits
//	sample  what the helper made of that, usually ids
//	state   the cell's new state, only with EmitState
type BasicDecoder struct {
	Cell   rnn.Cell
	Helper Helper
	// Initial is the cell's first state. The default is its zero state.
	Initial nn.Tree
	// Output is optional. Source is handed to it as [Readout.Source], and may be nil.
	Output OutputLayer
	Source *gorgonia.Node
	// EmitState puts the whole state into the output.
	EmitState bool
}

// Start implements [Decoder].
func (d BasicDecoder) Start(s *nn.Scope) Opening {
	if d.Cell == nil || d.Helper == nil {
		nn.Failf("a BasicDecoder needs a Cell and a Helper")
	}
	opening, initial := d.Helper.Start(s.In("helper")), d.Initial
	if !initial.IsLeaf() && initial.Len() == 0 {
		initial = d.Cell.ZeroState(s.In("cell"), opening.batch())
	}
	opening.State = nn.Fields(map[string]nn.Tree{"cell": initial, "helper": opening.State})
	return opening
}

// Step implements [Decoder].
func (d BasicDecoder) Step(s *nn.Scope, t *gorgonia.Node, input, state nn.Tree) (output, next nn.Tree, done *gorgonia.Node) {
	x := d.Helper.Input(s.In("helper"), input, state.Field("helper"))
	y, cellState := d.Cell.Step(s.In("cell"), x, state.Field("cell"))
	if d.Output != nil {
		y = d.Output.Logits(s.In("output_layer"), Readout{Output: y, State: inRows(s, cellState, nn.Dim(y, 0)), Source: d.Source})
	}
	sample, helperState, done := d.Helper.Sample(s.In("helper"), t, y, state.Field("helper"))
	output = nn.Fields(map[string]nn.Tree{"output": nn.Leaf(y), "sample": sample})
	if d.EmitState {
		output = output.With("state", cellState)
	}
	return output, nn.Fields(map[string]nn.Tree{"cell": cellState, "helper": helperState}), done
}

// Helper decides what the cell of a [BasicDecoder] is fed, and when a row ends.
type Helper interface {
	// Start returns the helper's own state, such as what it feeds back, and its inputs.
	Start(s *nn.Scope) Opening
	// Input returns what the cell is fed, from this step's row of the inputs and the helper's state.
	Input(s *nn.Scope, input, state nn.Tree) *gorgonia.Node
	// Sample reads the output [batch, ...] of step t. It returns any tree as its sample, its next
	// state, and bools [batch] for the rows that end here.
	Sample(s *nn.Scope, t, output *gorgonia.Node, state nn.Tree) (sample, next nn.Tree, done *gorgonia.Node)
}
