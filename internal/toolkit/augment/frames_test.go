package augment

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSpecAugmentHidesItsShareAndKeepsTheOrder(t *testing.T) {
	const time, bins, rounds = 250, 40, 200
	hidden, moved := 0.0, 0
	for seed := range uint64(rounds) {
		values := make([]float32, time*bins)
		for i := range values {
			values[i] = float32(1 + i/bins)
		}
		SpecAugment(values, bins, 0.2, rand.New(rand.NewPCG(seed, 0)))
		if middle := slices.Max(values[time/2*bins:][:bins]); middle != 0 && middle != 1+time/2 {
			moved++
		}
		kept := slices.DeleteFunc(values, func(x float32) bool { return x == 0 })
		if hidden += (1 - float64(len(kept))/(time*bins)) / rounds; !slices.IsSorted(kept) {
			t.Fatalf("seed %d changes the order of the frames", seed)
		}
	}
	if most := 1 - 0.8*0.9; hidden > most || hidden < 0.8*most || moved < rounds/2 { // runs may overlap
		t.Errorf("%.2f is hidden of at most %.2f, and the middle moved %d times", hidden, most, moved)
	}
}
