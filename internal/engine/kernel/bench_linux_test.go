package kernel

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// threadTime returns the nanoseconds of processor time that a call of f takes, on average over a millisecond.
func threadTime(b *testing.B, f func()) float64 {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	now := func() int64 {
		var t unix.Timespec
		if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t); err != nil {
			b.Fatal(err)
		}
		return t.Nano()
	}
	f() // fills the caches
	calls, start := 0, now()
	for batch := 1; now()-start < 1e6; batch *= 2 {
		for range batch {
			f()
		}
		calls += batch
	}
	return float64(now()-start) / float64(calls)
}

// BenchmarkInt8Gain reports the speed of each int8 set over float32 on vectors of the same width. They take
// turns on one thread, and a figure is the median over the rounds.
func BenchmarkInt8Gain(b *testing.B) {
	for _, shape := range [][2]int{{128, 128}, {256, 1024}, {512, 2048}, {512, 32000}} {
		for _, rows := range []int{1, 4, 16, 64, 256} {
			b.Run(fmt.Sprintf("%dx%dx%d", rows, shape[0], shape[1]), func(b *testing.B) { benchInt8Gain(b, rows, shape[0], shape[1]) })
		}
	}
}

func benchInt8Gain(b *testing.B, rows, depth, cols int) {
	a, c, weights := randomMatrix[float32](b, seeded(), rows, depth, false), blank[float32](rows, cols), filled(depth, cols, false)
	values, scales := quantizeMatrix(weights)
	floats := Pack(Exact, Aligned[float32](PackedLen[float32](depth, cols)), weights, 1)
	sets, packed, gains := nativeInt8Routines(), map[string]PackedInt8{}, map[string][]float64{}
	for _, r := range sets {
		packed[r.name] = r.packNew(values, depth, cols, cols, false, scales)
	}
	for b.Loop() {
		for _, r := range sets {
			s := active32
			if native := nativeRoutines(); r.name == "avx2" || r.name == "avxvnni" {
				s = newSet(native[len(native)-1]) // AVX2
			}
			exact := threadTime(b, func() { s.mulPacked(c, Matrix[float32]{}, a, floats, Run{Threads: 1}) })
			quantized := threadTime(b, func() { r.mul(c, Matrix[float32]{}, a, packed[r.name], Run{Threads: 1}) })
			gains[r.name] = append(gains[r.name], exact/quantized)
		}
	}
	b.ReportMetric(0, "ns/op")
	for name, rounds := range gains {
		slices.Sort(rounds)
		b.ReportMetric(rounds[len(rounds)/2], name)
	}
}
