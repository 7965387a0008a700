package kernel

import (
	"math"
	"slices"
	"testing"
)

// The columns have a common part, uneven inputs and a few of a great size, and some rows have an outlier.
func TestAScreenMakesTheLargeLogitsExactAndBoundsTheRest(t *testing.T) {
	const depth, cols, rows, best = 70, 15003, 12, 4
	rng := seeded()
	b := Matrix[float32]{guarded[float32](t, rng, depth*cols), depth, cols, depth, true}
	for i := range b.Data {
		b.Data[i] = (b.Data[i] + 2) * float32(1+i%depth%5) * map[bool]float32{false: 0.2, true: 0.5}[i/depth%1000 == 0]
	}
	x, bias := Matrix[float32]{Data: guarded[float32](t, rng, rows*depth), Rows: rows, Cols: depth, Stride: depth}, guarded[float32](t, rng, cols)
	bias[3], bias[4] = float32(math.Inf(-1)), -1e9
	for i := range rows / 2 {
		x.Data[i*depth+i] *= 10
	}
	clear(x.Data[:depth])
	x.Data[rows*depth-1] = nan

	screen := NewScreen(b, Aligned[int8](depth*cols), 2)
	logits := func() Matrix[float32] {
		return Matrix[float32]{Data: guarded[float32](t, rng, rows*cols), Rows: rows, Cols: cols, Stride: cols}
	}
	all, estimates := logits(), logits()
	Mul(all, Matrix[float32]{Data: bias, Rows: rows, Cols: cols}, x, b, 1)
	screen.Estimate(estimates, x, bias, Run{})
	estimated := 0
	for i := range rows {
		got, want, top := estimates.Data[i*cols:][:cols], all.Data[i*cols:][:cols], make([]int, best)
		ceiling, ok := screen.Refine(got, x.Data[i*depth:][:depth], bias, best)
		if ok == (i == rows-1) {
			t.Errorf("row %d: ok is %t", i, ok)
		}
		if !ok {
			continue
		}
		if TopK(top, want); want[top[best-1]] < ceiling || !within(active32.LogSumExp(got), active32.LogSumExp(want), 0, 1e-3) {
			t.Errorf("row %d: the ceiling %v is above %v, or the sum is %v for %v", i, ceiling, want[top[best-1]], active32.LogSumExp(got), active32.LogSumExp(want))
		}
		for j := range got {
			if sameBits(got[j], want[j]) {
				continue
			}
			if estimated++; max(got[j], want[j]) >= ceiling {
				t.Fatalf("row %d: %v stands for %v, though the ceiling is %v", i, got[j], want[j], ceiling)
			}
		}
	}
	if estimated < (rows-2)*cols*9/10 {
		t.Errorf("only %d logits were left as estimates", estimated)
	}
}

// Every weight and every input loses nearly half a step in the same direction, so the column's estimate is far too low.
func TestAScreenFindsABestLogitWhoseErrorsAllAddUp(t *testing.T) {
	const depth, cols, hidden = 128, 8192, 77
	b := Matrix[float32]{make([]float32, depth*cols), depth, cols, depth, true}
	for i := range b.Data {
		b.Data[i] = float32(1 - 2*(i/depth/4%2)) // each input has the mean 0 and the spread 1
	}
	x, bias := slices.Repeat([]float32{100.49}, depth), slices.Repeat([]float32{-1e6}, cols)
	column := b.Data[hidden*depth:][:depth]
	copy(column, slices.Repeat([]float32{100.49 / 127}, depth))
	x[0], column[0], bias[hidden] = 127, 1, 0
	for j := 4; j < 8; j++ { // these have no error but that of x, which makes them seem better
		bias[j] = dotGo(x, column) + sumGo(x) - 1
	}
	screen, logits := NewScreen(b, Aligned[int8](depth*cols), 1), make([]float32, cols)
	screen.Estimate(Matrix[float32]{Data: logits, Rows: 1, Cols: cols}, Matrix[float32]{Data: x, Rows: 1, Cols: depth}, bias, Run{})
	if logits[hidden] > logits[4]-100 {
		t.Fatalf("the estimates %v and %v do not mislead", logits[hidden], logits[4])
	}
	if _, ok := screen.Refine(logits, x, bias, 2); !ok || active32.ArgMax(logits) != hidden {
		t.Errorf("the best is %d, and ok is %t", active32.ArgMax(logits), ok)
	}
}
