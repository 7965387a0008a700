package audio

import "math"

const (
	// loudest bounds a sample, so that its square is finite. Some programs write floats on the scale of 16-bit integers.
	loudest = 1 << 15
	// Two channels are in opposite phase once their difference has this many times the energy of their sum.
	oppositeRatio = 20
)

// mixer makes one channel of several.
type mixer struct {
	// The energies of two channels' sum and difference, over about the last second.
	sum, difference float64
	isOpposite      bool
}

// mix returns the average of the channels, and overwrites the block with it.
func (m *mixer) mix(b block) []float32 {
	x := b.samples
	for i, sample := range x {
		if math.IsNaN(float64(sample)) || math.IsInf(float64(sample), 0) {
			x[i] = 0
		} else if sample > loudest || sample < -loudest {
			x[i] = min(max(sample, -loudest), loudest)
		}
	}
	if b.channels == 1 {
		return x
	}
	if b.channels == 2 && m.inOppositePhase(b) {
		for i := 1; i < len(x); i += 2 {
			x[i] = -x[i]
		}
	}
	mono := x[:len(x)/b.channels]
	for i := range mono {
		var sum float32
		for _, sample := range x[i*b.channels:][:b.channels] {
			sum += sample
		}
		mono[i] = sum / float32(b.channels)
	}
	return mono
}

// inOppositePhase takes the next block of two channels, and reports whether they would cancel,
// as when a balanced microphone is plugged into a stereo socket.
func (m *mixer) inOppositePhase(b block) bool {
	var sums, differences, sumSquares, differenceSquares float64
	for i := 0; i < len(b.samples); i += 2 {
		sum, difference := float64(b.samples[i]+b.samples[i+1]), float64(b.samples[i]-b.samples[i+1])
		sums, sumSquares = sums+sum, sumSquares+sum*sum
		differences, differenceSquares = differences+difference, differenceSquares+difference*difference
	}
	n := float64(len(b.samples) / 2)
	kept := math.Exp(-n / float64(b.rate))
	// A constant offset is no sound, so the block's mean does not count.
	m.sum = kept*m.sum + max(0, sumSquares-sums*sums/n)
	m.difference = kept*m.difference + max(0, differenceSquares-differences*differences/n)
	m.isOpposite = m.difference > oppositeRatio*m.sum || m.isOpposite && m.difference > m.sum
	return m.isOpposite
}
