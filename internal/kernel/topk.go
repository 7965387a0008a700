package kernel

import "math"

// TopK fills indices with the positions of the min(len(indices), len(x)) largest elements of x,
// and returns their number. The largest comes first, and the lowest index on a tie. NaN ranks as -Inf.
func TopK[T Float](indices []int, x []T) int { return For[T]().topK(indices, x) }

func (s *Set[T]) topK(indices []int, x []T) int {
	k := min(len(indices), len(x))
	if k == 0 {
		return 0
	}
	best := ranking[T]{indices[:k], x}
	for i := range k {
		indices[i] = i
	}
	for i := k/2 - 1; i >= 0; i-- {
		best.sink(i, k)
	}
	for i := k; ; i++ {
		if i += s.firstAbove(x[i:], best.value(0)); i == len(x) {
			break
		}
		indices[0] = i
		best.sink(0, k)
	}
	for n := k - 1; n > 0; n-- {
		indices[0], indices[n] = indices[n], indices[0]
		best.sink(0, n)
	}
	return k
}

func (s *Set[T]) argMax(x []T) int {
	var index [1]int
	s.topK(index[:], x)
	return index[0]
}

// ranking is a heap of indices into x, with the worst at the root.
type ranking[T Float] struct {
	heap []int
	x    []T
}

func (r *ranking[T]) value(node int) T {
	if v := r.x[r.heap[node]]; !math.IsNaN(float64(v)) {
		return v
	}
	return T(math.Inf(-1))
}

func (r *ranking[T]) worse(a, b int) bool {
	va, vb := r.value(a), r.value(b)
	return va < vb || va == vb && r.heap[a] > r.heap[b]
}

// sink moves a node down to its place among the first n.
func (r *ranking[T]) sink(node, n int) {
	for child := 2*node + 1; child < n; node, child = child, 2*child+1 {
		if child+1 < n && r.worse(child+1, child) {
			child++
		}
		if !r.worse(child, node) {
			return
		}
		r.heap[node], r.heap[child] = r.heap[child], r.heap[node]
	}
}
