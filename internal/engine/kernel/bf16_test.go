package kernel

import (
	"math"
	"slices"
	"testing"
)

func eachPairSet(t *testing.T, test func(t *testing.T, s *Set[float32])) {
	for _, r := range append(nativePairRoutines(), goPairRoutines(), modelPairRoutines()) {
		t.Run(r.name, func(t *testing.T) { test(t, inPairs(r)) })
	}
}

func inBF16(m Matrix[float32]) Matrix[float32] {
	m.Data = slices.Clone(m.Data)
	for i, x := range m.Data {
		m.Data[i], _ = unpair(pair(x, 0))
	}
	return m
}

func TestBF16RoundsToTheNearestEven(t *testing.T) {
	eachPairSet(t, func(t *testing.T, s *Set[float32]) {
		const step = 1.0 / 128
		x := []float32{1, 1 + step/2, 1 + 3*step/2, -1 - 0.6*step, math.MaxFloat32, -inf, math.Float32frombits(0x7f800001)}
		want := []float32{1, 1, 1 + 2*step, -1 - step, inf, -inf, nan, 0}
		along, across := make([]float32, panelWidth), make([]float32, len(x))
		s.pairs.pairAlong(along, x, 1<<20)
		s.pairs.pairAcross(across, make([]float32, len(x)), x, 1<<20)
		for i, w := range want {
			got, second := unpair(along[i/2])
			if i%2 == 1 {
				got = second
			}
			if !within(got, w, 0, 0) {
				t.Errorf("along a row, element %d is %v, want %v", i, got, w)
			}
		}
		for i, word := range across {
			if first, second := unpair(word); first != 0 || !within(second, want[i], 0, 0) {
				t.Errorf("across rows, element %d is %v and %v, want 0 and %v", i, first, second, want[i])
			}
		}
	})
}

func TestBF16ProductsAreThoseOfRoundedOperands(t *testing.T) {
	eachPairSet(t, func(t *testing.T, s *Set[float32]) {
		rng := seeded()
		for _, shape := range shapes(rng) {
			rows, depth, cols := shape[0], shape[1], shape[2]
			for layout := range 4 {
				a, b := randomMatrix[float32](t, rng, rows, depth, layout&1 != 0), randomMatrix[float32](t, rng, depth, cols, layout&2 != 0)
				c := randomMatrix[float32](t, rng, rows, cols, false)
				init, before := randomInit(t, rng, c)
				s.mulPacked(c, init, a, s.pack(guarded[float32](t, rng, PackedLen[float32](s.words(depth), cols)), b, 0), Run{Threads: layout % 3})
				checkProduct(t, c, before, inBF16(a), inBF16(b), 1e-6)

				other := randomMatrix[float32](t, rng, rows, cols, false)
				s.mulMatrix(other, before, a, b, Run{Threads: 2 - layout%3})
				mustMatch(t, "Mul against MulPacked", other, c)
			}
		}
	})
}

func TestBF16IsSelectedWhereItIsSound(t *testing.T) {
	want := append(nativePairRoutines(), goPairRoutines())[0]
	if got := activeBF16().pairs.name; got != want.name || HasBF16() != (want.gain == measuredGain) || OffersBF16() != (want.gain != noGain) {
		t.Errorf("%s is active, HasBF16 is %v and OffersBF16 %v, want %s with the gain %d", got, HasBF16(), OffersBF16(), want.name, want.gain)
	}
	uneven := goPairRoutines()
	uneven.tiles[0][0] = func(t *tile[float32]) {
		if pairTileGo(t); t.count == 1 {
			t.c[0] = math.Nextafter32(t.c[0], inf)
		}
	}
	if pairRoutinesAgree(uneven, goPairRoutines()) {
		t.Error("the comparison at start-up passes tiles that give a single row other bits")
	}
	swapped := goPairRoutines()
	swapped.pairAcross = func(dst, x, y []float32, _ int) { pairAcrossGo(dst, y, x, 0) }
	if pairRoutinesAgree(swapped, goPairRoutines()) {
		t.Error("the comparison at start-up passes routines that swap the halves of a pair")
	}
}

func TestBF16RowHasItsBitsInAnyBatch(t *testing.T) {
	eachPairSet(t, func(t *testing.T, s *Set[float32]) {
		const rows, depth, cols = 2*bandRows + 5, bandDepth + 75, 3*panelWidth + 2
		rng := seeded()
		a, whole := randomMatrix[float32](t, rng, rows, depth, false), blank[float32](rows, cols)
		b := s.pack(Aligned[float32](PackedLen[float32](depth, cols)), randomMatrix[float32](t, rng, depth, cols, false), 1)
		s.mulPacked(whole, Matrix[float32]{}, a, b, Run{})
		for _, some := range []int{1, registerRows, registerRows + 1} {
			part := blank[float32](some, cols)
			s.mulPacked(part, Matrix[float32]{}, a.block(rows-some, 0, some, depth), b, Run{Threads: 1})
			mustMatch(t, "the last rows alone", part, whole.block(rows-some, 0, some, cols))
		}
	})
}
