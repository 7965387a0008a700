package exec

import (
	"math"

	"github.com/gorgoseq/gorgoseq/internal/kernel"
	"github.com/gorgoseq/gorgoseq/internal/op"
	"gorgonia.org/tensor"
)

// expCost is the cost of an exponential, in simple operations.
const expCost = 4

// lowerFloats lowers the ops that have a kernel.
func lowerFloats[T kernel.Float](c *compiler, v *value) bool {
	switch def := v.def.(type) {
	case op.Unary:
		lowerUnary[T](c, v, def)
	case op.Binary:
		lowerBinary[T](c, v, def)
	case op.Noise:
		lowerNoise[T](c, v, def)
	case op.ScatterAdd:
		lowerScatterAdd[T](c, v)
	case op.AddAlong:
		emitIndexed(c, v, addAlong[T])
	case product:
		lowerProduct[T](c, v, def)
	case tabulated:
		lowerTabulated[T](c, v, def)
	case packed:
		lowerPacked[T](c, v, def)
	default:
		return lowerReduction[T](c, v)
	}
	return true
}

func signs[T kernel.Float](dst, x []T) {
	for i := range dst {
		if dst[i] = x[i]; x[i] > 0 {
			dst[i] = 1
		} else if x[i] < 0 {
			dst[i] = -1
		}
	}
}

func softplus[T kernel.Float](dst, x []T) {
	for i := range dst {
		dst[i] = max(x[i], 0) + T(math.Log1p(math.Exp(-math.Abs(float64(x[i])))))
	}
}

func lowerUnary[T kernel.Float](c *compiler, v *value, def op.Unary) {
	k := kernel.For[T]()
	routine := [...]func(dst, x []T){
		op.Neg: k.Neg, op.Abs: k.Abs, op.Sign: signs[T], op.Sqrt: k.Sqrt, op.Exp: k.Exp, op.Log: k.Log,
		op.Sigmoid: k.Sigmoid, op.Tanh: k.Tanh, op.Relu: k.Relu, op.Softplus: softplus[T],
	}[def]
	s, operands, reads := c.planSweep(v.Type, v.in...)
	x, out := &operands[0], c.output(v)
	c.emitRows(out, v.Lead(), expCost*v.Size(), func(f *frame, from, to int) {
		dst, src := elements[T](f, out.origin), elements[T](f, x.origin)
		first, end, length := s.span(from, to)
		for run := first; run < end; run++ {
			routine(dst[run*s.length:][:length], src[x.index(run):][:length])
		}
	}, reads...)
}

func lowerBinary[T kernel.Float](c *compiler, v *value, def op.Binary) {
	k := kernel.For[T]()
	routine := [...]func(dst, a, b []T){
		op.Add: k.Add, op.Sub: k.Sub, op.Mul: k.Mul, op.Div: k.Div, op.Min: k.Min, op.Max: k.Max,
		op.SigmoidGrad: k.SigmoidGrad, op.TanhGrad: k.TanhGrad,
	}[def]
	s, operands, reads := c.planSweep(v.Type, v.in...)
	x, y, out := &operands[0], &operands[1], c.output(v)
	c.emitRows(out, v.Lead(), v.Size(), func(f *frame, from, to int) {
		result, xs, ys := elements[T](f, out.origin), elements[T](f, x.origin), elements[T](f, y.origin)
		first, end, length := s.span(from, to)
		for run := first; run < end; run++ {
			dst, a, b := result[run*s.length:][:length], xs[x.index(run):], ys[y.index(run):]
			switch {
			case length == 1 || !x.repeated && !y.repeated:
				routine(dst, a[:length], b[:length])
			case x.repeated && !withConstant(k, def, dst, b[:length], a[0], true):
				routine(fill(dst, a[0]), dst, b[:length])
			case y.repeated && !withConstant(k, def, dst, a[:length], b[0], false):
				routine(fill(dst, b[0]), a[:length], dst)
			}
		}
	}, reads...)
}

