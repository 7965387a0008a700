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

// probeLength takes in a block of four vectors, a single one and a tail, at every vector width.
const probeLength = 4*16 + 16 + 13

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
	return slices.EqualFunc(vectorResults(&candidate), vectorResults(&twin), nearlyEqual) &&
		tilesAgree(candidate.tiles, twin.tiles, func(rows, cols int) (Matrix[float32], operand[float32]) {
			const depth = 5
			return Matrix[float32]{Data: probe(1, rows*depth), Stride: depth},
				operand[float32]{probe(2, depth*cols), depth, panelWidth, depth * panelWidth}
		})
}

// vectorResults runs every routine but the tiles. It includes the element after each output.
func vectorResults(r *routines[float32]) []float32 {
	const n = probeLength
	results := make([]float32, 0, 40*n)
	output := func(length int) []float32 {
		start := len(results)
		results = results[:start+length+1]
		return results[start:][:length]
	}
	a, b := probe(1, n), probe(2, n)
	special := slices.Clone(a)
	copy(special[n-6:], []float32{0, 200, -200, float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN())})
	for _, f := range []func(dst, a, b []float32){r.add, r.sub, r.mul, r.div, r.min, r.max, r.sigmoidGrad, r.tanhGrad} {
		f(output(n), special, b)
	}
	for _, f := range []func(dst, x []float32){r.neg, r.abs, r.sqrt, r.exp, r.log, r.sigmoid, r.tanh, r.relu} {
		f(output(n), special)
	}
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

	const stride = 2*panelWidth + 1
	matrix := probe(3, panelWidth*stride)
	r.dots(output(dotRows), a[:stride-2], matrix, stride)
	r.copyPanel(output(3*panelWidth), matrix, stride, 3)
	r.transpose(output(2*panelWidth*(panelWidth+1)), matrix, panelWidth+1, stride, 2)
	return results
}

// tilesAgree runs each tile twice over, on the top left corner of one product, and compares it with the twin's.
func tilesAgree(candidate, twin tileTable[float32], operands func(rows, cols int) (Matrix[float32], operand[float32])) bool {
	const height, width = 2 * tileRows, stripWidth
	a, b := operands(height, width)
	init := Matrix[float32]{Data: probe(3, height*width), Stride: width}
	want := Matrix[float32]{Data: make([]float32, height*width), Rows: height, Cols: width, Stride: width}
	new(scratch[float32]).sweep(twin, want, init, a, b)
	got := make([]float32, height*width)
	for row, widths := range candidate {
		for panel, run := range widths {
			clear(got)
			run(&tile[float32]{
				a: a.Data, b: b.data, c: got, init: init.Data, ahead: b.data, count: 2, depth: b.depth,
				aRow: a.Stride, cRow: width, initRow: width, bStep: b.step, bPanel: b.panel,
			})
			for i, x := range got {
				if inside := i/width < 2*(row+1) && i%width < (panel+1)*panelWidth; inside && !nearlyEqual(x, want.Data[i]) || !inside && x != 0 {
					return false
				}
			}
		}
	}
	return true
}
