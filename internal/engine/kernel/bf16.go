package kernel

import (
	"math"
	"sync"
)

// Precision says what a product does to its operands. Its sums and its result keep their own type.
type Precision bool

const (
	// Exact multiplies the operands as they are.
	Exact Precision = false
	// BF16 first rounds float32 operands to bfloat16. Unless [OffersBF16], that is far slower than Exact.
	BF16 Precision = true
)

// gain says whether a set's products in bfloat16 beat those in float32.
type gain int

const (
	noGain       gain = iota
	expectedGain      // by the rates of its instructions
	measuredGain
)

// pairRoutines is what an instruction set supplies for products in bfloat16. Two neighbours along the
// depth share a word, the first in its lower half. Such an operand looks like a float32 one of half the
// depth, so it shares the code that packs and transposes those, and that drives the tiles.
type pairRoutines[T Float] struct {
	name string
	gain gain
	// pairAlong puts x[2i] and x[2i+1] in dst[i]. It fills out x with zeros, perhaps to a multiple of panelWidth.
	pairAlong func(dst, x []T, ahead int)
	// pairAcross puts x[i] and y[i] in dst[i]. Both routines fetch what lies so many elements ahead of what they read.
	pairAcross func(dst, x, y []T, ahead int)
	// A set has one of these, because the two round differently.
	tiles, matrixTiles tileTable[T]
}

var activeBF16 = sync.OnceValue(func() *Set[float32] {
	return inPairs(firstSound(nativePairRoutines(), goPairRoutines(), pairRoutinesAgree))
})

// HasBF16 reports whether the processor is known to be faster in [BF16] than in float32, so that BF16 can be a default.
func HasBF16() bool { return activeBF16().pairs.gain == measuredGain }

// OffersBF16 reports whether a caller who asks for [BF16] should get it: it is known or expected to be faster.
func OffersBF16() bool { return activeBF16().pairs.gain != noGain }

// inPairs returns a set whose Mul, Pack and MulPacked are in bfloat16.
func inPairs(r pairRoutines[float32]) *Set[float32] {
	s := newSet(active32.routines)
	s.pairs, s.bestHeight = &r, 0
	return s
}

func setFor[T Float](p Precision) *Set[T] {
	if p == BF16 {
		if s, ok := any(activeBF16()).(*Set[T]); ok {
			return s
		}
	}
	return For[T]()
}

func (s *Set[T]) tiling() tiling[T] {
	if s.pairs == nil {
		return tiling[T]{vector: s.tiles}
	}
	return tiling[T]{s.pairs.tiles, s.pairs.matrixTiles}
}

// words is the number of words that so many steps of a product's depth take.
func (s *Set[T]) words(depth int) int {
	if s.pairs == nil {
		return depth
	}
	return s.tiling().filledOut(ceilDiv(depth, 2))
}

// inWords returns a left operand as the tiles multiply it: m itself, or its pairs in buffer.
func (s *Set[T]) inWords(buffer *[]T, m Matrix[T]) Matrix[T] {
	if s.pairs == nil {
		return m
	}
	out := Matrix[T]{Rows: m.Rows, Cols: s.words(m.Cols), Transposed: m.Transposed}
	if !m.Transposed {
		ahead := linesAhead(m.Cols) * m.Stride
		out.Stride = spreadStride(out.Cols)
		out.Data = Grown(buffer, out.Rows*out.Stride)
		for i := range m.Rows {
			row := out.Data[i*out.Stride:]
			s.pairs.pairAlong(row, m.Data[i*m.Stride:][:m.Cols], ahead)
			clear(row[ceilDiv(m.Cols, 2):out.Cols])
		}
		return out
	}
	out.Stride = spreadStride(out.Rows)
	out.Data = Grown(buffer, out.Cols*out.Stride)
	clear(out.Data[m.Cols/2*out.Stride:])
	ahead := linesAhead(m.Rows) * m.Stride
	for k := range ceilDiv(m.Cols, 2) {
		dst, first := out.Data[k*out.Stride:][:m.Rows], m.Data[2*k*m.Stride:]
		if 2*k+1 < m.Cols {
			s.pairs.pairAcross(dst, first, first[m.Stride:], ahead)
		} else {
			s.pairs.pairAcross(dst, first, dst, 0)
		}
	}
	return out
}

// linesAhead is how many of a block's lines hold 8 KB or so. A line is too short for the processor to fetch the next by itself.
func linesAhead(length int) int { return 2 * ceilDiv(1024, max(length, 1)) }

// packPairs is packPanels in bfloat16. It goes through a buffer that stays in the cache.
func (s *Set[T]) packPairs(dst []T, b Matrix[T]) {
	w := s.borrow()
	for j := 0; j < b.Cols; j += partCols {
		words := s.inWords(&w.pairs, b.block(0, j, b.Rows, min(partCols, b.Cols-j)).T())
		s.packWords(dst[j*words.Cols:], words.T())
	}
	w.release(s)
}

func pairRoutinesAgree(candidate, twin pairRoutines[float32]) bool {
	const depth = 2*panelWidth + 5
	a := Matrix[float32]{Data: probe(1, probeRows*depth), Cols: depth, Stride: depth}
	b := Matrix[float32]{Data: probe(2, depth*stripWidth), Rows: depth, Stride: stripWidth}
	by := func(r pairRoutines[float32]) func(c, init Matrix[float32]) {
		s := inPairs(r)
		return func(c, init Matrix[float32]) {
			a.Rows, b.Cols = c.Rows, c.Cols
			s.mulMatrix(c, init, a, b, Run{Threads: 1})
		}
	}
	return productsAgree(by(candidate), by(twin))
}

func goPairRoutines() pairRoutines[float32] {
	return pairRoutines[float32]{name: "go", pairAlong: pairAlongGo, pairAcross: pairAcrossGo, tiles: tileTable[float32]{{pairTileGo}}}
}

// bfloat16 rounds to the nearest, and a tie to the even one.
func bfloat16(x float32) uint32 {
	bits := math.Float32bits(x)
	if math.IsNaN(float64(x)) {
		return bits>>16 | 0x40
	}
	return (bits + 0x7fff + bits>>16&1) >> 16
}

func pair(first, second float32) float32 {
	return math.Float32frombits(bfloat16(first) | bfloat16(second)<<16)
}

func unpair(word float32) (first, second float32) {
	bits := math.Float32bits(word)
	return math.Float32frombits(bits << 16), math.Float32frombits(bits &^ 0xffff)
}

func pairAlongGo(dst, x []float32, _ int) {
	for i := range len(x) / 2 {
		dst[i] = pair(x[2*i], x[2*i+1])
	}
	if len(x)%2 == 1 {
		dst[len(x)/2] = pair(x[len(x)-1], 0)
	}
}

func pairAcrossGo(dst, x, y []float32, _ int) {
	for i := range dst {
		dst[i] = pair(x[i], y[i])
	}
}

// pairTileGo computes tiles of one row by one panel.
func pairTileGo(t *tile[float32]) {
	for i := range t.count {
		var sums [panelWidth]float32
		if t.init != nil {
			sums = [panelWidth]float32(t.init[i*t.initRow:])
		}
		for k, word := range t.a[i*t.aRow:][:t.depth] {
			a0, a1 := unpair(word)
			for j, word := range t.b[k*t.bStep:][:panelWidth] {
				b0, b1 := unpair(word)
				sums[j] = sums[j] + a1*b1 + a0*b0
			}
		}
		copy(t.c[i*t.cRow:], sums[:])
	}
}
