package kernel

// dotRows is the number of products that the dots routine computes at once.
const dotRows = 4

// MulSmall sets c = a·b on this thread, reading b where it lies. It suits operands that fit in the cache.
// Unless b is transposed, it gives the same bits as [Mul].
func MulSmall[T Float](c, a, b Matrix[T]) { For[T]().mulSmall(c, a, b) }

func (s *Set[T]) mulSmall(c, a, b Matrix[T]) {
	var zero Matrix[T]
	mustFit(c, zero, a, b.Rows, b.Cols)
	b.mustCover(b.Rows, b.Cols)
	if c.Rows == 0 || c.Cols == 0 || a.Cols == 0 {
		assign(c, zero)
		return
	}
	w := s.borrow()
	a = s.byRows(&w.a, a)
	if b.Transposed {
		s.mulDots(w, c, a, b)
	} else {
		whole := c.Cols - c.Cols%panelWidth
		w.sweepPanels(s.tiles, c.block(0, 0, c.Rows, whole), zero, a, operand[T]{b.Data, b.Rows, b.Stride, panelWidth})
		if rest := c.Cols - whole; rest > 0 {
			w.sweep(s.tiles, c.block(0, whole, c.Rows, rest), zero, a, s.packBlock(&w.b, b.block(0, whole, b.Rows, rest)))
		}
	}
	w.release(s)
}

// mulDots computes each element as the product of two contiguous vectors.
func (s *Set[T]) mulDots(w *scratch[T], c, a, b Matrix[T]) {
	if c.Cols < dotRows {
		same := grown(&w.edge, dotRows)
		for i := range c.Rows {
			for j := range c.Cols {
				s.dots(same, a.Data[i*a.Stride:][:a.Cols], b.Data[j*b.Stride:], 0)
				c.Data[i*c.Stride+j] = same[0]
			}
		}
		return
	}
	for next := 0; next < c.Cols; next += dotRows {
		j := min(next, c.Cols-dotRows) // The last group may overlap the one before.
		for i := range c.Rows {
			s.dots(c.Data[i*c.Stride+j:], a.Data[i*a.Stride:][:a.Cols], b.Data[j*b.Stride:], b.Stride)
		}
	}
}
