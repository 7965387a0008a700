package exec

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
)

// attentionOperands says where those of an attention, or of its gradient, are.
type attentionOperands struct {
	op.Attention
	queries, keys, values, resultGrad matrixView
	bias, lengths, draws              view
	distances, drawn                  int
}

// emitHeads adds an instruction that calls compute for each head of each row of v, which is an attention or its gradient.
// compute may do more of the row's heads, up to so many, and returns how many it did.
func emitHeads[T kernel.Float](c *compiler, v *value, def op.Attention, compute func(h *head[T], o *attentionOperands, out []T, row, most int) int) {
	o := &attentionOperands{
		Attention: def, distances: v.in[op.AttentionBias].Last(), drawn: v.in[op.AttentionDraws].Last(),
		queries: c.matrixOperand(v.in[op.AttentionQueries], false),
		keys:    c.keysOperand(v), values: c.matrixOperand(v.in[op.AttentionValues], false),
		bias: c.flat(v.in[op.AttentionBias]), lengths: c.flat(v.in[op.AttentionLengths]), draws: c.flat(v.in[op.AttentionDraws]),
	}
	rows, size := v.Lead(), v.Size()/v.Lead()
	reads := []read{whole(o.bias)}
	if len(v.in) > op.AttentionResultGrad {
		o.resultGrad = c.matrixOperand(v.in[op.AttentionResultGrad], false)
		reads = append(reads, byItem(o.resultGrad.view, rows))
	}
	for _, operand := range []view{o.queries.view, o.keys.view, o.values.view, o.lengths, o.draws} {
		reads = append(reads, byItem(operand, rows))
	}
	out, cost := c.output(v), v.in[op.AttentionQueries].Size()*max(o.keys.rows, 1)
	hasRoughKeys := isFromInt8(v.in[op.AttentionKeys])
	heads := func(f *frame, from, to int) { // counted through all the rows
		h := &head[T]{Attention: def, scratch: borrowScratch(), frame: f, hasRoughKeys: hasRoughKeys}
		defer h.release()
		for n := from; n < to; {
			row := n / def.Heads
			h.locate(f, o, row, n%def.Heads)
			n += compute(h, o, elements[T](f, out.origin)[row*size:][:size], row, min(to, (row+1)*def.Heads)-n)
		}
	}
	if o.keys.rows < longRow {
		c.emitByHeads(out, rows, def.Heads, cost, heads, reads)
		return
	}
	// A batch has few such rows, which would not come out even among the threads.
	c.emit(&instruction{items: rows, serial: true, cost: cost, reads: reads, writes: []*buffer{out.buffer}, run: func(f *frame, _, rows int) {
		kernel.Bands(f.threads, rows*def.Heads, 1, func(from, to int) { heads(f, from, to) })
	}})
}

// readsKeysTransposed reports whether v is a step's attention whose keys are stored as [batch, width, positions], and read as they lie.
// A score is then no sum across a vector's lanes, which is much faster for long rows.
func readsKeysTransposed(v *value) bool {
	def, isAttention := v.def.(op.Attention)
	if !isAttention || !def.Step || !v.IsFloat() {
		return false
	}
	turn, isTransposed := v.in[op.AttentionKeys].def.(op.Transpose)
	return isTransposed && slices.Equal(turn.Order, []int{0, 2, 1})
}

func (c *compiler) keysOperand(v *value) matrixView {
	if readsKeysTransposed(v) {
		return c.matrixOperand(v.in[op.AttentionKeys].in[0], true)
	}
	return c.matrixOperand(v.in[op.AttentionKeys], false)
}

// emitByHeads is emitRows for a run that takes a range of heads, counted through all the rows.
func (c *compiler) emitByHeads(out view, rows, heads, cost int, run func(f *frame, from, to int), reads []read) {
	c.emitRows(out, rows, cost, func(f *frame, from, to int) {
		if rows == 1 && cost > sharedCost*heads { // one long sequence: the threads share its heads
			kernel.Bands(f.threads, heads, 1, func(from, to int) { run(f, from, to) })
		} else {
			run(f, from*heads, to*heads)
		}
	}, reads...)
}

// locate makes h a head of a row.
func (h *head[T]) locate(f *frame, o *attentionOperands, row, index int) {
	length := elements[int](f, o.lengths.origin)[row]
	o.CheckLength(length, o.keys.rows)
	h.index = index
	keys, values := someRows(matrixAt[T](f, &o.keys, row), 0, length), someRows(matrixAt[T](f, &o.values, row), 0, length)
	if h.Step && index == 0 && !keys.Transposed { // a step does so little arithmetic that its time is that of reading these
		kernel.Warm(keys)
		kernel.Warm(values)
	}
	h.queries, h.keys, h.values = h.partOf(f, &o.queries, row), h.part(keys), h.part(values)
	h.bias = elements[T](f, o.bias.origin)[index*o.distances:][:o.distances]
	h.draws = elements[T](f, o.draws.origin)[row*o.drawn:][:o.drawn]
}