// withConstant applies def to x and a constant in one pass, if a kernel does that with the same rounding.
func withConstant[T kernel.Float](k *kernel.Set[T], def op.Binary, dst, x []T, constant T, constantFirst bool) bool {
	switch {
	case def == op.Mul:
		k.Affine(dst, x, constant, T(math.Copysign(0, -1)))
	case def == op.Add:
		k.Affine(dst, x, 1, constant)
	case def == op.Sub && constantFirst:
		k.Affine(dst, x, -1, constant)
	case def == op.Sub:
		k.Affine(dst, x, 1, -constant)
	default:
		return false
	}
	return true
}

func fill[T any](dst []T, value T) []T {
	for i := range dst {
		dst[i] = value
	}
	return dst
}

// emitAccumulate adds v to a sum over the steps of a loop.
func (c *compiler) emitAccumulate(sum view, v *value) {
	if v.Dtype == tensor.Float32 {
		accumulate[float32](c, sum, v)
	} else {
		accumulate[float64](c, sum, v)
	}
}

func accumulate[T kernel.Float](c *compiler, sum view, v *value) {
	term, size, add := c.flat(v), v.Size()/v.Lead(), kernel.For[T]().Add
	c.emitRows(sum, v.Lead(), v.Size(), func(f *frame, from, to int) {
		dst := elements[T](f, sum.origin)[from*size : to*size]
		add(dst, dst, elements[T](f, term.origin)[from*size:to*size])
	}, byItem(term, v.Lead()))
}

func lowerScatterAdd[T kernel.Float](c *compiler, v *value) {
	_, rows, columns := v.Around(0)
	values, ids, count := c.matrix(v.in[0], columns), c.flat(v.in[1]), v.in[1].Size()
	out, add := c.output(v), kernel.For[T]().Add
	c.emitWhole(out, func(f *frame) {
		table, src, targets := elements[T](f, out.origin), elements[T](f, values.origin), elements[int](f, ids.origin)[:count]
		for _, id := range targets {
			op.CheckIndex("ScatterAdd", id, rows)
		}
		parts := min(f.threads, 1+(rows+count)*columns/sharedCost)
		kernel.Parallel(f.threads, parts, func(part int) { // each owns some rows of the table
			first, end := part*rows/parts, (part+1)*rows/parts
			clear(table[first*columns : end*columns])
			for i, id := range targets {
				if id >= first && id < end {
					row := table[id*columns:][:columns]
					add(row, row, src[i*values.stride:][:columns])
				}
			}
		})
	}, values, ids)
}

func lowerNoise[T kernel.Float](c *compiler, v *value, def op.Noise) {
	type counter struct {
		view
		load func([]byte, int) int64
	}
	var counters []counter
	var reads []read
	examples, count, rows := viewOf(&buffer{}), 0, v.Lead()
	for _, operand := range v.in {
		located := c.flat(operand)
		if def.IsCounter(operand.Type) {
			counters, reads = append(counters, counter{located, loader[int64](operand.Dtype)}), append(reads, whole(located))
			continue
		}
		examples, count = located, operand.Size()
		reads = append(reads, read{buffer: located.buffer, checked: true})
	}
	out, width, keepMask := c.output(v), v.Size()/rows, kernel.For[T]().KeepMask
	c.emitRows(out, rows, expCost*v.Size(), func(f *frame, from, to int) {
		key := def.Salt
		for _, counter := range counters {
			key = op.Mix(key, uint64(counter.load(f.bytes(counter.origin), 0)))
		}
		ids := elements[int64](f, examples.origin)[:f.itemsOf(count, examples.live)]
		for row := from; row < to; row++ {
			dst, key := elements[T](f, out.origin)[row*width:][:width], op.RowKey(key, row, f.itemsOf(rows, examples.live), ids)
			if def.Distribution == op.KeepMask {
				keepMask(dst, key, def.Rate)
				continue
			}
			for column := range dst {
				dst[column] = T(def.Draw(key, column))
			}
		}
	}, reads...)
}
