package exec

import (
	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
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
	case op.Compare:
		lowerCompare[T](c, v, def)
	case op.Cast:
		return lowerCast[T](c, v)
	case op.Noise:
		lowerNoise[T](c, v, def)
	case op.ScatterAdd:
		lowerScatterAdd[T](c, v)
	case op.AddAlong:
		emitIndexed(c, v, addAlong[T])
	case op.Attention:
		lowerAttention[T](c, v, def)
	case op.AttentionGrad:
		lowerAttentionGrad[T](c, v, def)
	case op.CachedAttention:
		lowerCachedAttention[T](c, v, def)
	case op.Narrow:
		lowerNarrow[T](c, v)
	case op.LinearAttention:
		lowerLinearAttention[T](c, v, def)
	case op.LinearAttentionGrad:
		lowerLinearAttentionGrad[T](c, v, def)
	case op.Scan:
		lowerScan[T](c, v, def)
	case op.LogCumSumExp:
		lowerLogCumSumExp[T](c, v)
	case op.Depthwise:
		lowerDepthwise[T](c, v, def)
	case op.DepthwiseGrad:
		lowerDepthwiseGrad[T](c, v, def)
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
		isInt bool // a loop's step; the others are int64
	}
	var counters []counter
	var reads []read
	examples, count, rows := viewOf(&buffer{}), 0, v.Lead()
	for _, operand := range v.in {
		located := c.flat(operand)
		if def.IsCounter(operand.Type) {
			counters, reads = append(counters, counter{located, operand.Dtype == tensor.Int}), append(reads, whole(located))
			continue
		}
		examples, count = located, operand.Size()
		reads = append(reads, read{buffer: located.buffer, checked: true})
	}
	if def.Distribution != op.KeepMask {
		c.noteScalar(v)
	}
	out, width, keepMask := c.output(v), v.Size()/rows, kernel.For[T]().KeepMask
	c.emitRows(out, rows, expCost*v.Size(), func(f *frame, from, to int) {
		key := def.Salt
		for _, counter := range counters {
			if counter.isInt {
				key = op.Mix(key, uint64(elements[int](f, counter.origin)[0]))
			} else {
				key = op.Mix(key, uint64(elements[int64](f, counter.origin)[0]))
			}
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
