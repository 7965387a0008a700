package kernel

import (
	"fmt"
	"math"
	"testing"
	"time"
)

// rate reports units of work per nanosecond in the fastest call, which other processes disturb least.
func rate(b *testing.B, work int, unit string, f func()) {
	calls := 1
	timed := func() time.Duration {
		start := time.Now()
		for range calls {
			f()
		}
		return time.Since(start)
	}
	for f(); timed() < 20*time.Microsecond; {
		calls *= 2
	}
	best := time.Duration(math.MaxInt64)
	for b.Loop() {
		best = min(best, timed())
	}
	b.ReportMetric(float64(best)/float64(calls), "ns/op")
	b.ReportMetric(float64(work)*float64(calls)/float64(best), unit)
}

func filled(rows, cols int, transposed bool) Matrix[float32] {
	m := blank[float32](rows, cols)
	copy(m.Data, probe(1, len(m.Data)))
	if transposed {
		m.Stride, m.Transposed = rows, true
	}
	return m
}

// benchProducts times what prepare returns, for each shape of rows x depth x columns, on one thread and two.
func benchProducts(b *testing.B, shapes [][3]int, prepare func(c Matrix[float32], depth, threads int) func()) {
	for _, s := range shapes {
		for threads := 1; threads <= 2; threads++ {
			b.Run(fmt.Sprintf("%dx%dx%d/threads=%d", s[0], s[1], s[2], threads), func(b *testing.B) {
				rate(b, 2*s[0]*s[1]*s[2], "GFLOP/s", prepare(blank[float32](s[0], s[2]), s[1], threads))
			})
		}
	}
}

var decodingShapes = [][3]int{
	{1, 16, 16}, {1, 128, 45}, {1, 128, 512}, {1, 512, 1024}, {1, 640, 1024}, {1, 1280, 2048}, {1, 512, 8000}, {2, 640, 1024}, {3, 640, 1024},
	{5, 640, 1024}, {5, 512, 8000}, {64, 512, 2048}, {80, 1280, 2048}, {80, 512, 8000},
}

func BenchmarkMulPacked(b *testing.B) {
	shapes := append([][3]int{
		{64, 1024, 2048}, {64, 2048, 512}, {64, 256, 1024}, {64, 1024, 512}, {32, 512, 1024}, {32, 1024, 256},
		{32, 128, 512}, {1024, 512, 8000}, {1024, 8000, 512}, {320, 128, 1024},
	}, decodingShapes...)
	benchProducts(b, shapes, func(c Matrix[float32], depth, threads int) func() {
		a, bias := filled(c.Rows, depth, false), Matrix[float32]{Data: probe(2, c.Cols)}
		weights := Pack(Exact, Aligned[float32](PackedLen[float32](depth, c.Cols)), filled(depth, c.Cols, false), 1)
		return func() { MulPacked(c, bias, a, weights, Run{Threads: threads}) }
	})
}

func BenchmarkWeightGradient(b *testing.B) {
	shapes := [][3]int{{512, 1024, 8000}, {1280, 1024, 2048}, {640, 320, 1024}, {256, 320, 512}}
	benchProducts(b, shapes, func(c Matrix[float32], depth, threads int) func() {
		x, grad := filled(c.Rows, depth, true), filled(depth, c.Cols, false)
		return func() { Mul(c, Matrix[float32]{}, x, grad, threads) }
	})
}

func BenchmarkBF16(b *testing.B) {
	if !OffersBF16() {
		b.Skip("this processor has no bfloat16")
	}
	benchProducts(b, [][3]int{{2048, 128, 128}, {2048, 512, 2048}, {256, 10000, 128}}, func(c Matrix[float32], depth, threads int) func() {
		x, weights := filled(c.Rows, depth, false), filled(depth, c.Cols, false)
		return func() { MulIn(c, Matrix[float32]{}, x, weights, Run{Threads: threads, Precision: BF16}) }
	})
}

