package exec

import (
	"github.com/gorgoseq/gorgoseq/internal/kernel"
	"github.com/gorgoseq/gorgoseq/internal/op"
)

// lowerReduction lowers the ops that work along an axis of floats.
func lowerReduction[T kernel.Float](c *compiler, v *value) bool {
	k := kernel.For[T]()
	switch def := v.def.(type) {
	case op.Sum:
		// The choice decides the rounding, so it must not depend on the size of a batch.
		if _, n, inner := v.in[0].Around(def.Axis); inner == 1 && (def.Axis > 0 || v.Rank() == 1) {
			emitLines(c, v, n, 1, func(dst, line []T) { dst[0] = k.Sum(line) })
		} else {
			lowerSumOfRows[T](c, v, def.Axis)
		}
	case op.Largest:
		_, n, inner := v.in[0].Around(def.Axis)
		if inner != 1 {
			return false
		}
		emitLines(c, v, n, 1, func(dst, line []T) { dst[0] = k.Largest(line) })
	case op.ArgMax:
		emitLines(c, v, v.in[0].Last(), 2, func(dst []int, line []T) { dst[0] = k.ArgMax(line) })
	case op.LogSumExp:
		emitLines(c, v, v.in[0].Last(), expCost, func(dst, line []T) { dst[0] = k.LogSumExp(line) })
	case op.Softmax:
		emitLines(c, v, v.Last(), 2*expCost, k.Softmax)
	case op.CrossEntropy:
		lowerCrossEntropy[T](c, v, def.Smoothing)
	case op.CrossEntropyGrad:
		lowerCrossEntropyGrad[T](c, v, def.Smoothing)
	default:
		return false
	}
	return true
}

// emitLines computes an equal share of v from each run of n elements of its operand.
func emitLines[In, Out any](c *compiler, v *value, n, cost int, compute func(dst []Out, line []In)) {
	lines := v.Size()
	if is[op.Softmax](v) {
		lines /= n
	}
	items := min(lines, v.Lead())
	src, out, width, perItem := c.matrix(v.in[0], n), c.output(v), v.Size()/lines, lines/items
	c.emitRows(out, items, cost*lines*n, func(f *frame, from, to int) {
		dst, x := elements[Out](f, out.origin), elements[In](f, src.origin)
		for line := from * perItem; line < to*perItem; line++ {
			compute(dst[line*width:][:width], x[line*src.stride:][:n])
		}
	}, byItem(src, items))
}

// sumColumns is how many columns one thread adds up at a time.
const sumColumns = 512

// lowerSumOfRows adds the rows of an axis in order.
func lowerSumOfRows[T kernel.Float](c *compiler, v *value, axis int) {
	outer, n, inner := v.in[0].Around(axis)
	src, out, add := c.matrix(v.in[0], inner), c.output(v), kernel.For[T]().Add
	sum := func(f *frame, group, first, end int) {
		dst, x := elements[T](f, out.origin)[group*inner+first:group*inner+end], elements[T](f, src.origin)
		clear(dst)
		for row := group * n; row < (group+1)*n; row++ {
			add(dst, dst, x[row*src.stride+first:][:len(dst)])
		}
	}
	if axis == 0 {
		c.emitWhole(out, func(f *frame) {
			kernel.Parallel(min(f.threads, 1+n*inner/sharedCost), (inner+sumColumns-1)/sumColumns, func(part int) {
				sum(f, 0, part*sumColumns, min((part+1)*sumColumns, inner))
			})
		}, src)
		return
	}
	perItem := outer / v.Lead()
	c.emitRows(out, v.Lead(), outer*n*inner, func(f *frame, from, to int) {
		for group := from * perItem; group < to*perItem; group++ {
			sum(f, group, 0, inner)
		}
	}, byItem(src, v.Lead()))
}

// emitLoss runs compute on each row of a cross-entropy or its gradient, after checking the target.
func emitLoss[T kernel.Float](c *compiler, v *value, compute func(f *frame, row int, dst, logits []T, normaliser T, target int), more ...read) {
	rows, classes, width := v.Lead(), v.in[0].Last(), v.Size()/v.Lead()
	logits, normalisers, targets, out := c.matrix(v.in[0], classes), c.flat(v.in[1]), c.flat(v.in[2]), c.output(v)
	c.emitRows(out, rows, expCost*rows*classes, func(f *frame, from, to int) {
		for row := from; row < to; row++ {
			target := elements[int](f, targets.origin)[row]
			op.CheckIndex("CrossEntropy's target", target, classes)
			compute(f, row, elements[T](f, out.origin)[row*width:][:width],
				elements[T](f, logits.origin)[row*logits.stride:][:classes], elements[T](f, normalisers.origin)[row], target)
		}
	}, append(more, byItem(logits, rows), byItem(normalisers, rows), byItem(targets, rows))...)
}

func lowerCrossEntropy[T kernel.Float](c *compiler, v *value, smoothing float64) {
	sum := kernel.For[T]().Sum
	emitLoss(c, v, func(_ *frame, _ int, loss, logits []T, normaliser T, target int) {
		loss[0] = normaliser - T(1-smoothing)*logits[target]
		if smoothing != 0 {
			loss[0] -= T(smoothing/float64(len(logits))) * sum(logits)
		}
	})
}

func lowerCrossEntropyGrad[T kernel.Float](c *compiler, v *value, smoothing float64) {
	grads, expAffine := c.flat(v.in[3]), kernel.For[T]().ExpAffine
	emitLoss(c, v, func(f *frame, row int, dst, logits []T, normaliser T, target int) {
		g := elements[T](f, grads.origin)[row]
		expAffine(dst, logits, normaliser, g, -g*T(smoothing/float64(len(logits))))
		dst[target] -= g * T(1-smoothing)
	}, byItem(grads, v.Lead()))
}
