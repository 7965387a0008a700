package kernel

// dotRows is the number of products that the dots routine computes at once.
const dotRows = 4

// MulPacked sets c = init + a·b. An init without data is zero, and one of stride 0 is a row that is
// added to every row. init may be c itself. Only a may be transposed.
func MulPacked[T Float](c, init, a Matrix[T], b Packed[T], threads int) {
	For[T]().mulPacked(c, init, a, b, threads)
}

// Mul is [MulPacked] for a right operand that is used once, and may be transposed. It gives the same bits.
func Mul[T Float](c, init, a, b Matrix[T], threads int) { For[T]().mulMatrix(c, init, a, b, threads) }

// MulSmall sets c = a·b on this thread, without packing. Trailing zeros in a's rows leave the result
// as it is. It suits operands that fit in the cache.
func MulSmall[T Float](c, a, b Matrix[T]) { For[T]().mulMatrix(c, Matrix[T]{}, a, b, 1) }

type scratch[T Float] struct {
	tile tile[T]
	b    []T
}

type product[T Float] struct{}

func (s *Set[T]) mulPacked(c, init, a Matrix[T], b Packed[T], threads int) {
	mustFit(c, init, a, b.Rows, b.Cols)
	if c.Rows == 0 || c.Cols == 0 || a.Cols == 0 {
		assign(c, init)
		return
	}
	var t tile[T]
	s.sweep(&t, c, init, a, operand[T]{b.Data, panelWidth, panelWidth * b.Rows})
}

func (s *Set[T]) mulMatrix(c, init, a, b Matrix[T], threads int) {
	w := s.scratch.Get().(*scratch[T])
	s.mulPacked(c, init, a, s.pack(grown(&w.b, PackedLen[T](b.Rows, b.Cols)), b, threads), threads)
	s.scratch.Put(w)
}
