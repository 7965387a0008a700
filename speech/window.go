package speech

import (
	"iter"
	"slices"
	"time"
)

// window is a stretch of a recording.
type window struct {
	first   int // the number of its first step in the recording
	steps   []step
	samples []float32 // the last step of a recording may have too few
}

type step struct {
	isActive bool
	loudness float64
}

// margin is how much of a pause stays beside speech, whose soft ends may not count as active.
const margin = stepsPerSecond * 2 / 5

func (w window) start() time.Duration { return time.Duration(w.first) * stepTime }

func (w window) part(from, to int) window {
	return window{w.first + from, w.steps[from:to], w.samples[min(from*stepSamples, len(w.samples)):min(to*stepSamples, len(w.samples))]}
}

func (w window) rest(from int) window { return w.part(from, len(w.steps)) }

// runs yields the ends of each run of active steps, or of inactive ones.
func (w window) runs(areActive bool) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from, to := 0, 0; from < len(w.steps); from = to {
			for to < len(w.steps) && w.steps[to].isActive == w.steps[from].isActive {
				to++
			}
			if w.steps[from].isActive == areActive && !yield(from, to) {
				return
			}
		}
	}
}

func (w window) activeSteps() (count int) {
	for from, to := range w.runs(true) {
		count += to - from
	}
	return count
}

// leadingPause counts the steps before the margin of the first speech.
func (w window) leadingPause() int {
	first := slices.IndexFunc(w.steps, func(s step) bool { return s.isActive })
	if first < 0 {
		first = len(w.steps)
	}
	return max(first-margin, 0)
}

// trimmed has only margins round its speech.
func (w window) trimmed() window {
	end := 0
	for _, to := range w.runs(true) {
		end = min(to+margin, len(w.steps))
	}
	return w.part(min(w.leadingPause(), end), end)
}

// bestCut returns the step between two others at which a cut is least likely to fall in a word or a phrase: the middle
// of a long pause, and rather a late one, or else the quietest step.
func (w window) bestCut(from, to int) int {
	best, bestWorth := from, 0.0
	for i := from; i < to; i++ {
		if w.steps[i].loudness <= w.steps[best].loudness {
			best = i
		}
	}
	for start, end := range w.runs(false) {
		cut := min(start+min((end-start)/2, margin), to-1)
		if worth := float64(min(end-start, stepsPerSecond)) * float64(cut); cut >= max(from, start) && worth > bestWorth {
			best, bestWorth = cut, worth
		}
	}
	return best
}
