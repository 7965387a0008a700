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
