package main

// mmla is neon with an instruction that multiplies squares: a register has two rows of a, or two columns
// of b, at two steps of depth, and the result is their four sums. That gives the bits of two dot products,
// which therefore serve low tiles and the last steps.
type mmla struct {
	neon
	square encoding
}

// newI8MM has I8MM and the dot product.
func newI8MM() mmla { return mmla{newNEON("i8mm", true), encoding{"smmla.4s", 0x4e80a400}} }

// bfmmla has arm64's BF16.
type bfmmla struct{ mmla }

func newBFMMLA() bfmmla {
	return bfmmla{mmla{newNEON("bfmmla", false), encoding{"bfmmla.4s", 0x6e40ec00}}}
}

var (
	bfdot     = encoding{"bfdot.4s by lane 0", 0x4f40f000}
	bfcvtn    = encoding{"bfcvtn.4h", 0x0ea16800}
	zipHalves = encoding{"zip1.8h", 0x4e403800}
)

func (m bfmmla) accumulateFactor(sum, factor, b vector) { m.encode(bfdot, sum, updates, b, factor) }

func (m bfmmla) storeRounded(v vector, to address) {
	m.emit("FMOVD F%d, %s", reads, m.encoded(bfcvtn, v), to)
}

func (m bfmmla) pairing() func(x, y vector) vector {
	return func(x, y vector) vector { return m.encoded(zipHalves, m.encoded(bfcvtn, x), m.encoded(bfcvtn, y)) }
}

func (m mmla) accumulateSquare(sum, rows, columns vector) {
	m.encode(m.square, sum, updates, rows, columns)
}
