package main

import (
	"hash"
	"hash/fnv"

	"github.com/chewxy/hm"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// softsign is x / (1 + |x|), as an op of our own. It is an ordinary gorgonia.SDOp, and needs no
// registering: the executor calls its Do, and training its SymDiff.
type softsign struct{}

var _ gorgonia.SDOp = softsign{}

// Do computes the value. It may be called from several goroutines at once.
func (softsign) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) {
	x := inputs[0].(*tensor.Dense)
	y := make([]float32, x.Size())
	for i, v := range nn.Data[float32](x) {
		y[i] = v / (1 + max(v, -v))
	}
	return nn.NewTensor(y, x.Shape()...), nil
}

// SymDiff builds the gradient as more graph. The slope is (1 - |y|)².
func (softsign) SymDiff(_ gorgonia.Nodes, y, gradient *gorgonia.Node) (gorgonia.Nodes, error) {
	rest := nn.Sub(nn.Scalar(y, 1), nn.Abs(y))
	return gorgonia.Nodes{nn.Mul(gradient, nn.Mul(rest, rest))}, nil
}

func (softsign) DiffWRT(int) []bool { return []bool{true} }

// The op takes one input, and its result has that type and shape.

func (softsign) Arity() int    { return 1 }
func (softsign) Type() hm.Type { return hm.NewFnType(hm.TypeVariable('a'), hm.TypeVariable('a')) }
func (softsign) InferShape(inputs ...gorgonia.DimSizer) (tensor.Shape, error) {
	return inputs[0].(tensor.Shape).Clone(), nil
}

// Its result is new memory.

func (softsign) ReturnsPtr() bool     { return false }
func (softsign) CallsExtern() bool    { return false }
func (softsign) OverwritesInput() int { return -1 }

// Gorgonia merges ops whose hashes are equal, so an op with settings must hash them all.

func (softsign) String() string           { return "softsign" }
func (op softsign) WriteHash(h hash.Hash) { _, _ = h.Write([]byte(op.String())) }
func (op softsign) Hashcode() uint32 {
	h := fnv.New32a()
	op.WriteHash(h)
	return h.Sum32()
}
