package kernel

// MulSmall sets c = a·b on this thread, reading b where it lies. It suits operands that fit in the cache.
// Unless b is transposed, it gives the same bits as [Mul].
func MulSmall[T Float](c, a, b Matrix[T]) { For[T]().mulSmall(c, Matrix[T]{}, a, b) }

// MulSmallOnto is [MulSmall] for c = init + a·b, with init as in [MulPacked].
func MulSmallOnto[T Float](c, init, a, b Matrix[T]) { For[T]().mulSmall(c, init, a, b) }

func (s *Set[T]) mulSmall(c, init, a, b Matrix[T]) {
	mustFit(&c, &init, &a, b.Rows, b.Cols)
	b.mustCover(b.Rows, b.Cols)
	if c.Rows == 0 || c.Cols == 0 || a.Cols == 0 {
		assign(c, init)
		return
	}
	w := s.borrow()
	if a.Transposed {
		a = s.byRows(&w.a, a)
	}
	switch {
	case b.Transposed && init.Data == nil:
		s.mulDots(w, &c, &a, &b)
	case b.Transposed:
		dots := Matrix[T]{Data: Grown(&w.b, c.Rows*c.Cols), Rows: c.Rows, Cols: c.Cols, Stride: c.Cols}
		s.mulDots(w, &dots, &a, &b)
		for i := range c.Rows {
			s.Add(c.Data[i*c.Stride:][:c.Cols], init.Data[i*init.Stride:][:c.Cols], dots.Data[i*c.Cols:][:c.Cols])
		}
	default:
		w.sweepRows(s.tiles, &c, &init, &a, &operand[T]{b.Data, b.Rows, b.Stride, panelWidth}, c.Cols/panelWidth)
		if rest := c.Cols % panelWidth; rest > 0 {
			edge, start := c.block(0, c.Cols-rest, c.Rows, rest), init.block(0, c.Cols-rest, c.Rows, rest)
			last := s.packBlock(&w.b, b.block(0, c.Cols-rest, b.Rows, rest))
			w.sweep(s.tiling(), &edge, &start, &a, &last)
		}
	}
	w.release(s)
}

// AddVectorProduct adds to sums the product of x with the matrix whose rows lie stride apart in b. It has the bits of [Mul].
func AddVectorProduct[T Float](sums, x, b []T, stride int) {
	if len(x) == 0 {
		return
	}
	s, c := For[T](), Matrix[T]{Data: sums, Rows: 1, Cols: len(sums)}
	if len(sums)%panelWidth != 0 || len(sums) > len(s.tiles[0])*panelWidth || len(sums) == 0 {
		s.mulSmall(c, c, Matrix[T]{Data: x, Rows: 1, Cols: len(x)}, Matrix[T]{Data: b, Rows: len(x), Cols: len(sums), Stride: stride})
		return
	}
	w := s.borrow() // one tile is so little work that sharing it out would show
	w.tile = tile[T]{a: x, b: b[:(len(x)-1)*stride+len(sums)], c: sums, init: sums, ahead: b, count: 1, depth: len(x), bStep: stride, bPanel: panelWidth}
	s.tiles[0][len(sums)/panelWidth-1](&w.tile)
	w.release(s)
}

// mulDots computes each element as the product of two contiguous vectors.
func (s *Set[T]) mulDots(w *scratch[T], c, a, b *Matrix[T]) {
	w.rows = w.rows[:0]
	for j := range c.Cols {
		w.rows = append(w.rows, &b.Data[j*b.Stride])
	}
	w.rows = withAhead(inGroups(w.rows), w.rows[c.Cols-1:])
	line := Grown(&w.edge, len(w.rows))
	for i := range c.Rows {
		s.dots(line, a.Data[i*a.Stride:][:a.Cols], w.rows, 1, a.Cols)
		copy(c.Data[i*c.Stride:][:c.Cols], line)
	}
	clear(w.rows[:len(w.rows)+dotRows])
}
