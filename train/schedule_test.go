package train

import (
	"math"
	"testing"
)

func TestSchedules(t *testing.T) {
	for _, c := range []struct {
		schedule Schedule
		want     []float64
	}{
		{Schedule{}, []float64{1, 1}},
		{Schedule{Warmup: 4}, []float64{0.25, 0.5, 0.75, 1, 1}},
		{Schedule{Decay: DecayInverseSqrt}, []float64{1, math.Sqrt(0.5), math.Sqrt(1. / 3), 0.5}},
		{Schedule{Warmup: 2, Decay: DecayInverseSqrt}, []float64{0.5, 1, math.Sqrt(2. / 3), math.Sqrt(0.5)}},
		{Schedule{Decay: DecayExponential, Updates: 2, Factor: 0.25}, []float64{1, 0.5, 0.25, 0.125}},
		{Schedule{Warmup: 2, Decay: DecayLinear, Updates: 2, Factor: 0.2}, []float64{0.5, 1, 1, 0.6, 0.2, 0.2}},
		{Schedule{Decay: DecayCosine, Updates: 3}, []float64{1, 0.75, 0.25, 0, 0}},
	} {
		trainer := mustTrainer(t, newStore(), linearLoss, Options{Rate: 2, Schedule: c.schedule})
		var got []float64
		for range c.want {
			got = append(got, mustStep(t, trainer, linearBatch(1, 1)).Rate/2)
		}
		wantClose(t, got, c.want, 1e-12)
	}
}

func TestPlateau(t *testing.T) {
	for _, c := range []struct {
		plateau     Plateau
		costs, want []float64
	}{
		{Plateau{}, []float64{1, 2}, []float64{1, 1}},
		// A small gain does not move the mark, so two of them can add up to one that counts.
		{Plateau{Factor: 0.5, MinGain: 0.02}, []float64{100, 99, 97.5, 97}, []float64{1, 0.5, 0.5, 0.25}},
		{Plateau{Factor: 0.5, MinGain: 0.02}, []float64{-100, -101, -103}, []float64{1, 0.5, 0.5}},
		{Plateau{Factor: 0.5, Patience: 2}, []float64{5, 5, 4, 4, 6, 4, 4, 4, 4}, []float64{1, 1, 1, 1, 1, 0.5, 0.5, 0.5, 0.25}},
	} {
		var got []float64
		var costs []cost
		for _, metric := range c.costs {
			costs = append(costs, cost{metric: metric})
			got = append(got, c.plateau.after(costs))
		}
		wantClose(t, got, c.want, 0)
	}
}
