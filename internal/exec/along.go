package exec

import (
	"github.com/gorgoseq/gorgoseq/internal/kernel"
	"github.com/gorgoseq/gorgoseq/internal/op"
)

// lowerTakeAlong moves elements as words of their size.
func (c *compiler) lowerTakeAlong(v *value) {
	switch elementSize(v.Type) {
	case 1:
		emitIndexed(c, v, takeAlong[uint8])
	case 4:
		emitIndexed(c, v, takeAlong[uint32])
	default:
		emitIndexed(c, v, takeAlong[uint64])
	}
}

func takeAlong[T any](dst, line []T, indices []int) {
	for i, index := range indices {
		if uint(index) >= uint(len(line)) {
			op.CheckIndex("TakeAlong", index, len(line))
		}
		dst[i] = line[index]
	}
}

func addAlong[T kernel.Float](dst, values []T, indices []int) {
	clear(dst)
	for i, index := range indices {
		if uint(index) >= uint(len(dst)) {
			op.CheckIndex("ScatterAdd", index, len(dst))
		}
		dst[index] += values[i]
	}
}

// emitIndexed computes each line of v from the same line of its two operands: values and indices.
func emitIndexed[T any](c *compiler, v *value, compute func(dst, line []T, indices []int)) {
	n, k, width := v.in[0].Last(), v.in[1].Last(), v.Last()
	lines := v.Size() / width
	items := min(lines, v.Lead())
	src, indices, out, perItem := c.matrix(v.in[0], n), c.matrix(v.in[1], k), c.output(v), lines/items
	c.emitRows(out, items, v.Size()+8*v.in[1].Size(), func(f *frame, from, to int) {
		dst, x, at := elements[T](f, out.origin), elements[T](f, src.origin), elements[int](f, indices.origin)
		for line := from * perItem; line < to*perItem; line++ {
			compute(dst[line*width:][:width], x[line*src.stride:][:n], at[line*indices.stride:][:k])
		}
	}, byItem(src, items), byItem(indices, items))
}
