package kernel

import (
	"math"
	"slices"
)

// firstSound returns the first candidate that computes what the twin does on a few small inputs,
// or else the twin. It is a guard against a processor or emulator on which the assembly was never run.
func firstSound[R any](candidates []R, twin R, agrees func(candidate, twin R) bool) R {
	for _, candidate := range candidates {
		if agrees(candidate, twin) {
			return candidate
		}
	}
	return twin
}

const (
	// probeLength takes in a block of four vectors, a single one and a tail, at every vector width.
	probeLength = 4*16 + 16 + 13
	probeRows   = bandRows + 3
)

// probe returns n numbers between -2 and 2.
func probe(key uint64, n int) []float32 {
	x := make([]float32, n)
	low, high := mixKey(key)
	for i := range x {
		x[i] = float32(draw(low, high, uint32(i)))*(4.0/drawRange) - 2
	}
	return x
}

func nearlyEqual(a, b float32) bool {
	x, y := float64(a), float64(b)
	return x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= 1e-4*(0.1+min(math.Abs(x), math.Abs(y)))
}

func routinesAgree(candidate, twin routines[float32]) bool {
	const depth = 5
	a := Matrix[float32]{Data: probe(1, probeRows*depth), Stride: depth}
	b := operand[float32]{probe(2, depth*stripWidth), depth, panelWidth, depth * panelWidth}
	by := func(r routines[float32]) func(c, init Matrix[float32]) {
		return func(c, init Matrix[float32]) {
			new(scratch[float32]).sweep(tiling[float32]{vector: r.tiles}, &c, &init, &a, &b)
		}
	}
	return slices.EqualFunc(vectorResults(&candidate), vectorResults(&twin), nearlyEqual) && productsAgree(by(candidate), by(twin))
}

func int8RoutinesAgree(candidate, twin int8Routines) bool {
	a := Matrix[float32]{Data: probe(1, probeRows*probeLength), Cols: probeLength, Stride: probeLength}
	for i := range probeRows { // the rows have no outlier, one and two in turn
		row := a.Data[i*probeLength:][:probeLength]
		copy(row[probeLength-2-2*i:], []float32{-10 * float32(i+1), 9 * float32(i+1)}[:i%3])
	}
	values, scales := make([]int8, probeLength*stripWidth), probe(2, stripWidth)
	for i := range values {
		values[i] = int8(i*i%251 - 125)
	}
	by := func(r int8Routines) func(c, init Matrix[float32]) {
		b := r.packNew(values, probeLength, stripWidth, stripWidth, false, scales)
		return func(c, init Matrix[float32]) {
			a.Rows, b.Cols = c.Rows, c.Cols
			r.mul(c, init, a, b, Run{Threads: 1})
		}
	}
	return productsAgree(by(candidate), by(twin))
}

// vectorResults runs every routine but the tiles. It includes the element after each output.
func vectorResults(r *routines[float32]) []float32 {
	const n = probeLength
	results := make([]float32, 0, 70*n+ceilingSums)
	output := func(length int) []float32 {
		start := len(results)
		results = results[:start+length+1]
		return results[start:][:length]
	}
	a, b := probe(1, n), probe(2, n)
	special := slices.Clone(a)
	copy(special[n-6:], []float32{0, 200, -200, float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN())})
	for _, f := range []func(dst, a, b []float32){
		r.add, r.sub, r.mul, r.div, r.min, r.max, r.sigmoidGrad, r.tanhGrad,
		r.pow, r.siluGrad, r.geluGrad, r.geluTanhGrad,
	} {
		f(output(n), special, b)
	}
	for _, f := range []func(dst, x []float32){
		r.neg, r.abs, r.sqrt, r.exp, r.log, r.sigmoid, r.tanh, r.relu, r.sign, r.softplus, r.silu, r.gelu, r.geluTanh,
	} {
		f(output(n), special)
	}
	r.sin(output(n), a)
	r.cos(output(n), a)
	selectionResults(r, output, a, b)
	r.sumLines(output(3), a, n/3)
	r.largestLines(output(3), a, n/3)
	r.spread(output(n), a[:3], n/3)
	r.scaleLines(output(n), a, b, 3, n/3-2, n/3, n/3-1, 2)
	r.mulAdd(output(n), a, b, special)
	r.affine(output(n), a, 2, 3)
	r.expAffine(output(n), a, 1, 2, 3)
	r.keepMask(output(n), 1, 2, drawRange/2, 2)
	stored := r.storeExp(output(n), a, 1)
	copy(output(7), []float32{
		stored, r.sum(a), r.largest(a), r.dot(a, b), r.sumExp(a, 1),
		float32(r.firstAbove(special, 100)), float32(r.firstAbove(a, 100)),
	})
	w, m, v := output(n), output(n), output(n)
	copy(w, a)
	copy(m, a)
	r.abs(v, a)
	r.adam(w, m, v, b, 0.5, 0.9, 0.1, 0.8, 0.2, 0.3, 0.4, 0.6)
	sums := output(ceilingSums)
	copy(sums, probe(4, ceilingSums))
	r.multiplyAdds(sums, 0.5, 3, 2)

	const stride = 2*panelWidth + 1
	matrix := probe(3, panelWidth*stride)
	rowListResults(r, output, a, b)
	r.copyPanel(output(3*panelWidth), matrix, stride, 3, 1)
	r.transpose(output(2*panelWidth*(panelWidth+1)), matrix, panelWidth+1, stride, 2, 1)
	return results
}

