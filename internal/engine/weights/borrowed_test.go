package weights_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/engine/weights"
)

// eachForm calls use with a matrix in each form that it can have, and with a float copy of its values.
func eachForm(t *testing.T, n int, use func(t *testing.T, w, plain *weights.Parameter, unpacked func() *weights.Parameter)) {
	for name, create := range map[string]func() *weights.Parameter{
		"heap":           func() *weights.Parameter { return weights.NewParameter(randomSquare(n)) },
		"loaded":         func() *weights.Parameter { return weights.NewLoaded(randomSquare(n), nil) },
		"int8 by row":    func() *weights.Parameter { return weights.NewParameter(randomSquare(n)).Quantize(true) },
		"int8 by column": func() *weights.Parameter { return weights.NewParameter(randomSquare(n)).Quantize(false) },
	} {
		for _, packedFor := range []*op.MatMul{nil, {}, {TransB: true}} {
			t.Run(fmt.Sprint(name, packedFor), func(t *testing.T) {
				w := create()
				if packedFor != nil {
					weightUse(func(x, w *op.Node) *op.Node { return op.Apply(*packedFor, x, w) }).run(t, op.ArrayOf(make([]float32, n), 1, n), w)
				}
				use(t, w, weights.NewParameter(create().Read()), create)
			})
		}
	}
}

func TestABorrowedMatrixIsMultipliedBothWaysWithoutACopy(t *testing.T) {
	const n, depth = 600, 590 // several blocks of lines
	x := op.ArrayOf(randomSquare(n).Data.([]float32)[:3*depth], 3, depth)
	eachForm(t, n, func(t *testing.T, w, plain *weights.Parameter, _ func() *weights.Parameter) {
		isInHeap := w.RowReader() == nil
		reads, mapped := weights.CountReads(w), weights.Mapped()
		for _, def := range []op.MatMul{{}, {TransB: true}, {TransA: true}, {TransA: true, TransB: true}} {
			use, x := weightUse(func(x, w *op.Node) *op.Node {
				w = op.Apply(op.Slice{Axis: 1, From: 7, To: 7 + depth}, op.Apply(op.Slice{From: 3, To: 3 + depth}, w))
				return op.Apply(op.Add, op.Apply(def, x, w), op.ApplyIn(w.Graph(), &op.Constant{Of: op.ArrayOf(randomSquare(25).Data.([]float32)[:depth], depth)}))
			}), x
			if def.TransA {
				x = op.ArrayOf(x.Data, depth, 3)
			}
			if !slices.Equal(use.run(t, x, w.Borrow()), use.run(t, x, plain)) {
				t.Errorf("%+v is wrong", def)
			}
		}
		if *reads > 0 && !isInHeap || weights.Mapped() > mapped {
			t.Error("the matrix was copied")
		}
	})
}

func TestAChecksumAndASumDoNotDependOnTheForm(t *testing.T) {
	const n = 37
	left, right := weights.NewParameter(op.ArrayOf(slices.Repeat([]float32{1}, 2*n), n, 2)), weights.NewParameter(op.ArrayOf(slices.Repeat([]float32{3}, 2*n), 2, n))
	eachForm(t, n, func(t *testing.T, w, plain *weights.Parameter, unpacked func() *weights.Parameter) {
		before := w.Checksum()
		if before != unpacked().Checksum() || (before == plain.Checksum()) != (w.Quantized == nil) {
			t.Error("the checksum is wrong")
		}
		if w.Quantized != nil {
			return
		}
		isSum := func(sum, term float32) bool { return math.Abs(float64(sum-term-3)) < 1e-5 }
		if !slices.EqualFunc(w.PlusProduct(0.5, left, right).Read().Data.([]float32), plain.Read().Data.([]float32), isSum) {
			t.Error("the sum is wrong")
		}
		if w.Write(func(a op.Array) { a.Data.([]float32)[5]++ }); w.Checksum() == before {
			t.Error("a write has kept the checksum")
		}
	})
}
