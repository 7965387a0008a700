package augment

import (
	"math/rand/v2"
	"slices"
)

// SpecAugment changes frames [time, bins] in place (Park et al., 2019). It warps both axes a little, as another pace and
// another voice would, and then hides runs of bins and of frames. share is the mean part of each axis that the runs add up to.
func SpecAugment(values []float32, bins int, share float64, random *rand.Rand) {
	time := len(values) / bins
	if share == 0 || time < 2 {
		return
	}
	warp(values, bins, random)
	const binRuns, framesPerRun = 2, 100
	for from, to := range runs(bins, binRuns, share, random) {
		for frame := range slices.Chunk(values, bins) {
			clear(frame[from:to])
		}
	}
	for from, to := range runs(time, 1+time/framesPerRun, share/2, random) {
		clear(values[from*bins : to*bins])
	}
}

// runs yields the ends of so many, of random lengths and places, along an axis of some size.
func runs(size, count int, share float64, random *rand.Rand) func(yield func(from, to int) bool) {
	return func(yield func(from, to int) bool) {
		for range count {
			length := min(int(random.Float64()*2*share*float64(size)/float64(count)), size)
			if from := random.IntN(size - length + 1); !yield(from, from+length) {
				return
			}
		}
	}
}

// The most by which a warp moves the middle of an axis, as a share of its size.
const timeWarp, binWarp = 0.1, 0.06

func warp(values []float32, bins int, random *rand.Rand) {
	old, times, heights := slices.Clone(values), warped(len(values)/bins, timeWarp, random), warped(bins, binWarp, random)
	for t, time := range times {
		before, after := old[time.below*bins:], old[time.above*bins:]
		for bin, height := range heights {
			values[t*bins+bin] = time.between(height.between(before[height.below], before[height.above]), height.between(after[height.below], after[height.above]))
		}
	}
}

// place lies a share of the way from one index to the next.
type place struct {
	below, above int
	share        float32
}

func (p place) between(below, above float32) float32 { return below + float32(p.share*(above-below)) }

// warped returns the place that each index of an axis is taken from. The ends stay, and a point near the middle moves.
func warped(size int, most float64, random *rand.Rand) []place {
	places, last := make([]place, size), float64(size-1)
	pivot := (0.3 + 0.4*random.Float64()) * last
	moved := pivot + (2*random.Float64()-1)*most*last
	for i := 1; i < size; i++ {
		from := float64(i) * moved / pivot
		if float64(i) > pivot {
			from = last - (last-float64(i))*(last-moved)/(last-pivot)
		}
		places[i] = place{int(from), min(int(from)+1, size-1), float32(from - float64(int(from)))}
	}
	return places
}
