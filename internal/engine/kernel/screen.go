package kernel

import (
	"math"
	"slices"
	"sync"
)

// Screen finds the large logits of x·b + bias without computing them all. It estimates each in int8, bounds
// the estimate's error, and computes exactly only those that may be among the best or carry much probability.
//
// Column j of b is mean + scales·(r + e), where r is what int8 keeps and e what it loses. Likewise scales·x is q + d.
// The estimate is x·mean + q·r, and by Cauchy and Schwarz it is off by at most |q||e| + |d||r + e|.
type Screen struct {
	b            Matrix[float32] // transposed, so that each column is contiguous
	rough        PackedInt8
	mean, scales []float32
	// A column's |e| is at most its doubt times usualLoss, and its |r + e| at most its doubt times usualNorm.
	doubts               []float32
	usualLoss, usualNorm float32
	largestNorm          float32 // of the columns of b
}

// NewScreen keeps b, which is transposed and finite, and memory, which has a byte for each element and starts on a cache line.
// They must suit [Int8FitsInPlace].
func NewScreen(b Matrix[float32], memory []int8, threads int) *Screen {
	s := &Screen{b: b, doubts: make([]float32, b.Cols)}
	s.standardise()
	steps, losses, norms, sizes := make([]float32, b.Cols), make([]float32, b.Cols), make([]float32, b.Cols), make([]float32, b.Cols)
	Bands(threads, b.Cols, 1+packGrain/b.Rows, func(from, to int) {
		k, standard, rounded := active32, make([]float32, b.Rows), make([]float32, b.Rows)
		for j := from; j < to; j++ {
			k.sub(standard, s.column(j), s.mean)
			k.div(standard, standard, s.scales)
			sizes[j], norms[j] = norm(s.column(j)), norm(standard)
			var factor float32
			steps[j], factor = scaleFor(activeInt8().magnitude(standard))
			k.affine(rounded, standard, factor, wholeNumbers)
			for i, values := 0, memory[j*b.Rows:][:len(rounded)]; i < len(values); i++ {
				values[i] = int8(math.Float32bits(rounded[i]))
			}
			losses[j] = roundingLoss(standard, rounded, steps[j])
		}
	})
	s.rough = PackInt8InPlace(memory, b.Rows, b.Cols, steps)
	s.usualLoss, s.usualNorm = max(active32.sum(losses)/float32(b.Cols), tinyMagnitude), max(active32.sum(norms)/float32(b.Cols), tinyMagnitude)
	for j := range s.doubts {
		s.doubts[j] = max(losses[j]/s.usualLoss, norms[j]/s.usualNorm)
	}
	s.largestNorm = active32.largest(sizes)
	return s
}

// wholeNumbers is so large that adding it rounds a small float32 to a whole number, which its last bits then hold.
const wholeNumbers = 3 << 22

// roundingLoss is the length of x less its whole steps. It overwrites rounded, which has their numbers plus wholeNumbers.
func roundingLoss(x, rounded []float32, step float32) float32 {
	active32.affine(rounded, rounded, 1, -wholeNumbers)
	active32.affine(rounded, rounded, step, 0)
	active32.sub(rounded, x, rounded)
	return norm(rounded)
}

func norm(x []float32) float32 { return float32(math.Sqrt(float64(active32.dot(x, x)))) }

func (s *Screen) column(j int) []float32 { return s.b.Data[j*s.b.Stride:][:s.b.Rows] }

// standardise takes each input's mean and spread from some of the columns. Any would do, but these tighten the bound:
// t5-small's by a factor of three.
func (s *Screen) standardise() {
	const samples = 2048
	k, every := active32, ceilDiv(s.b.Cols, samples)
	share, centred := 1/float32(ceilDiv(s.b.Cols, every)), make([]float32, s.b.Rows)
	s.mean, s.scales = make([]float32, s.b.Rows), make([]float32, s.b.Rows)
	for j := 0; j < s.b.Cols; j += every {
		k.add(s.mean, s.mean, s.column(j))
	}
	k.affine(s.mean, s.mean, share, 0)
	for j := 0; j < s.b.Cols; j += every {
		k.sub(centred, s.column(j), s.mean)
		k.mulAdd(s.scales, centred, centred, s.scales)
	}
	k.affine(s.scales, s.scales, share, 0)
	k.sqrt(s.scales, s.scales)
	k.max(s.scales, s.scales, []float32{max(k.largest(s.scales)/1024, tinyMagnitude)})
}

// screenScratch is the memory that one thread needs.
type screenScratch struct {
	scaled, rounded, upper, columns, exact []float32
	ids                                    []int
	list                                   []*float32
}

var screenScratches = sync.Pool{New: func() any { return new(screenScratch) }}

// Exact sets c = init + x·b, with the bits of [Mul].
func (s *Screen) Exact(c, init, x Matrix[float32], run Run) { MulIn(c, init, x, s.b, run) }

// Estimate starts the logits of each row of x, for [Screen.Refine] to finish. bias may be nil.
func (s *Screen) Estimate(logits, x Matrix[float32], bias []float32, run Run) {
	w := screenScratches.Get().(*screenScratch)
	defer screenScratches.Put(w)
	scaled := Matrix[float32]{Data: Grown(&w.scaled, x.Rows*x.Cols), Rows: x.Rows, Cols: x.Cols, Stride: x.Cols}
	for i := range x.Rows {
		active32.Mul(scaled.Data[i*x.Cols:][:x.Cols], x.Data[i*x.Stride:], s.scales)
	}
	MulInt8(logits, Matrix[float32]{Data: bias, Rows: x.Rows, Cols: s.b.Cols}, scaled, s.rough, run)
}

