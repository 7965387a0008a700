package exec

import (
	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
)

// This file has what attention does otherwise for a long row, such as a document or half a minute of sound.

// longRow is the number of keys from which a row is long. That follows from the row alone, and not from its batch.
const longRow = 256

func (h *head[T]) isLong() bool { return h.keys.Rows >= longRow && !h.Causal }

// longOperands are the keys and the values of a long row, packed once for all its blocks of queries.
type longOperands[T kernel.Float] struct {
	precision     kernel.Precision
	keysT, values kernel.Packed[T]
	keys, valuesT kernel.Packed[T] // for the gradient
}

// packLong leaves h.long empty unless the row is long. Its products are in bfloat16 if the run's are, or if its
// keys come from a product in int8, which has rounded them more.
func (h *head[T]) packLong(isForGradient bool) {
	if h.long = (longOperands[T]{}); !h.isLong() || h.Step {
		return
	}
	l := &h.long
	if l.precision = h.frame.precision; h.hasRoughKeys && kernel.HasBF16() {
		l.precision = kernel.BF16
	}
	pack := func(slot int, m kernel.Matrix[T]) kernel.Packed[T] {
		return kernel.Pack(l.precision, room[T](&h.panels[slot], kernel.PackedLen[T](m.Rows, m.Cols)), m, 1)
	}
	if l.keysT = pack(0, h.keys.T()); isForGradient {
		l.keys, l.valuesT = pack(1, h.keys), pack(2, h.values.T())
	} else {
		l.values = pack(1, h.values)
	}
}

// mulPacked sets c = a·b if b has been packed, and reports whether it has.
func mulPacked[T kernel.Float](c, a kernel.Matrix[T], b kernel.Packed[T]) bool {
	if b.Data != nil {
		kernel.MulPacked(c, kernel.Matrix[T]{}, a, b, kernel.Run{Threads: 1})
	}
	return b.Data != nil
}

// scaledQueries saves a long row a pass over its scores.
func (h *head[T]) scaledQueries(queries kernel.Matrix[T]) kernel.Matrix[T] {
	scaled := dense(room[T](&h.sums, queries.Rows*queries.Cols), queries.Cols)
	for i := range queries.Rows {
		kernel.For[T]().Affine(scaled.Data[i*scaled.Cols:][:scaled.Cols], queries.Data[i*queries.Stride:], T(h.Scale), 0)
	}
	return scaled
}

// isFromInt8 reports whether a value is a product with int8 weights, perhaps laid out anew.
func isFromInt8(v *value) bool {
	for ; len(v.in) > 0; v = v.in[0] {
		if is[product](v) {
			r, isStored := storedRegion(v.in[1])
			return isStored && r.Parameter.Quantized != nil
		}
	}
	return false
}

// keyBlock is how many keys all the heads of a step go through before they take the next.
const keyBlock = 32

// stepLong is attend for some neighbouring heads of a step, with the same bits. It is given the matrices of all heads. A step's
// time is that of reading the keys and the values, and one head's columns are too far apart for the processor to fetch them ahead.
func (h *head[T]) stepLong(out, queries, keys, values kernel.Matrix[T], first, count int) {
	h.frame.checkContext()
	k, size := kernel.For[T](), queries.Rows*keys.Rows
	scores := room[T](&h.weights, count*size)
	eachBlock := func(of kernel.Matrix[T], use func(weights, block kernel.Matrix[T], from int)) {
		for from := 0; from < of.Rows; from += keyBlock {
			block := someRows(of, from, min(keyBlock, of.Rows-from))
			for i := range count {
				h.index = first + i
				use(kernel.Matrix[T]{Data: scores[i*size+from:], Rows: queries.Rows, Cols: block.Rows, Stride: of.Rows}, h.part(block), from)
			}
		}
	}
	if keys.Transposed {
		for i := range count {
			h.index = first + i
			mulInStreams(dense(scores[i*size:][:size], keys.Rows), h.part(queries), h.part(keys).T())
		}
	} else {
		eachBlock(keys, func(weights, block kernel.Matrix[T], _ int) { kernel.MulSmall(weights, h.part(queries), block.T()) })
	}
	k.Affine(scores, scores, T(h.Scale), 0)
	(&lineRoutines[T, T]{k.Softmax, k.SoftmaxLines, keys.Rows, keys.Rows, keys.Rows}).run(scores, scores, 0, count*queries.Rows)
	eachBlock(values, func(weights, block kernel.Matrix[T], from int) {
		if found := h.part(out); from == 0 {
			kernel.MulSmall(found, weights, block)
		} else {
			kernel.MulSmallOnto(found, found, weights, block)
		}
	})
}

// mulInStreams is [kernel.MulSmall] that reads only so many of b's long rows side by side as the processor can fetch ahead.
func mulInStreams[T kernel.Float](c, a, b kernel.Matrix[T]) {
	const streams = 16
	var sums kernel.Matrix[T]
	for from := 0; from < b.Rows; from += streams {
		part := a
		part.Data, part.Cols = a.Data[from:], min(streams, b.Rows-from)
		kernel.MulSmallOnto(c, sums, part, someRows(b, from, part.Cols))
		sums = c
	}
}
