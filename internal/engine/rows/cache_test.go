package rows

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
)

// advanced returns a cache after some steps, each of which keeps the rows that choose gives,
// and the entries that each row should then have.
func advanced(rows, steps int, choose func(rows int) []int) (c *Cache, want [][]float32) {
	c, want = NewCache(op.ArrayOf([]float32{}, 0, rows, 1).Dense(), false, nil), make([][]float32, rows)
	number := float32(0)
	for range steps {
		kept := choose(len(want))
		entries, next := make([]float32, len(kept)), make([][]float32, len(kept))
		for i, row := range kept {
			number++
			entries[i], next[i] = number, append(slices.Clone(want[row]), number)
		}
		c.Keep(kept, 1)
		c.Advance(op.ArrayOf(entries, len(kept), 1).Dense())
		want = next
	}
	return c, want
}

func TestEachRowKeepsItsAncestorsEntries(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		c, want := advanced(1+rng.IntN(6), 1+rng.IntN(80), func(rows int) []int {
			if rng.IntN(4) > 0 {
				return rng.Perm(rows)
			}
			kept := make([]int, 1+rng.IntN(12))
			for i := range kept {
				kept[i] = rng.IntN(rows)
			}
			return kept
		})
		for i, got := range c.Value().Float32s() {
			if step, row := i/len(want), i%len(want); got != want[row][step] {
				t.Fatalf("row %d has %v at step %d, want %v", row, got, step, want[row][step])
			}
		}
	}
}

func TestAPoolHoldsLittleMoreThanItsLiveEntries(t *testing.T) {
	const rows, steps = 8, 400
	for live, kept := range map[int][]int{rows * steps: {0, 1, 2, 3, 4, 5, 6, 7}, rows + steps: make([]int, rows)} {
		c, _ := advanced(rows, steps, func(int) []int { return kept })
		if capacity := c.Input(rows).Shape()[0]; capacity < live || capacity > live*3/2 {
			t.Errorf("a pool has room for %d entries, and %d are live", capacity, live)
		}
	}
}

func TestANarrowCacheHasHalfTheRoomAndTakesAnOldPool(t *testing.T) {
	entries := op.ArrayOf([]float32{1, 2, 3, 4, 5, 6, 7, 8}, 2, 1, 4).Dense()
	old := NewCache(entries, true, nil)
	pool := old.Input(1)
	c := NewCache(entries, true, old)
	isClose := func(a, b float32) bool { return a >= b && a < b*1.01 }
	if got := c.Value().Float32s(); c.Input(1) != pool || pool.Shape()[1] != 2 || !slices.EqualFunc(got, entries.Float32s(), isClose) {
		t.Errorf("a pool of %v holds %v", c.Input(1).Shape(), got)
	}
}
