package speech

import (
	"math"
	"slices"
	"time"

	"github.com/gorgoseq/gorgoseq/internal/mel"
)

// A recording is judged in steps of 20 ms.
const (
	stepSamples    = 2 * mel.Hop
	stepsPerSecond = mel.Rate / stepSamples
	stepTime       = time.Second / stepsPerSecond
)

const (
	bands = 16
	// A level is the mean power of the steps within smoothing of its own, which evens out noise.
	smoothing = 2
	// horizon is how far to each side a band's background is looked for. Speech leaves every band a gap that often.
	horizon = 3 * stepsPerSecond / 2
	// A step is active if its loudestBands are on average leastRise decibels over their backgrounds. Steady noise stays below that.
	loudestBands, leastRise = 3, 5.5
	// faintest is added to a band's power. It is that of noise a little over the rounding of 16-bit samples.
	faintest = 1e-8
)

// detector tells the steps in which somebody may speak from silence and from steady noise, however loud. It errs towards
// speech: music and clatter are left to the model.
type detector struct {
	bank *mel.Bank
	// power and level have the steps from first on.
	first        int
	power, level [][bands]float64
}

func newDetector() *detector { return &detector{bank: mel.NewBank(bands)} }

// lookahead is how many steps must follow one before it can be judged, unless the recording ends.
const lookahead = horizon + smoothing + 1

// measured counts the steps so far.
func (d *detector) measured() int { return d.first + len(d.power) }

// measure adds a step, given the [mel.Span] samples from its start.
func (d *detector) measure(samples []float32) {
	var power [bands]float64
	d.bank.Power(power[:], samples)
	d.power, d.level = append(d.power, power), append(d.level, power)
	last := len(d.power) - 1
	for i := max(last-smoothing, 0); i <= last; i++ {
		near := d.power[max(i-smoothing, 0):min(i+smoothing+1, len(d.power))]
		for band := range bands {
			d.level[i][band] = faintest
			for j := range near {
				d.level[i][band] += near[j][band] / float64(len(near))
			}
		}
	}
}

// isActive judges the steps in order, and forgets those that it will not need again.
func (d *detector) isActive(step int) bool {
	if spent := step - horizon - 2*smoothing - d.first; spent > 0 {
		d.first, d.power, d.level = d.first+spent, d.power[spent:], d.level[spent:]
	}
	at := step - d.first
	before, after := lowest(d.level[max(at-horizon, 0):at+1]), lowest(d.level[at:min(at+horizon+1, len(d.level))])
	var rises [bands]float64
	for band, level := range d.level[at] {
		// The higher side counts, so that the start or the end of a noise is no speech. A side that is cut short may be all speech.
		background := max(before[band], after[band])
		if step < horizon || at+horizon >= len(d.level) {
			background = min(before[band], after[band])
		}
		rises[band] = level / background
	}
	slices.Sort(rises[:])
	product := 1.0
	for _, rise := range rises[bands-loudestBands:] {
		product *= rise
	}
	return 10*math.Log10(product)/loudestBands > leastRise
}

func lowest(levels [][bands]float64) [bands]float64 {
	least := levels[0]
	for i := range levels {
		for band, level := range &levels[i] {
			if level < least[band] {
				least[band] = level
			}
		}
	}
	return least
}

// loudness is the total power of a step that has just been judged.
func (d *detector) loudness(step int) (total float64) {
	for _, level := range d.level[step-d.first] {
		total += level
	}
	return total
}
