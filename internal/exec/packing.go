package exec

import (
	"sync"

	"github.com/gorgoseq/gorgoseq/internal/kernel"
	"github.com/gorgoseq/gorgoseq/internal/op"
)

// region is a block of a parameter, seen as a matrix of stride columns, that is the right operand of a product.
type region struct {
	parameter     *Parameter
	row, column   int
	rows, columns int
	stride        int
	transposed    bool
}

// storedRegion reports whether a matrix is a block of a parameter.
func storedRegion(v *value) (region, bool) {
	switch def := v.def.(type) {
	case *Parameter:
		return region{parameter: def, rows: v.Lead(), columns: v.Last(), stride: v.Last()}, v.Size() > 0
	case op.Reshape:
		p, ok := v.in[0].def.(*Parameter)
		return region{parameter: p, rows: v.Lead(), columns: v.Last(), stride: v.Last()}, ok && v.Size() > 0
	case op.Slice:
		r, ok := storedRegion(v.in[0])
		if r.rows, r.columns = v.Lead(), v.Last(); def.Axis == 0 {
			r.row += def.From
		} else {
			r.column += def.From
		}
		return r, ok && v.Size() > 0
	}
	return region{}, false
}

// matrixOf returns the region as the product sees it.
func matrixOf[T kernel.Float](r region, values []T) kernel.Matrix[T] {
	m := kernel.Matrix[T]{Rows: r.rows, Cols: r.columns, Stride: r.stride, Transposed: r.transposed}
	if r.transposed {
		m.Rows, m.Cols = m.Cols, m.Rows
	}
	if values != nil {
		m.Data = values[r.start():]
	}
	return m
}

func (r region) start() int { return r.row*r.stride + r.column }

// storedMultiplier returns the region's product. All plans share it, and so its packed weights.
func storedMultiplier[T kernel.Float](r region) multiplier[T] {
	return shared(r.parameter, r, func() any {
		// An int8 product needs one scale per column of its result.
		if q := r.parameter.Quantized; q != nil && q.ByRow == r.transposed && r.stride == r.parameter.typ.Last() {
			return int8Multiplier(r, q)
		}
		return floatMultiplier[T](r)
	}).(multiplier[T])
}

func floatMultiplier[T kernel.Float](r region) multiplier[T] {
	packed := &derived[kernel.Packed[T]]{from: []*Parameter{r.parameter}, compute: func(f *frame, stale kernel.Packed[T]) kernel.Packed[T] {
		b := matrixOf(r, r.parameter.Read().Data.([]T))
		if stale.Data == nil {
			stale.Data = kernel.Aligned[T](kernel.PackedLen[T](b.Rows, b.Cols))
		}
		return kernel.Pack(stale.Data, b, f.threads)
	}}
	return func(f *frame, c, init, a kernel.Matrix[T], threads int) {
		kernel.MulPacked(c, init, a, packed.get(f), threads)
	}
}

func int8Multiplier(r region, q *Quantized) multiplier[float32] {
	packed := sync.OnceValue(func() kernel.PackedInt8 {
		b, firstScale := matrixOf[float32](r, nil), r.column
		if r.transposed {
			firstScale = r.row
		}
		return kernel.PackInt8(q.Values[r.start():], b.Rows, b.Cols, b.Stride, b.Transposed, q.Scales[firstScale:][:b.Cols])
	})
	return func(_ *frame, c, init, a kernel.Matrix[float32], threads int) {
		kernel.MulInt8(c, init, a, packed(), threads)
	}
}
