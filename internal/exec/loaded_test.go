package exec

import (
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/op"
)

func TestALoadedMatrixIsPackedIntoItsOwnMemory(t *testing.T) {
	const n = 32
	x, original := randomSquare(n), randomSquare(n).Data.([]float32)
	for _, transposed := range []bool{false, true} {
		by := func(transposed bool) weightUse {
			return func(x, w *op.Node) *op.Node { return op.Apply(op.MatMul{TransB: transposed}, x, w) }
		}
		memory := randomSquare(n)
		w, plain := NewLoaded(memory), NewParameter(randomSquare(n))
		agree := func(when string, use weightUse) {
			if !slices.Equal(use.run(t, x, w), use.run(t, x, plain)) {
				t.Errorf("transposed %t: the product is wrong %s", transposed, when)
			}
		}
		reads := countReads(w)
		if agree("at first", by(transposed)); *reads > 0 || slices.Equal(memory.Data.([]float32), original) {
			t.Errorf("transposed %t: the matrix was copied", transposed)
		}
		if agree("the other way round", by(!transposed)); !slices.Equal(w.Read().Data.([]float32), original) {
			t.Errorf("transposed %t: the values have changed", transposed)
		}
		for _, p := range []*Parameter{w, plain} {
			p.Write(func(a op.Array) { a.Data.([]float32)[1]++ })
		}
		agree("after a write", by(transposed))
	}
}

func TestALoadedMatrixStaysAsItIsIfItIsNeeded(t *testing.T) {
	whole := func(x, w *op.Node) *op.Node { return op.Apply(op.MatMul{}, x, w) }
	for name, test := range map[string]struct {
		size int
		use  weightUse
	}{
		"by another op":           {32, func(x, w *op.Node) *op.Node { return op.Apply(op.Mul, whole(x, w), w) }},
		"for its other columns":   {32, func(x, w *op.Node) *op.Node { return whole(x, op.Apply(op.Slice{Axis: 1, To: 16}, w)) }},
		"as its panels don't fit": {20, whole},
	} {
		x, memory := randomSquare(test.size), randomSquare(test.size)
		got, want := test.use.run(t, x, NewLoaded(memory)), test.use.run(t, x, NewParameter(randomSquare(test.size)))
		if !slices.Equal(got, want) || !slices.Equal(memory.Data.([]float32), randomSquare(test.size).Data.([]float32)) {
			t.Errorf("%s: the result or the memory has changed", name)
		}
	}
}