const (
	// largestRisk is the product of a probability and the bound on its logarithm's error from which a logit is computed in float32.
	// The errors of the others mostly cancel in their sum, and are about a thirtieth of their bounds.
	largestRisk = 3e-5
	// Computing more than one logit in so many, a few at a time, takes longer than all in one product.
	sparsest = 12
)

// Refine finishes the logits of one row x. At least the best so many get the bits of [Screen.Exact], as do all that then lie
// above ceiling. No other is above it, whether estimated or exact. If ok is false, the row needs Exact.
func (s *Screen) Refine(logits, x, bias []float32, best int) (ceiling float32, ok bool) {
	k, w := active32, screenScratches.Get().(*screenScratch)
	defer screenScratches.Put(w)
	k.affine(logits, logits, 1, k.Dot(x, s.mean))
	bound, logTotal := s.usualBound(w, x), k.logSumExp(logits)
	if sum := float64(bound + logTotal); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return 0, false
	}
	upper := Grown(&w.upper, len(logits))
	k.affine(upper, s.doubts, bound, 0)
	k.add(upper, upper, logits)

	w.ids = slices.Grow(w.ids[:0], best)[:best]
	w.ids = w.ids[:k.topK(w.ids, logits)]
	s.compute(w, logits, x, bias)
	ceiling = float32(math.Inf(1))
	for _, id := range w.ids {
		ceiling, upper[id] = min(ceiling, logits[id]), float32(math.Inf(-1))
	}
	// float32's own rounding, in a sum of so many terms, may move an estimate and an exact logit too.
	slack := float32(len(x)) / (1 << 23) * (2*norm(x)*s.largestNorm + max(ceiling, -ceiling))
	doubtful := min(ceiling-slack, logTotal+bound+float32(math.Log(largestRisk/float64(bound))))
	w.ids = w.ids[:0]
	for id := 0; ; id++ {
		if id += k.firstAbove(upper[id:], doubtful); id == len(upper) {
			break
		}
		if w.ids = append(w.ids, id); len(w.ids) > len(upper)/sparsest {
			return 0, false
		}
	}
	s.approach(w, logits, x, bias)
	w.ids = slices.DeleteFunc(w.ids, func(id int) bool { return logits[id] < ceiling-slack })
	s.compute(w, logits, x, bias)
	return ceiling, true
}

// usualBound is the most by which a row's estimate can be off, for a column whose doubt is 1.
func (s *Screen) usualBound(w *screenScratch, x []float32) float32 {
	scaled, rounded := Grown(&w.scaled, len(x)), Grown(&w.rounded, len(x))
	active32.Mul(scaled, x, s.scales)
	r := activeInt8()
	top, ratio := r.magnitude(scaled), 1
	step, factor := scaleFor(top)
	if factor > 0 {
		ratio, _ = r.finestRatio(scaled, top)
	}
	active32.affine(rounded, scaled, factor*float32(ratio), wholeNumbers)
	loss := roundingLoss(scaled, rounded, step/float32(ratio))
	const margin = 1.01 // for the rounding of the bound itself
	return margin * ((norm(scaled)+loss)*s.usualLoss + loss*s.usualNorm)
}

// approach makes the logits of w.ids exact but for the order of their sums. It reads each column where it lies, and fetches the next meanwhile.
func (s *Screen) approach(w *screenScratch, logits, x, bias []float32) {
	if len(w.ids) == 0 {
		return
	}
	w.list = w.list[:0]
	for _, id := range w.ids {
		w.list = append(w.list, &s.column(id)[0])
	}
	w.list = inGroups(w.list)
	w.list = withAhead(w.list, w.list)
	sums := Grown(&w.exact, len(w.list))
	active32.dots(sums, x, w.list, 1, len(x))
	clear(w.list[:len(w.list)+dotRows]) // the pool must not keep a model's memory
	for i, id := range w.ids {
		if logits[id] = sums[i]; bias != nil {
			logits[id] += bias[id]
		}
	}
}

// compute makes the logits of w.ids exact.
func (s *Screen) compute(w *screenScratch, logits, x, bias []float32) {
	for ids := range slices.Chunk(w.ids, stripWidth) {
		columns, exact := Grown(&w.columns, len(ids)*len(x)), Grown(&w.exact, len(ids))
		clear(exact)
		for i, id := range ids {
			if copy(columns[i*len(x):], s.column(id)); bias != nil {
				exact[i] = bias[id]
			}
		}
		c := Matrix[float32]{Data: exact, Rows: 1, Cols: len(ids), Stride: len(ids)}
		Mul(c, c, Matrix[float32]{Data: x, Rows: 1, Cols: len(x), Stride: len(x)}, Matrix[float32]{columns, len(x), len(ids), len(x), true}, 1)
		for i, id := range ids {
			logits[id] = exact[i]
		}
	}
}

// HasFastInt8 reports whether int8 products of many rows are clearly faster than float32 ones, as a screen needs.
func HasFastInt8() bool {
	return !slices.Contains([]string{"go", "neon", "avx512"}, activeInt8().name)
}
