package exec

import (
	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
)

// isPlainStep reports whether an attention suits a [kernel.StepAttention].
func isPlainStep(def op.Attention) bool { return def.Step && def.Dropout == 0 }

// readsNarrowValues reports whether v is an attention that takes its values straight from an [op.Narrow].
func readsNarrowValues(v *value) bool {
	def, isAttention := v.def.(op.Attention)
	return isAttention && isPlainStep(def) && is[op.NarrowValues](v.in[op.AttentionValues])
}

func lowerNarrow[T kernel.Float](c *compiler, v *value) { emitPairs(c, v, 1, kernel.For[T]().Narrow) }

// step is attend for h and the heads that follow it, so many in all.
func (h *head[T]) step(out kernel.Matrix[T], o *attentionOperands, count int) {
	h.frame.checkContext()
	a := kernel.For[T]().StepAttention(count, h.keys.Cols, o.hasNarrowValues)
	defer a.Release()
	for j := range h.keys.Rows {
		a.Add(h.keys.Data[j*h.keys.Stride:], h.values.Data[j*h.values.Stride:])
	}
	attendWithBias(a, out, h.queries, h.Scale, elements[T](h.frame, o.bias.origin)[h.index*o.distances:], o.distances, h.keys.Rows)
}

// attendWithBias is given the bias [heads, distances], and the number of keys.
func attendWithBias[T kernel.Float](a *kernel.StepAttention[T], out, queries kernel.Matrix[T], scale float64, bias []T, distances, length int) {
	if distances == 0 {
		a.Attend(out, queries, T(scale), nil)
		return
	}
	a.Attend(out, queries, T(scale), func(scores []T, head, first int) {
		addBias(scores, bias[head*distances:][:distances], length-1-first)
	})
}

// lowerCachedAttention reads each row's entries wherever its ancestors left them. The hypotheses of a beam are neighbours,
// so all but the first find their common past in the cache.
func lowerCachedAttention[T kernel.Float](c *compiler, v *value, def op.CachedAttention) {
	rows, width, distances, stride := v.Lead(), v.Last(), v.in[2].Last(), v.in[3].Last()
	queries, own, bias := c.matrix(v.in[0], width), c.matrix(v.in[1], 2*width), c.flat(v.in[2])
	pool, parents, last, out := c.flat(v.in[3]), c.flat(v.in[4]), c.flat(v.in[5]), c.output(v)
	isNarrow := stride == width
	const usualLength = 16
	c.emitRows(out, rows, usualLength*v.Size(), func(f *frame, from, to int) {
		s, a := borrowScratch(), kernel.For[T]().StepAttention(def.Heads, width/def.Heads, isNarrow)
		defer s.release()
		defer a.Release()
		add := func(entry []T) { a.Add(entry, entry[stride-width:]) }
		entries := elements[T](f, pool.origin)
		for row := from; row < to; row++ {
			a.Reset()
			s.lineage = op.Lineage(s.lineage, elements[int](f, parents.origin), elements[int](f, last.origin)[row])
			for _, entry := range s.lineage {
				add(entries[entry*stride:])
			}
			entry := elements[T](f, own.origin)[row*own.stride:]
			if isNarrow {
				narrow := room[T](&s.sums, width)
				kernel.For[T]().Narrow(narrow, entry, entry[width:])
				entry = narrow
			}
			add(entry)
			query, found := elements[T](f, queries.origin)[row*queries.stride:][:width], elements[T](f, out.origin)[row*width:][:width]
			attendWithBias(a, dense(found, width), dense(query, width), def.Scale, elements[T](f, bias.origin), distances, len(s.lineage)+1)
		}
	}, byItem(queries, rows), byItem(own, rows), byItem(last, rows), whole(bias), whole(pool), whole(parents))
}
