package audio

import (
	"math"
	"slices"
	"testing"
)

var someRates = []int{lowestRate, 8000, 11025, 15999, 22050, 44100, 44101, 48000, 96000, 767999}

// resampledTone returns a tenth of a second of a sine of amplitude 1 after resampling, and that sine at Rate.
func resampledTone(r resampler, hertz float64) (got, want []float32) {
	tone := func(rate, n int) []float32 {
		x := make([]float32, n)
		for i := range x {
			x[i] = float32(math.Sin(2*math.Pi*hertz*float64(i)/float64(rate) + 1))
		}
		return x
	}
	r.pending = slices.Clone(r.pending)
	got = r.finish(r.resample(nil, tone(r.rate, r.rate/10)))
	return got, tone(Rate, len(got))
}

// Any gain, delay or image would count as noise.
func TestThePassBandIsUnchanged(t *testing.T) {
	for _, rate := range someRates {
		r := newResampler(rate)
		for _, share := range []float64{0, 0.02, 0.5, 0.85, 0.92} {
			if ratio := signalToNoise(resampledTone(*r, share*float64(min(rate, Rate))/2)); !(ratio > 70) {
				t.Errorf("from %d Hz, %v of the band has a signal-to-noise ratio of %.1f dB", rate, share, ratio)
			}
		}
		if len(r.table) > largestTable {
			t.Errorf("the table for %d Hz has %d coefficients", rate, len(r.table))
		}
	}
}

func TestTheStopBandIsRemoved(t *testing.T) {
	for _, rate := range someRates[4:] {
		r := newResampler(rate)
		for _, hertz := range []float64{8001, 8020, 8050, 8100, 9000, 0.49 * float64(rate)} {
			got, _ := resampledTone(*r, hertz)
			if level := 20 * math.Log10(float64(slices.Max(got[300:len(got)-300]))); level > -78 {
				t.Errorf("from %d Hz, a tone of %v Hz is left at %.1f dB", rate, hertz, level)
			}
		}
	}
}

func TestResamplingKeepsTheLengthHoweverTheInputIsCut(t *testing.T) {
	for _, rate := range someRates {
		x := sweep(rate)[:1001]
		whole, parts := newResampler(rate), newResampler(rate)
		want := whole.finish(whole.resample(nil, x))
		var got []float32
		for part := range slices.Chunk(x, 7) {
			got = parts.resample(got, part)
		}
		if got = parts.finish(got); !slices.Equal(got, want) || len(got) != (len(x)*Rate+rate-1)/rate {
			t.Errorf("from %d Hz, %d samples in parts and %d at once differ, or are not as long as the input", rate, len(got), len(want))
		}
	}
}