func (h *head[T]) partOf(f *frame, m *matrixView, row int) kernel.Matrix[T] {
	return h.part(matrixAt[T](f, m, row))
}

func lowerAttention[T kernel.Float](c *compiler, v *value, def op.Attention) {
	emitHeads(c, v, def, func(h *head[T], o *attentionOperands, out []T, row, most int) int {
		found := dense(out, o.queries.columns)
		if !h.Step || !h.isLong() || len(h.bias) > 0 || h.Dropout > 0 || found.Rows > queryBlock {
			h.attend(h.part(found))
			return 1
		}
		whole := func(m *matrixView, rows int) kernel.Matrix[T] { return someRows(matrixAt[T](h.frame, m, row), 0, rows) }
		h.stepLong(found, whole(&o.queries, found.Rows), whole(&o.keys, h.keys.Rows), whole(&o.values, h.keys.Rows), h.index, most)
		return most
	})
}

func lowerAttentionGrad[T kernel.Float](c *compiler, v *value, def op.AttentionGrad) {
	starts := op.GradientStarts(v.in[op.AttentionQueries].Type, v.in[op.AttentionKeys].Type, v.in[op.AttentionBias].Type)
	emitHeads(c, v, op.Attention(def), func(h *head[T], o *attentionOperands, out []T, row, _ int) int {
		of := func(operand int) kernel.Matrix[T] {
			return h.part(dense(out[starts[operand]:starts[operand+1]], o.queries.columns))
		}
		ofBias := out[starts[op.AttentionBias]+h.index*o.distances:][:o.distances]
		h.differentiate(h.partOf(h.frame, &o.resultGrad, row), of(op.AttentionQueries), of(op.AttentionKeys), of(op.AttentionValues), ofBias)
		return 1
	})
}

// lowerCachedAttention reads each row's entries from wherever its ancestors left them, into memory that stays in the cache.
func lowerCachedAttention[T kernel.Float](c *compiler, v *value, def op.CachedAttention) {
	rows, width, distances := v.Lead(), v.Last(), v.in[2].Last()
	queries, own, bias := c.matrix(v.in[0], width), c.matrix(v.in[1], 2*width), c.flat(v.in[2])
	pool, parents, last, out := c.flat(v.in[3]), c.flat(v.in[4]), c.flat(v.in[5]), c.output(v)
	const usualLength = 16
	c.emitRows(out, rows, usualLength*v.Size(), func(f *frame, from, to int) {
		h := &head[T]{Attention: op.Attention(def), scratch: borrowScratch(), frame: f}
		defer h.release()
		h.lineage = h.lineage[:0] // the scratch may hold entries of another pool
		for row := from; row < to; row++ {
			entries := h.gather(elements[T](f, pool.origin), 2*width, elements[int](f, parents.origin), elements[int](f, last.origin)[row])
			copy(entries[len(h.lineage)*2*width:], elements[T](f, own.origin)[row*own.stride:])
			keys := kernel.Matrix[T]{Data: entries, Rows: len(h.lineage) + 1, Cols: width, Stride: 2 * width}
			values := keys
			values.Data = entries[width:]
			query, found := elements[T](f, queries.origin)[row*queries.stride:][:width], elements[T](f, out.origin)[row*width:][:width]
			for h.index = 0; h.index < def.Heads; h.index++ {
				h.queries, h.keys, h.values = h.part(dense(query, width)), h.part(keys), h.part(values)
				h.bias = elements[T](f, bias.origin)[h.index*distances:][:distances]
				h.attend(h.part(dense(found, width)))
			}
		}
	}, byItem(queries, rows), byItem(own, rows), byItem(last, rows), whole(bias), whole(pool), whole(parents))
}

// gather copies a row's entries from the pool, and leaves room for one more. The hypotheses of a beam
// share most of their ancestors, so it keeps those that it copied for the row before.
func (h *head[T]) gather(pool []T, width int, parents []int, last int) []T {
	held := h.lineage
	h.lineage, h.spareLineage = op.Lineage(h.spareLineage, parents, last), held
	entries := room[T](&h.entries, (len(h.lineage)+1)*width)
	for i, entry := range h.lineage {
		if isHeld := len(held) == len(h.lineage) && held[i] == entry; !isHeld {
			copy(entries[i*width:], pool[entry*width:][:width])
		}
	}
	return entries
}

// dense views elements as rows that have no gaps.
func dense[T kernel.Float](data []T, columns int) kernel.Matrix[T] {
	return kernel.Matrix[T]{Data: slices.Clip(data), Rows: len(data) / columns, Cols: columns, Stride: columns}
}
