package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestNarrowKeepsEightBitsOfAKeyAndOfAValue(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set[float32]) {
		rng := seeded()
		for n := range 40 {
			keys, values, got := guarded[float32](t, rng, n), guarded[float32](t, rng, n), guarded[float32](t, rng, n)
			copy(keys, []float32{0, nan, 1e30, 1})
			copy(values, []float32{-3, 1, 0, nan})
			want := make([]float32, n)
			s.Narrow(got, keys, values)
			twin.Narrow(want, keys, values)
			for i, x := range got {
				if !sameBits(x, want[i]) || !within(x, keys[i], 1.0/128, 1e-38) || !within(NarrowValue(x), values[i], 1.0/256, 0) {
					t.Fatalf("%v and %v became %v and %v", keys[i], values[i], x, NarrowValue(x))
				}
			}
		}
	})
}

// plainAttention is one head of one query, in float64.
func plainAttention(query []float32, keys, values [][]float32, bias func(j int) float32) []float32 {
	sums, total := make([]float64, len(query)), 0.0
	for j, key := range keys {
		weight := math.Exp(0.5*float64(dotGo(query, key)) + float64(bias(j)))
		for i := range sums {
			sums[i] += weight * float64(values[j][i])
		}
		total += weight
	}
	result := make([]float32, len(query))
	for i := range result {
		result[i] = float32(sums[i] / max(total, 1e-300))
	}
	return result
}

func TestAStepAttendsToRowsThatLieAnywhere(t *testing.T) {
	const queries = 3
	bias := func(head, j int) float32 { return float32(j%7*head) / 4 }
	eachSet(t, func(t *testing.T, s *Set[float32]) {
		rng := seeded()
		for _, length := range []int{0, 1, 4, 7, keyBlock, 2*keyBlock + 3} {
			for _, c := range []struct {
				heads, width int
				isNarrow     bool
			}{{1, 1, false}, {3, 21, true}, {2, 64, false}, {2, 85, true}} {
				size := c.heads * c.width
				keys, values, x := make([][]float32, length), make([][]float32, length), guarded[float32](t, rng, queries*size)
				for j := range keys {
					if keys[j], values[j] = guarded[float32](t, rng, size), guarded[float32](t, rng, size); c.isNarrow {
						s.Narrow(keys[j], keys[j], values[j])
						for i, key := range keys[j] {
							values[j][i] = NarrowValue(key)
						}
					}
				}
				attend := func(first, heads int, x []float32, rows int) []float32 {
					a, out := s.StepAttention(heads, c.width, c.isNarrow), guarded[float32](t, rng, rows*heads*c.width)
					defer a.Release()
					for j, key := range keys {
						a.Add(key[first*c.width:], map[bool][]float32{false: values[j], true: key}[c.isNarrow][first*c.width:])
					}
					a.Attend(Matrix[float32]{Data: out, Stride: heads * c.width}, Matrix[float32]{Data: x, Rows: rows, Stride: size}, 0.5, func(scores []float32, head, from int) {
						for j := range scores {
							scores[j] += bias(first+head, from+j)
						}
					})
					return out
				}
				for n, got := range slices.Collect(slices.Chunk(attend(0, c.heads, x, queries), c.width)) {
					head, query := n%c.heads, x[n*c.width:][:c.width]
					own := func(rows [][]float32) (parts [][]float32) {
						for _, row := range rows {
							parts = append(parts, row[head*c.width:])
						}
						return parts
					}
					want := plainAttention(query, own(keys), own(values), func(j int) float32 { return bias(head, j) })
					isClose := slices.EqualFunc(got, want, func(a, b float32) bool { return within(a, b, 1e-4, 1e-5) })
					if alone := attend(head, 1, query, 1); !isClose || !slices.EqualFunc(got, alone, sameBits) {
						t.Fatalf("%d keys, %+v: part %d is %v, and %v alone, want %v", length, c, n, got, alone, want)
					}
				}
			}
		}
	})
}
