package seq2seq

import (
	"strconv"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
)

// embed turns ids [batch, time] into [batch, time, width], with dropout of elements and of whole tokens.
func embed(s *nn.Scope, table, ids *gorgonia.Node, dropout, tokenDropout float64) *gorgonia.Node {
	x := nn.Dropout(s, nn.Gather(table, ids), dropout)
	if tokenDropout == 0 || !s.Training() {
		return x
	}
	whole := s.Fill(s.Dtype(), 1, nn.Dim(ids, 0), nn.Dim(ids, 1), 1)
	return nn.Mul(x, nn.Dropout(s.In("tokens"), whole, tokenDropout))
}

// encodeLayers runs at least one bidirectional layer over x [batch, positions, width]. It returns
// the top layer's outputs, and a list of each layer's last state.
func encodeLayers(s *nn.Scope, cell rnn.Cell, layers int, dropout float64, x, lengths *gorgonia.Node) (*gorgonia.Node, nn.Tree) {
	finals := make([]nn.Tree, max(layers, 1))
	for i := range finals {
		layer := s.In(strconv.Itoa(i))
		if i > 0 {
			x = nn.Dropout(layer, x, dropout)
		}
		var final nn.Tree
		x, final = rnn.Bidirectional(layer, cell, cell, x, rnn.RunOptions{Lengths: lengths})
		finals[i] = joinDirections(final)
	}
	return x, nn.List(finals...)
}

// joinDirections makes one state of twice the width from the two of a bidirectional layer.
func joinDirections(final nn.Tree) nn.Tree {
	return nn.Zip(final.Field("fw"), final.Field("bw"), func(kind nn.Kind, forward, backward *gorgonia.Node) *gorgonia.Node {
		if !isBridged(kind, forward) {
			return forward
		}
		return nn.Concat(-1, forward, backward)
	})
}

// stacked is at least one layer of a cell, with dropout between the layers.
func stacked(cell rnn.Cell, layers int, dropout float64) rnn.Stack {
	stack := rnn.Stack{cell}
	for len(stack) < layers {
		stack = append(stack, rnn.Dropout{Cell: cell, Input: dropout})
	}
	return stack
}
