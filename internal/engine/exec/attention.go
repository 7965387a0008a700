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
	hasNarrowValues                   bool
}

// emitHeads adds an instruction that calls compute for each head of each row of v, which is an attention or its gradient.
// compute may do more of the row's heads, up to so many, and returns how many it did.
func emitHeads[T kernel.Float](c *compiler, v *value, def op.Attention, compute func(h *head[T], o *attentionOperands, out []T, row, most int) int) {
	o := &attentionOperands{
		Attention: def, distances: v.in[op.AttentionBias].Last(), drawn: v.in[op.AttentionDraws].Last(), hasNarrowValues: readsNarrowValues(v),
		queries: c.matrixOperand(v.in[op.AttentionQueries], false),
		keys:    c.matrixOperand(v.in[op.AttentionKeys], false), values: c.matrixOperand(operandOf(v, op.AttentionValues), false),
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
	h.queries, h.keys, h.values = h.partOf(f, &o.queries, row), h.part(keys), h.part(values)
	h.bias = elements[T](f, o.bias.origin)[index*o.distances:][:o.distances]
	h.draws = elements[T](f, o.draws.origin)[row*o.drawn:][:o.drawn]
}

func (h *head[T]) partOf(f *frame, m *matrixView, row int) kernel.Matrix[T] {
	return h.part(matrixAt[T](f, m, row))
}

func lowerAttention[T kernel.Float](c *compiler, v *value, def op.Attention) {
	emitHeads(c, v, def, func(h *head[T], o *attentionOperands, out []T, _, most int) int {
		found := h.part(dense(out, o.queries.columns))
		if isPlainStep(def) {
			h.step(found, o, most)
			return most
		}
		h.attend(found)
		return 1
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

// dense views elements as rows that have no gaps.
func dense[T kernel.Float](data []T, columns int) kernel.Matrix[T] {
	return kernel.Matrix[T]{Data: slices.Clip(data), Rows: len(data) / columns, Cols: columns, Stride: columns}
}
