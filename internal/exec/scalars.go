package exec

import (
	"math"

	"github.com/gorgoseq/gorgoseq/internal/op"
	"gorgonia.org/tensor"
)

// wide is a type that holds any float, or any integer or bool, exactly.
type wide interface{ float64 | int64 }

// lowerScalars lowers the bookkeeping on ids, lengths and masks. Those are small, so it goes
// element by element.
func (c *compiler) lowerScalars(v *value) bool {
	switch {
	case len(v.in) == 0 || v.in[0].Dtype == tensor.String:
		return false
	case v.in[0].IsFloat():
		return lowerAs(c, v, math.Inf(-1))
	}
	return lowerAs[int64](c, v, 0)
}

// lowerAs computes in the type W, in which the largest of no elements is lowest.
func lowerAs[W wide](c *compiler, v *value, lowest W) bool {
	switch def := v.def.(type) {
	case op.Cast:
		emitPairs(c, v, v.in[0], v.in[0], func(x, _ W) W { return x })
	case op.Binary:
		emitPairs(c, v, v.in[0], v.in[1], func(x, y W) W {
			if def == op.Div && y == 0 { // floats have kernels, so these are integers
				op.Failf("integer divide by zero")
			}
			return op.Arithmetic(def, x, y)
		})
	case op.Compare:
		emitPairs(c, v, v.in[0], v.in[1], func(x, y W) W { return fromBool[W](op.Holds(def, x, y)) })
	case op.Sum:
		emitFold(c, v, def.Axis, op.Add, W(0))
	case op.Largest:
		emitFold(c, v, def.Axis, op.Max, lowest)
	default:
		return false
	}
	return true
}

func emitPairs[W wide](c *compiler, v, a, b *value, compute func(x, y W) W) {
	s, operands, reads := c.planSweep(v.Type, a, b)
	x, y, out, load, store := &operands[0], &operands[1], c.output(v), loader[W](a.Dtype), storer[W](v.Dtype)
	c.emitRows(out, v.Lead(), 32*v.Size(), func(f *frame, from, to int) {
		dst, xs, ys := f.bytes(out.origin), f.bytes(x.origin), f.bytes(y.origin)
		first, end, length := s.span(from, to)
		for run := first; run < end; run++ {
			xStart, yStart := x.index(run), y.index(run)
			for i := range length {
				store(dst, run*s.length+i, compute(load(xs, xStart+i*x.step()), load(ys, yStart+i*y.step())))
			}
		}
	}, reads...)
}

func emitFold[W wide](c *compiler, v *value, axis int, def op.Binary, empty W) {
	_, n, inner := v.in[0].Around(axis)
	src, out, load, store := c.flat(v.in[0]), c.output(v), loader[W](v.Dtype), storer[W](v.Dtype)
	perItem := v.Size() / v.Lead()
	c.emitRows(out, v.Lead(), 32*v.in[0].Size(), func(f *frame, from, to int) {
		for i := from * perItem; i < to*perItem; i++ {
			total := empty
			for k := range n {
				if x := load(f.bytes(src.origin), (i/inner*n+k)*inner+i%inner); k == 0 {
					total = x
				} else {
					total = op.Arithmetic(def, total, x)
				}
			}
			store(f.bytes(out.origin), i, total)
		}
	}, byItem(src, v.Lead()))
}

func fromBool[W wide](holds bool) W {
	if holds {
		return 1
	}
	return 0
}

func loadAs[W wide, T op.Number](b []byte, i int) W     { return W(cast[T](b)[i]) }
func storeAs[W wide, T op.Number](b []byte, i int, x W) { cast[T](b)[i] = T(x) }

func loader[W wide](dtype tensor.Dtype) func(b []byte, i int) W {
	switch dtype {
	case tensor.Float32:
		return loadAs[W, float32]
	case tensor.Float64:
		return loadAs[W, float64]
	case tensor.Int:
		return loadAs[W, int]
	case tensor.Int32:
		return loadAs[W, int32]
	case tensor.Int64:
		return loadAs[W, int64]
	}
	return func(b []byte, i int) W { return W(b[i]) }
}

func storer[W wide](dtype tensor.Dtype) func(b []byte, i int, x W) {
	switch dtype {
	case tensor.Float32:
		return storeAs[W, float32]
	case tensor.Float64:
		return storeAs[W, float64]
	case tensor.Int:
		return storeAs[W, int]
	case tensor.Int32:
		return storeAs[W, int32]
	case tensor.Int64:
		return storeAs[W, int64]
	}
	return func(b []byte, i int, x W) { cast[bool](b)[i] = x != 0 }
}
