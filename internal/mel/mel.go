// Package mel computes the spectra that speech models read, as Whisper defines them (Radford et al., 2022).
// It is apart from package audio so that a program can run a model without linking any decoder of files.
package mel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
)

const (
	// Rate is the samples in a second.
	Rate = 16000
	// Span is the samples that a frame is made of, and Hop the distance between two frames: 25 and 10 ms.
	Span, Hop = 400, 160
	// PerSecond is the frames in a second.
	PerSecond = Rate / Hop
	// MaxBins is the most bands for which each has a frequency of the transform in it.
	MaxBins = 128
)

// Bank measures the power in bands that are evenly spaced on the mel scale. It is for one goroutine.
type Bank struct {
	filters  []filter
	fft      *fourier.FFT
	tapered  []float64
	spectrum []complex128
}

// filter is a triangle of unit area, over the frequencies from first on.
type filter struct {
	first   int
	weights []float64
}

// NewBank returns one of so many bands, from 0 Hz to half the rate.
func NewBank(bins int) *Bank {
	b := &Bank{filters: make([]filter, bins), fft: fourier.NewFFT(Span), tapered: make([]float64, Span), spectrum: make([]complex128, Span/2+1)}
	edge := func(i int) float64 { return hertz(topMel * float64(i) / float64(bins+1)) }
	for i := range b.filters {
		low, peak, high, f := edge(i), edge(i+1), edge(i+2), &b.filters[i]
		f.first = int(low*Span/Rate) + 1
		for k := f.first; float64(k)*Rate/Span < high && k <= Span/2; k++ {
			frequency := float64(k) * Rate / Span
			f.weights = append(f.weights, min((frequency-low)/(peak-low), (high-frequency)/(high-peak))*2/(high-low))
		}
	}
	return b
}

// Slaney's mel scale is linear up to 1 kHz, which is 15 mels, and then grows by a factor of 6.4 in 27 mels.
var topMel = 15 + 27*math.Log(Rate/2/1000)/math.Log(6.4)

func hertz(mels float64) float64 {
	if mels < 15 {
		return mels * 1000 / 15
	}
	return 1000 * math.Pow(6.4, (mels-15)/27)
}

var hann = func() (taper [Span]float64) {
	for i := range taper {
		taper[i] = 0.5 - 0.5*math.Cos(2*math.Pi*float64(i)/Span)
	}
	return taper
}()

// Power writes that of each band, for Span samples.
func (b *Bank) Power(bands []float64, samples []float32) {
	for i, weight := range hann {
		b.tapered[i] = weight * float64(samples[i])
	}
	b.fft.Coefficients(b.spectrum, b.tapered)
	for i, f := range b.filters {
		bands[i] = 0
		for j, weight := range f.weights {
			c := b.spectrum[f.first+j]
			bands[i] += weight * (real(c)*real(c) + imag(c)*imag(c))
		}
	}
}

// Log returns [len(samples)/Hop, bins]. Frame t is centred on sample t·Hop, and the sound is mirrored at its ends.
// A value is (log10(power) + 4) / 4, where the power is at least 1e-10, and at least 1e-8 of the largest.
func Log(samples []float32, bins int) []float32 {
	bank, power, span := NewBank(bins), make([]float64, bins), make([]float32, Span)
	values := make([]float32, 0, len(samples)/Hop*bins)
	for t := range len(samples) / Hop {
		bank.Power(power, around(samples, t*Hop, span))
		for _, p := range power {
			values = append(values, float32(math.Log10(max(p, 1e-10))))
		}
	}
	if len(values) == 0 {
		return values
	}
	floor := slices.Max(values) - 8
	for i, value := range values {
		values[i] = (max(value, floor) + 4) / 4
	}
	return values
}

// around returns the Span samples round a centre. Near an end it fills room with them.
func around(samples []float32, centre int, room []float32) []float32 {
	from, last := centre-Span/2, len(samples)-1
	if from >= 0 && from+Span <= len(samples) {
		return samples[from:][:Span]
	}
	for i := range room {
		at := max(from+i, -from-i) % (2 * last)
		room[i] = samples[min(at, 2*last-at)]
	}
	return room
}
