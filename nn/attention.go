package nn

import (
	"cmp"
	"math"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Attention is multi-head scaled dot-product attention, without the projections. Each head takes its
// own equal run of the last axis of the queries, the keys and the values:
//
//	result = dropout(softmax(Scale · queries·keysᵀ + Bias)) · values
//
// It is one op, which keeps no weights for the gradient, so its memory is linear in the length.
// That gradient cannot be differentiated again.
type Attention struct {
	// Heads must divide the width. Zero means 1.
	Heads int
	// Scale multiplies the scores. Zero means 1 / sqrt(a head's width).
	Scale float64
	// Causal hides from query i the keys after position i.
	Causal bool
	// Bias [Heads, 2·reach+1], if set, is added to the scores by distance. Its column reach+d is for a key
	// that lies d positions after the query, and its first and last columns are also for all keys beyond them.
	Bias *gorgonia.Node
	// Dropout is the rate at which training drops weights. Padding does not change which.
	Dropout float64
}

// Apply attends from queries [batch, queries, width] to keys and values [batch, positions, width], and returns as
// much as the queries. lengths are integers [batch], or nil if all rows are full. Keys and values past a
// length are not read, and a row of length 0 gets zeros.
//
// For one step of a decoder, the queries may be [rows, width], with the same number of neighbouring
// rows for each of the batch's. They count as being at the position of the last key.
func (a Attention) Apply(s *Scope, queries, keys, values, lengths *gorgonia.Node) *gorgonia.Node {
	def, batch, shape := a.def(s, queries), Dim(keys, 0), dims(queries)
	if def.Step = len(shape) == 2; def.Step {
		if batch == 0 || shape[0]%batch != 0 {
			Failf("%d queries cannot be shared out among %d rows of keys", shape[0], batch)
		}
		queries = Reshape(queries, batch, shape[0]/batch, shape[1])
	}
	if lengths == nil {
		lengths = s.Fill(tensor.Int, float64(Dim(keys, 1)), batch)
	}
	draws := s.Fill(queries.Dtype(), 0, batch, 0)
	if def.Dropout > 0 {
		draws = Cast(s.Uniform(batch, 2), queries.Dtype()) // 48 bits
	}
	return Reshape(op.Apply(def, queries, keys, values, a.bias(s, queries), asInts(lengths), draws), shape...)
}

// Step is causal self-attention for one more token of each row, whose query, key and value are [rows, width].
// It attends to that token and to those in a cache from [NewCache], and returns the cache with the token added.
func (a Attention) Step(s *Scope, query, key, value *gorgonia.Node, cache Tree) (*gorgonia.Node, Tree) {
	past, rows, width := cache.Leaf(), Dim(query, 0), Dim(query, -1)
	fits := func(n *gorgonia.Node) bool { return op.TypeOf(n).Equal(op.TypeOf(query).Shaped(rows, width)) }
	if cache.kind != KindCache || !fits(query) || !fits(key) || !fits(value) || !rowType(past).Equal(op.TypeOf(query).Shaped(rows, 2*width)) {
		Failf("a step of attention needs a query, a key and a value [rows, width] and a cache for them, not %v, %v, %v and a %v leaf of %v",
			op.TypeOf(query), op.TypeOf(key), op.TypeOf(value), cache, op.TypeOf(past))
	}
	entry := Concat(-1, key, value)
	all := Concat(0, past, ExpandDims(entry, 0))
	next := LeafOf(KindCache, all)
	var lengths *gorgonia.Node
	switch where := op.CacheOperands(past); len(where) {
	case 3: // in a search
		def := a.def(s, query)
		def.Step = true
		return op.Apply(op.CachedAttention(def), append([]*gorgonia.Node{query, entry, a.bias(s, query)}, where...)...), next
	case 2: // in a loop
		all, lengths = withEntry(where[0], where[1], entry), Broadcast(Shift(where[1], 1), rows)
	}
	halves := Split(SwapLeading(all), -1, 2)
	return a.Apply(s, query, halves[0], halves[1], lengths), next
}

func (a Attention) def(s *Scope, queries *gorgonia.Node) op.Attention {
	checkRate(a.Dropout)
	def := op.Attention{Heads: cmp.Or(a.Heads, 1), Causal: a.Causal}
	def.Scale = cmp.Or(a.Scale, math.Sqrt(float64(def.Heads)/float64(Dim(queries, -1))))
	if s.Training() {
		def.Dropout = a.Dropout
	}
	return def
}

func (a Attention) bias(s *Scope, queries *gorgonia.Node) *gorgonia.Node {
	if a.Bias == nil {
		return s.Fill(queries.Dtype(), 0, max(a.Heads, 1), 0)
	}
	return a.Bias
}

// NewCache returns a state of [KindCache] with no entries, for keys and values [rows, width].
func NewCache(s *Scope, rows, width int) Tree { return LeafOf(KindCache, s.Zeros(0, rows, 2*width)) }

// withEntry returns slots [capacity, rows, width] with an entry in the one at an index.
func withEntry(slots, index, entry *gorgonia.Node) *gorgonia.Node {
	return WhereRows(Equal(intRange(slots.Graph(), Dim(slots, 0)), index), Broadcast(entry, dims(slots)...), slots)
}

// withCacheSlots returns a loop in which each cache is an ordinary state, with a slot for each step.
// That copies it at each step, but has a gradient.
func (l Loop) withCacheSlots() Loop {
	step := l.Step
	l.State = Map(l.State, func(kind Kind, n *gorgonia.Node) *gorgonia.Node {
		if kind == KindCache {
			return Pad(n, 0, 0, l.Steps)
		}
		return n
	})
	l.Step = func(s *Scope, t *gorgonia.Node, input, state Tree) Next {
		given := Map(state, func(kind Kind, n *gorgonia.Node) *gorgonia.Node {
			if kind == KindCache {
				return op.Apply(op.Cached{Rows: Dim(n, 1), Width: Dim(n, 2)}, n, Shift(t, float64(Dim(n, 0)-l.Steps)))
			}
			return n
		})
		next := step(s, t, input, given)
		if sameStructure(&given, &next.State) { // or else the loop refuses it
			next.State = Zip(given, next.State, func(kind Kind, before, after *gorgonia.Node) *gorgonia.Node {
				if kind == KindCache {
					where := op.CacheOperands(before)
					return withEntry(where[0], where[1], op.Appended(before, after))
				}
				return after
			})
		}
		return next
	}
	return l
}
