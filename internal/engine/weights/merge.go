package weights

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
)

// PlusProduct returns a new float matrix, p + scale·left·right, which is held as a loaded one is. p stays as it is.
func (p *Parameter) PlusProduct(scale float64, left, right *Parameter) *Parameter {
	if p.loaded == nil {
		values := p.Read().Clone()
		if floats, ok := values.Data.([]float32); ok {
			addProduct(floats, floats, scale, left, right)
		} else {
			addProduct(values.Data.([]float64), values.Data.([]float64), scale, left, right)
		}
		return NewLoaded(values, nil)
	}
	memory, values := allocate[float32](p.typ.Size())
	p.loaded.withRows(func(rows []float32) { addProduct(values, rows, scale, left, right) })
	return NewLoaded(op.Array{Type: p.typ, Data: values}, memory)
}

func addProduct[T kernel.Float](dst, init []T, scale float64, left, right *Parameter) {
	dense := func(values []T, rows, columns int) kernel.Matrix[T] {
		return kernel.Matrix[T]{Data: values, Rows: rows, Cols: columns, Stride: columns}
	}
	rows, rank, columns := left.typ.Lead(), left.typ.Last(), right.typ.Last()
	scaled := slices.Clone(left.Read().Data.([]T))
	kernel.For[T]().Affine(scaled, scaled, T(scale), 0)
	kernel.Mul(dense(dst, rows, columns), dense(init, rows, columns), dense(scaled, rows, rank), dense(right.Read().Data.([]T), rank, columns), 1)
}
