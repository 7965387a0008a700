package transformer

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// packing relates the two forms of a batch. Most layers see it packed, as [tokens, ...] with no padding.
// The attention sees it padded, as [batch, time, ...]. A slot is row·time + position.
type packing struct {
	batch, time int
	lengths     *gorgonia.Node // [batch]
	// slots has the slot of each token, and tokens the token of each slot. Both are nil if every slot counts as a token.
	slots, tokens *gorgonia.Node
}

// newPacking keeps the given slots of a batch or, with nil, all of them. If it keeps all, they are in order.
func newPacking(s *nn.Scope, batch, time int, lengths, slots *gorgonia.Node) packing {
	p := packing{batch: batch, time: time, lengths: lengths}
	if slots != nil && nn.Dim(slots, 0) < batch*time {
		// Padding becomes a copy of token 0, which nothing attends to.
		numbers := nn.Cast(s.Range(nn.Dim(slots, 0)), tensor.Float32)
		p.slots, p.tokens = slots, nn.Cast(nn.ScatterAdd(numbers, slots, batch*time), tensor.Int)
	}
	return p
}

func (p packing) pack(x *gorgonia.Node) *gorgonia.Node {
	x = nn.Reshape(x, append([]int{p.batch * p.time}, x.Shape()[2:]...)...)
	if p.slots == nil {
		return x
	}
	return nn.Gather(x, p.slots)
}

func (p packing) pad(x *gorgonia.Node) *gorgonia.Node {
	if p.slots != nil {
		x = nn.Gather(x, p.tokens)
	}
	return nn.Reshape(x, p.batch, p.time, -1)
}

// places gives padding the position 0, so that only real tokens can be beyond a model's positions.
func (p packing) places(s *nn.Scope) places {
	all := nn.Broadcast(s.Range(p.time), p.batch, p.time)
	return places{p.pack(nn.Where(nn.SequenceMask(p.lengths, p.time), all, nn.Scalar(all, 0))), p.time}
}

// scope returns s for packed values, in which a token has the same noise in any batch.
func (p packing) scope(s *nn.Scope) *nn.Scope {
	rows := nn.Broadcast(nn.ExpandDims(s.Range(p.batch), 1), p.batch, p.time)
	return s.Packed(p.pack(rows), p.places(s).of)
}
