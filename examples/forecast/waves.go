package main

import (
	"math"
	"math/rand/v2"

	"github.com/gorgoseq/gorgoseq/nn"
)

// A model sees pastSteps values of a series, and forecasts the next futureSteps.
const pastSteps, futureSteps = 24, 12

// newWaves makes sine waves of random period, phase and height, as "past" [count, pastSteps, 1]
// and "future" [count, futureSteps, 1]. The past is measured with some noise.
func newWaves(r *rand.Rand, count int) nn.Feed {
	var past, future []float32
	for range count {
		period, phase, height := 8+12*r.Float64(), r.Float64(), 0.5+0.5*r.Float64()
		for t := range pastSteps + futureSteps {
			value := height * math.Sin(2*math.Pi*(float64(t)/period+phase))
			if t < pastSteps {
				past = append(past, float32(value+0.05*r.NormFloat64()))
			} else {
				future = append(future, float32(value))
			}
		}
	}
	return nn.Feed{
		"past":   nn.NewTensor(past, count, pastSteps, 1),
		"future": nn.NewTensor(future, count, futureSteps, 1),
	}
}