func BenchmarkMulSmall(b *testing.B) {
	for name, operands := range map[string][2]Matrix[float32]{
		"tinyScores":  {filled(1, 96, false), filled(96, 10, true)},
		"tinyContext": {filled(1, 10, false), filled(10, 96, false)},
		"scores1":     {filled(1, 512, false), filled(512, 20, true)},
		"scores5":     {filled(5, 512, false), filled(512, 20, true)},
		"context1":    {filled(1, 20, false), filled(20, 512, false)},
		"context5":    {filled(5, 20, false), filled(20, 512, false)},
		"gradient":    {filled(20, 20, true), filled(20, 512, false)},
	} {
		x, y := operands[0], operands[1]
		c := blank[float32](x.Rows, y.Cols)
		b.Run(name, func(b *testing.B) { rate(b, 2*x.Rows*x.Cols*y.Cols, "GFLOP/s", func() { MulSmall(c, x, y) }) })
	}
}

func BenchmarkPack(b *testing.B) {
	for _, s := range [][2]int{{256, 512}, {1280, 2048}, {512, 8000}} {
		for _, transposed := range []bool{false, true} {
			b.Run(fmt.Sprintf("%dx%d/transposed=%v", s[0], s[1], transposed), func(b *testing.B) {
				m, dst := filled(s[0], s[1], transposed), Aligned[float32](PackedLen[float32](s[0], s[1]))
				rate(b, len(dst), "elements/ns", func() { Pack(Exact, dst, m, 1) })
			})
		}
	}
}

func BenchmarkVectors(b *testing.B) {
	const n = 2000
	s, x, dst := For[float32](), filled(1, n, false).Data, Aligned[float32](n)
	m, v, best := Aligned[float32](n), Aligned[float32](n), make([]int, 10)
	for name, f := range map[string]func(){
		"Add":       func() { s.Add(dst, x, x) },
		"Exp":       func() { s.Exp(dst, x) },
		"Sigmoid":   func() { s.Sigmoid(dst, x) },
		"Tanh":      func() { s.Tanh(dst, x) },
		"Dot":       func() { s.Dot(x, x) },
		"Softmax":   func() { s.Softmax(dst, x) },
		"LogSumExp": func() { s.LogSumExp(x) },
		"ArgMax":    func() { s.ArgMax(x) },
		"TopK":      func() { TopK(best, x) },
		"KeepMask":  func() { s.KeepMask(dst, 1, 0.3) },
		"Adam":      func() { s.Adam(dst, m, v, x, AdamStep{1, 0.9, 0.999, 1e-3, 1e-8, 0}) },
	} {
		b.Run(name, func(b *testing.B) { rate(b, n, "elements/ns", f) })
	}
}

func BenchmarkStartUp(b *testing.B) {
	for b.Loop() {
		firstSound(nativeRoutines(), goRoutines[float32](), routinesAgree)
		firstSound(nativeInt8Routines(), goInt8Routines(), int8RoutinesAgree)
	}
}

func BenchmarkMulInt8(b *testing.B) {
	benchProducts(b, decodingShapes, func(c Matrix[float32], depth, threads int) func() {
		values, scales := quantizeMatrix(filled(depth, c.Cols, false))
		a, weights := filled(c.Rows, depth, false), activeInt8().packNew(values, depth, c.Cols, c.Cols, false, scales)
		return func() { MulInt8(c, Matrix[float32]{}, a, weights, Run{Threads: threads}) }
	})
}

func BenchmarkPackInt8(b *testing.B) {
	const rows, cols = 512, 8000
	values, scales := quantizeMatrix(filled(rows, cols, false))
	for transposed, stride := range map[bool]int{false: cols, true: rows} {
		b.Run(fmt.Sprint("transposed=", transposed), func(b *testing.B) {
			rate(b, len(values), "elements/ns", func() { activeInt8().packNew(values, rows, cols, stride, transposed, scales) })
		})
	}
}
