package exec

import (
	"math"
	"sync"
	"unsafe"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
)

// head computes one head of one sentence's attention. It works on a block of queries at a time, so
// its memory is linear in the number of keys, and it reads no key past the sentence's length.
type head[T kernel.Float] struct {
	op.Attention
	*scratch
	frame                 *frame
	index                 int
	queries, keys, values kernel.Matrix[T]
	bias, draws           []T
	hasRoughKeys          bool // they come from a product in int8
	long                  longOperands[T]
}

// queryBlock is how many queries share one pass over the keys.
const queryBlock = 48

// attend sets out = dropout(softmax(scale · queries·keysᵀ + bias)) · values.
func (h *head[T]) attend(out kernel.Matrix[T]) {
	if h.keys.Rows == 0 {
		clearRows(out)
		return
	}
	h.packLong(false)
	for from := 0; from < h.queries.Rows; from += queryBlock {
		weights := h.softmax(from)
		if h.Dropout > 0 {
			kernel.For[T]().Mul(weights.Data, weights.Data, h.keepMask(from, weights))
		}
		if found := someRows(out, from, weights.Rows); !mulPacked(found, weights, h.long.values) {
			kernel.MulSmall(found, weights, someRows(h.values, 0, weights.Cols))
		}
	}
}

// differentiate is given the gradient g of the result.
func (h *head[T]) differentiate(g, ofQueries, ofKeys, ofValues kernel.Matrix[T], ofBias []T) {
	k := kernel.For[T]()
	clear(ofBias)
	h.packLong(true)
	written := 0 // keys that have a gradient to add to
	add := func(sums, weights, rows kernel.Matrix[T]) {
		if sums = someRows(sums, 0, weights.Cols); written == 0 {
			kernel.MulSmall(sums, weights.T(), rows)
			return
		}
		clearRows(someRows(sums, written, weights.Cols-written))
		kernel.MulIn(sums, sums, weights.T(), rows, kernel.Run{Threads: 1, Precision: h.long.precision})
	}
	if h.keys.Rows == 0 {
		clearRows(ofQueries)
	}
	for from := 0; from < h.queries.Rows && h.keys.Rows > 0; from += queryBlock {
		weights := h.softmax(from)
		block, seen := someRows(g, from, weights.Rows), weights.Cols
		ofScores, dropped := dense(room[T](&h.gradients, len(weights.Data)), seen), weights
		if !mulPacked(ofScores, block, h.long.valuesT) {
			kernel.Mul(ofScores, kernel.Matrix[T]{}, block, someRows(h.values, 0, seen).T(), 1)
		}
		if h.Dropout > 0 {
			dropped.Data = h.keepMask(from, weights)
			k.Mul(ofScores.Data, ofScores.Data, dropped.Data)
			k.Mul(dropped.Data, dropped.Data, weights.Data)
		}
		add(ofValues, dropped, block)

		// The gradient of a softmax y is y·g - y·sum(y·g).
		k.Mul(ofScores.Data, ofScores.Data, weights.Data)
		sums, spread := room[T](&h.sums, weights.Rows), room[T](&h.mask, len(weights.Data))
		k.SumLines(sums, ofScores.Data, seen)
		k.Spread(spread, sums, seen)
		k.Mul(spread, spread, weights.Data)
		k.Sub(ofScores.Data, ofScores.Data, spread)
		for i := 0; i < weights.Rows && len(ofBias) > 0; i++ {
			before, within, after, first := byDistance(ofScores.Data[i*seen:][:seen], len(ofBias), h.Position(from+i, h.keys.Rows))
			k.Add(ofBias[first:][:len(within)], ofBias[first:][:len(within)], within)
			ofBias[0] += k.Sum(before)
			ofBias[len(ofBias)-1] += k.Sum(after)
		}
		k.Affine(ofScores.Data, ofScores.Data, T(h.Scale), 0)
		if own := someRows(ofQueries, from, weights.Rows); !mulPacked(own, ofScores, h.long.keys) {
			kernel.MulSmall(own, ofScores, someRows(h.keys, 0, seen))
		}
		add(ofKeys, ofScores, someRows(h.queries, from, weights.Rows))
		written = seen
	}
	clearRows(someRows(ofKeys, written, ofKeys.Rows-written))
	clearRows(someRows(ofValues, written, ofValues.Rows-written))
}

