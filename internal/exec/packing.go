package exec

import (
	"sync"
	"sync/atomic"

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
	p := r.parameter
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.multipliers == nil {
		p.multipliers = map[region]any{}
	}
	if p.multipliers[r] == nil {
		// An int8 product needs one scale per column of its result.
		if q := p.Quantized; q != nil && q.ByRow == r.transposed && r.stride == p.typ.Last() {
			p.multipliers[r] = int8Multiplier(r, q)
		} else {
			p.multipliers[r] = multiplier[T]((&packing[T]{region: r}).multiply)
		}
	}
	return p.multipliers[r].(multiplier[T])
}

// packing is a region laid out for the kernels, which is redone after each write to the parameter.
type packing[T kernel.Float] struct {
	region
	mu     sync.Mutex
	packed kernel.Packed[T]
	fresh  atomic.Uint64 // one more than the version that was packed
}

func (p *packing[T]) multiply(f *frame, c, init, a kernel.Matrix[T]) {
	if version := p.parameter.version.Load() + 1; p.fresh.Load() != version {
		p.repack(version, f.threads)
	}
	kernel.MulPacked(c, init, a, p.packed, f.threads)
}

func (p *packing[T]) repack(version uint64, threads int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fresh.Load() == version {
		return
	}
	b := matrixOf(p.region, p.parameter.Read().Data.([]T))
	if p.packed.Data == nil {
		p.packed.Data = kernel.Aligned[T](kernel.PackedLen[T](b.Rows, b.Cols))
	}
	p.packed = kernel.Pack(p.packed.Data, b, threads)
	p.fresh.Store(version)
}

func int8Multiplier(r region, q *Quantized) multiplier[float32] {
	packed := sync.OnceValue(func() kernel.PackedInt8 {
		b, firstScale := matrixOf[float32](r, nil), r.column
		if r.transposed {
			firstScale = r.row
		}
		return kernel.PackInt8(q.Values[r.start():], b.Rows, b.Cols, b.Stride, b.Transposed, q.Scales[firstScale:][:b.Cols])
	})
	return func(f *frame, c, init, a kernel.Matrix[float32]) { kernel.MulInt8(c, init, a, packed(), f.threads) }
}
