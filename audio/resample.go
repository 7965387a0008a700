package audio

import (
	"math"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
)

const (
	lowestRate, highestRate = 4000, 768000

	// The filter is a sinc under a Kaiser window. These give it a transition from 92% to 100% of the lower rate's band.
	filterLength = 128 // in samples at the lower rate
	filterCutoff = 0.96
	kaiserBeta   = 8

	largestTable = 1 << 17 // in coefficients; every usual rate needs fewer
)

// resampler is a polyphase filter from some rate to Rate. Output k is the input's value at time k/Rate.
type resampler struct {
	rate     int
	up, down int // Rate/rate in lowest terms
	// Row p of the table is the filter for an output that lies p/phases of a sample after an input.
	// If up rows would be too many, an output is interpolated between two rows.
	table        []float32 // [phases+1, taps]
	phases, taps int

	pending []float32 // the inputs from the next output's first tap on
	phase   int       // the next output lies phase/up of a sample after pending[taps/2-1]
}

func newResampler(rate int) *resampler {
	r := &resampler{rate: rate}
	if rate == Rate {
		return r
	}
	divisor := Rate
	for rest := rate; rest != 0; {
		divisor, rest = rest, divisor%rest
	}
	r.up, r.down = Rate/divisor, rate/divisor
	stretch := max(1, float64(rate)/Rate)
	half := filterLength / 2 * stretch
	r.taps = (int(math.Ceil(2*half)) + 15) &^ 15 // whole vectors
	r.phases = min(r.up, largestTable/r.taps-1)
	r.table = make([]float32, (r.phases+1)*r.taps)
	scale := filterCutoff / stretch / besselI0(kaiserBeta)
	for i := range r.table {
		distance := float64(i%r.taps-(r.taps/2-1)) - float64(i/r.taps)/float64(r.phases)
		if x := distance / half; x*x < 1 {
			r.table[i] = float32(scale * sinc(distance*filterCutoff/stretch) * besselI0(kaiserBeta*math.Sqrt(1-x*x)))
		}
	}
	r.pending = make([]float32, r.taps/2-1) // silence before the start
	return r
}

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(math.Pi*x) / (math.Pi * x)
}

// besselI0 is the modified Bessel function of the first kind and order 0.
func besselI0(x float64) float64 {
	sum := 1.0
	for k, term := 1.0, 1.0; term > 1e-9*sum; k++ {
		term *= x * x / (4 * k * k)
		sum += term
	}
	return sum
}

// resample appends to out the outputs that some more inputs decide.
func (r *resampler) resample(out, in []float32) []float32 {
	if r.rate == Rate {
		return append(out, in...)
	}
	dot := kernel.For[float32]().Dot
	r.pending = append(r.pending, in...)
	rest := r.pending
	for len(rest) >= r.taps {
		row, beyond := r.phase*r.phases/r.up, r.phase*r.phases%r.up
		y := dot(rest[:r.taps], r.table[row*r.taps:][:r.taps])
		if beyond > 0 {
			y += (dot(rest[:r.taps], r.table[(row+1)*r.taps:][:r.taps]) - y) * float32(beyond) / float32(r.up)
		}
		out = append(out, y)
		r.phase += r.down
		rest, r.phase = rest[r.phase/r.up:], r.phase%r.up
	}
	r.pending = r.pending[:copy(r.pending, rest)]
	return out
}

// finish appends the last outputs, as if silence followed.
func (r *resampler) finish(out []float32) []float32 {
	return r.resample(out, make([]float32, r.taps/2))
}