// softmax returns the weights of the block that starts at a query, for the keys that any of it sees.
func (h *head[T]) softmax(from int) kernel.Matrix[T] {
	h.frame.checkContext()
	k, rows := kernel.For[T](), min(queryBlock, h.queries.Rows-from)
	seen := h.Visible(from+rows-1, h.keys.Rows)
	scores := dense(room[T](&h.weights, rows*seen), seen)
	// Packing the keys does not pay for a step's few queries. The two ways round differently, so sizes must not choose.
	switch queries, keys := someRows(h.queries, from, rows), someRows(h.keys, 0, seen).T(); {
	case h.Step:
		kernel.MulSmall(scores, queries, keys)
	case h.isLong():
		mulPacked(scores, h.scaledQueries(queries), h.long.keysT)
	default:
		kernel.Mul(scores, kernel.Matrix[T]{}, queries, keys, 1)
	}
	if h.Step || !h.isLong() {
		k.Affine(scores.Data, scores.Data, T(h.Scale), 0)
	}
	for i := range rows {
		line := scores.Data[i*seen:][:seen]
		if len(h.bias) > 0 {
			addBias(line, h.bias, h.Position(from+i, h.keys.Rows))
		}
		for j := h.Visible(from+i, h.keys.Rows); j < seen; j++ {
			line[j] = T(math.Inf(-1))
		}
	}
	(&lineRoutines[T, T]{k.Softmax, k.SoftmaxLines, seen, seen, seen}).run(scores.Data, scores.Data, 0, rows)
	return scores
}

// addBias adds one head's bias to the scores of a query, which lies at a position from the first of their keys.
func addBias[T kernel.Float](scores, bias []T, position int) {
	k := kernel.For[T]()
	before, within, after, first := byDistance(scores, len(bias), position)
	k.Add(before, before, bias[:1])
	k.Add(within, within, bias[first:][:len(within)])
	k.Add(after, after, bias[len(bias)-1:])
}

// byDistance cuts a query's line where a bias of so many distances ends. first is the bias of the first key within its reach.
func byDistance[T kernel.Float](line []T, distances, position int) (before, within, after []T, first int) {
	start := position - distances/2
	from, to := min(max(start, 0), len(line)), min(start+distances, len(line))
	return line[:from], line[from:to], line[to:], max(from-start, 0)
}

// keepMask is the dropout of a block's weights.
func (h *head[T]) keepMask(from int, weights kernel.Matrix[T]) []T {
	mask := room[T](&h.mask, len(weights.Data))
	for i := range weights.Rows {
		kernel.For[T]().KeepMask(mask[i*weights.Cols:][:weights.Cols], op.DropoutKey(h.draws, h.index, from+i), h.Dropout)
	}
	return mask
}

// part returns this head's columns of a matrix.
func (h *head[T]) part(m kernel.Matrix[T]) kernel.Matrix[T] {
	if m.Cols /= h.Heads; m.Rows > 0 {
		m.Data = m.Data[h.index*m.Cols:]
	}
	return m
}

func someRows[T kernel.Float](m kernel.Matrix[T], from, count int) kernel.Matrix[T] {
	if m.Rows = count; count > 0 {
		m.Data = m.Data[from*m.Stride:]
	}
	return m
}

func clearRows[T kernel.Float](m kernel.Matrix[T]) {
	for i := range m.Rows {
		clear(m.Data[i*m.Stride:][:m.Cols])
	}
}

// scratch is the working memory of a head.
type scratch struct {
	weights, gradients, mask, sums []byte
	panels                         [3][]byte
	lineage                        []int
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func borrowScratch() *scratch { return scratches.Get().(*scratch) }

func (s *scratch) release() { scratches.Put(s) }

// room returns n elements of *memory, which it replaces first if that is too short.
func room[T kernel.Float](memory *[]byte, n int) []T {
	return cast[T](kernel.Grown(memory, n*int(unsafe.Sizeof(T(0)))))
}