// rowListResults runs the routines that read a list of rows, on two groups and two parts.
func rowListResults(r *routines[float32], output func(length int) []float32, a, b []float32) {
	const rows, parts = 2 * dotRows, 2
	width := len(a)
	memory, list := probe(5, parts*width+rows), make([]*float32, rows)
	r.narrow(memory, memory, probe(6, len(memory)))
	copy(output(width), memory)
	for j := range list {
		list[j] = &memory[j*3%rows]
	}
	list = withAhead(list, list)
	r.dots(output(parts*rows), slices.Concat(a, b), list, parts, width)
	r.mix(output(parts*width), b, list, parts, width)
	r.mixNarrow(output(parts*width), b, list, parts, width)
}

// selectionResults runs the routines of bools and ints, and turns what they give into floats.
func selectionResults(r *routines[float32], output func(length int) []float32, a, b []float32) {
	n := len(a)
	holds, ints := make([]bool, n), make([]int, n)
	for _, f := range []func(dst []bool, a, b []float32){r.less, r.lessEqual, r.equal} {
		f(holds, a, a[:1])
		r.where(output(n), holds, a, b)
	}
	r.toInts(ints, a)
	r.fromInts(output(n), ints)
	for _, f := range []func(dst []bool, a, b []int){r.lessInts, r.equalInts} {
		f(holds, ints, ints[:1])
		r.where(output(n), holds, a, b[:1])
	}
	wide := make([]int64, n)
	r.whereWide(wide, holds, []int64{3 << 32}, []int64{-5})
	for i, x := range wide {
		ints[i] = int(x>>32) + int(int32(x))
	}
	fromIntsGo(output(n), ints)
}

// productsAgree compares one product with the twin's. The candidate must then give the same bits in its top left
// corners, one for every tile, and leave what lies outside a corner zero.
func productsAgree(candidate, twin func(c, init Matrix[float32])) bool {
	matrix := func(data []float32) Matrix[float32] {
		return Matrix[float32]{data, probeRows, stripWidth, stripWidth, false}
	}
	const size = probeRows * stripWidth
	init, want, got := matrix(probe(3, size)), matrix(make([]float32, size)), matrix(make([]float32, size))
	twin(got, init)
	if candidate(want, init); !slices.EqualFunc(got.Data, want.Data, nearlyEqual) {
		return false
	}
	cornerAgrees := func(rows, cols int) bool {
		clear(got.Data)
		candidate(got.block(0, 0, rows, cols), init)
		for i, x := range got.Data {
			inside := i/stripWidth < rows && i%stripWidth < cols
			if inside && x != want.Data[i] || !inside && x != 0 {
				return false
			}
		}
		return true
	}
	for _, rows := range []int{1, 2, 3, 4, 5, tileRows, registerRows + 1} {
		for cols := panelWidth; cols <= stripWidth; cols += panelWidth {
			if !cornerAgrees(rows, cols) {
				return false
			}
		}
	}
	return true
}
