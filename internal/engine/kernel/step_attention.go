package kernel

// keyBlock is how many positions are scored and then mixed. They stay in the second cache for all the queries.
const keyBlock = 64

// StepAttention is the attention of a decoder's step: a few queries, which all see the same keys. Its time is that of
// reading the keys and values. So it reads them once, where they lie, and whole rows at a time, which the processor can fetch ahead.
// The result for one head of one query does not depend on the other heads or queries.
type StepAttention[T Float] struct {
	set          *Set[T]
	heads, width int
	mix          func(x, weights []T, rows []*T, parts, width int)

	keys, values, list []*T
	scores, memory     []T
}

// StepAttention returns one that has no keys, for so many heads of a width. If isNarrow, the values are elements
// from [Set.Narrow]. Call Release afterwards.
func (s *Set[T]) StepAttention(heads, width int, isNarrow bool) *StepAttention[T] {
	a, _ := s.attentions.Get().(*StepAttention[T])
	if a == nil {
		a = &StepAttention[T]{set: s}
	}
	if a.heads, a.width, a.mix = heads, width, s.mix; isNarrow {
		a.mix = s.mixNarrow
	}
	return a
}

// Release gives back the working memory.
func (a *StepAttention[T]) Release() {
	a.Reset()
	clear(a.list[:cap(a.list)])
	a.set.attentions.Put(a)
}

// Reset forgets the positions.
func (a *StepAttention[T]) Reset() {
	clear(a.keys)
	clear(a.values)
	a.keys, a.values = a.keys[:0], a.values[:0]
}

// Add adds a position, whose key and value start these slices.
func (a *StepAttention[T]) Add(key, value []T) {
	size := a.heads * a.width
	a.keys, a.values = append(a.keys, &key[:size][0]), append(a.values, &value[:size][0])
}

// Attend sets each head of each row of out to softmax(scale · query·keysᵀ + bias) · values, or to zeros if there is no key.
// addBias, if set, is given a head's scores for the positions from first on.
func (a *StepAttention[T]) Attend(out, queries Matrix[T], scale T, addBias func(scores []T, head, first int)) {
	s, lines, size := a.set, queries.Rows*a.heads, a.heads*a.width
	queries.mustCover(queries.Rows, size)
	out.mustCover(queries.Rows, size)
	// The softmax is online (Milakov and Gimelshein, 2018): sums and totals are relative to the top score so far.
	memory := Grown(&a.memory, lines*(a.width+4))
	sums, totals, tops := memory[:lines*a.width], memory[lines*a.width:][:lines], memory[lines*(a.width+1):][:lines]
	newTops, factors := memory[lines*(a.width+2):][:lines], memory[lines*(a.width+3):]
	clear(memory[:lines*(a.width+1)])
	s.spread(tops, s.lowest[:], lines)

	for first := 0; first < len(a.keys); first += keyBlock {
		end := min(first+keyBlock, len(a.keys))
		keys := a.listOf(a.keys[first:end], a.values[first:])
		n := len(keys)
		room := Grown(&a.scores, 2*lines*n)
		scores, spread := room[:lines*n], room[lines*n:]
		for i := range queries.Rows {
			s.dots(scores[i*a.heads*n:], queries.Data[i*queries.Stride:], keys, a.heads, a.width)
		}
		s.affine(scores, scores, scale, 0)
		for line := range lines {
			if addBias != nil {
				addBias(scores[line*n:][:end-first], line%a.heads, first)
			}
			for j := end - first; j < n; j++ {
				scores[line*n+j] = s.lowest[0] + s.lowest[0] // -Inf
			}
		}

		s.largestLines(newTops, scores, n)
		s.max(newTops, newTops, tops)
		if first > 0 {
			s.sub(factors, tops, newTops)
			s.exp(factors, factors)
			s.mul(totals, totals, factors)
			s.scaleLines(sums, sums, factors, lines, a.width, a.width, a.width, 1)
		}
		tops, newTops = newTops, tops
		s.spread(spread, tops, n)
		s.sub(scores, scores, spread)
		s.exp(scores, scores)
		s.sumLines(factors, scores, n)
		s.add(totals, totals, factors)

		values := a.listOf(a.values[first:end], a.keys[min(end, len(a.keys)-1):])
		for i := range queries.Rows {
			a.mix(sums[i*size:], scores[i*a.heads*n:], values, a.heads, a.width)
		}
	}
	s.max(totals, totals, s.one[:]) // only a line of -Inf, or of nothing, has a smaller total: zero
	s.div(factors, s.one[:], totals)
	for i := range queries.Rows {
		s.scaleLines(out.Data[i*out.Stride:], sums[i*size:], factors[i*a.heads:], a.heads, a.width, a.width, a.width, 1)
	}
}

// listOf returns rows as the routines take them, until its next call.
func (a *StepAttention[T]) listOf(rows, next []*T) []*T {
	a.list = withAhead(inGroups(append(a.list[:0], rows...)), next)
	return a.list
}
