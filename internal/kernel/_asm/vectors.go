package main

import "math"

// walk is a pass over several slices at once.
type walk struct {
	*routine
	pointers map[string]scalar
	slices   []string
	left     scalar // the elements still to come

	offset int   // of the current vector from the pointers, in bytes
	part   *tail // of the current vector
}

// walk starts a pass that is as long as the first slice.
func (r *routine) walk(slices ...string) *walk {
	w := &walk{routine: r, pointers: map[string]scalar{}, slices: slices, left: r.length(slices[0])}
	for _, name := range slices {
		w.pointers[name] = r.pointer(name)
	}
	return w
}

func (w *walk) get(slice string) vector    { return w.load(at(w.pointers[slice], w.offset), w.part) }
func (w *walk) set(slice string, v vector) { w.store(v, at(w.pointers[slice], w.offset), w.part) }

// blocks runs body on each vector of as many blocks of the given size as are left.
// The vectors of a block must not depend on each other.
func (w *walk) blocks(vectors int, body func(i int)) {
	w.while(w.left, vectors*w.lanes, func() {
		w.interleave(vectors, func(i int) {
			w.offset = i * w.lanes * word
			body(i)
		})
		w.offset = 0
		for _, name := range w.slices {
			w.increaseBy(w.pointers[name], vectors*w.lanes*word)
		}
	})
}

// each runs body on every vector that is left. The last few elements take the same instructions as the rest.
func (w *walk) each(body func()) {
	w.blocks(1, func(int) { body() })
	w.unlessZero(w.left, func() {
		w.part = w.tail(w.left)
		body()
		w.part = nil
	})
}

// eachApart is each for a body with a long chain of instructions, and nothing carried between vectors.
func (w *walk) eachApart(body func()) {
	if chains := w.traits().chains; chains > 1 {
		w.blocks(chains, func(int) { body() })
	}
	w.each(body)
}

// padded replaces the lanes of v that are past the end.
func (w *walk) padded(v, padding vector) vector {
	if w.part == nil {
		return v
	}
	return w.choose(w.part.mask, v, padding)
}

// fold combines the lanes of v, leaving width results in the first lanes.
func (r *routine) fold(v vector, width int, combine func(a, b vector) vector) vector {
	for distance := r.lanes / 2; distance >= width; distance /= 2 {
		v = combine(v, r.exchange(v, distance))
	}
	return v
}

// total returns the combination of all terms from the routine. Vector i always joins running total i%4:
// after the whole blocks the totals rotate, and the last step gives the same for every rotation.
// So appending neutral elements changes no bit.
func (w *walk) total(neutral float64, combine func(a, b vector) vector, term func() vector) {
	var totals [4]vector
	for i := range totals {
		totals[i] = w.variable(w.number(neutral))
	}
	w.blocks(len(totals), func(i int) { w.assign(totals[i], combine(totals[i], term())) })
	w.each(func() {
		next := combine(totals[0], w.padded(term(), w.number(neutral)))
		for i, v := range []vector{totals[1], totals[2], totals[3], next} {
			w.assign(totals[i], v)
		}
	})
	all := combine(combine(totals[0], totals[2]), combine(totals[1], totals[3]))
	w.storeLane(w.fold(all, 1, combine), w.result())
}

func elementwise(f *file) {
	binary := func(name, formula string, op func(r *routine, a, b vector) vector) {
		f.define(name, "(dst, a, b []float32)", "sets dst[i] = "+formula, func(r *routine) {
			w := r.walk("dst", "a", "b")
			w.each(func() { w.set("dst", op(r, w.get("a"), w.get("b"))) })
		})
	}
	binary("add", "a[i] + b[i]", (*routine).add)
	binary("sub", "a[i] - b[i]", (*routine).sub)
	binary("mul", "a[i] * b[i]", (*routine).mul)
	binary("div", "a[i] / b[i]", (*routine).div)
	binary("min", "min(a[i], b[i])", (*routine).min)
	binary("max", "max(a[i], b[i])", (*routine).max)
	binary("sigmoidGrad", "b[i] * a[i] * (1 - a[i])", (*routine).sigmoidGrad)
	binary("tanhGrad", "b[i] * (1 - a[i]*a[i])", (*routine).tanhGrad)

	unary := func(name string, each func(*walk, func()), op func(r *routine, x vector) vector) {
		f.define(name, "(dst, x []float32)", "sets dst[i] = "+name+"(x[i])", func(r *routine) {
			w := r.walk("dst", "x")
			each(w, func() { w.set("dst", op(r, w.get("x"))) })
		})
	}
	unary("neg", (*walk).each, (*routine).neg)
	unary("abs", (*walk).each, (*routine).abs)
	unary("sqrt", (*walk).each, (*routine).sqrt)
	unary("exp", (*walk).eachApart, (*routine).exp)
	unary("log", (*walk).each, (*routine).log)
	unary("sigmoid", (*walk).eachApart, (*routine).sigmoid)
	unary("tanh", (*walk).eachApart, (*routine).tanh)
	unary("relu", (*walk).each, (*routine).relu)

	f.twin("affine", "(dst, x []float32, scale, shift float32)", func(r *routine) {
		w, scale, shift := r.walk("dst", "x"), r.param("scale"), r.param("shift")
		w.each(func() { w.set("dst", r.mulAdd(w.get("x"), scale, shift)) })
	})
	f.twin("expAffine", "(dst, x []float32, offset, scale, shift float32)", func(r *routine) {
		w, offset, scale, shift := r.walk("dst", "x"), r.param("offset"), r.param("scale"), r.param("shift")
		w.eachApart(func() { w.set("dst", r.mulAdd(r.exp(r.sub(w.get("x"), offset)), scale, shift)) })
	})
	f.twin("keepMask", "(dst []float32, low, high, threshold uint32, kept float32)", keepMask)
	f.twin("adam", "(w, m, v, grad []float32, gradScale, beta1, rest1, beta2, rest2, rate, epsilon, decay float32)", adam)
}

func reductions(f *file) {
	f.twin("sum", "(x []float32) float32", func(r *routine) {
		w := r.walk("x")
		w.total(0, r.add, func() vector { return w.get("x") })
	})
	f.twin("largest", "(x []float32) float32", func(r *routine) {
		w := r.walk("x")
		w.total(math.Inf(-1), r.max, func() vector { return w.get("x") })
	})
	f.twin("dot", "(a, b []float32) float32", func(r *routine) {
		w := r.walk("a", "b")
		w.total(0, r.add, func() vector { return r.mul(w.get("a"), w.get("b")) })
	})
	f.twin("sumExp", "(x []float32, offset float32) float32", func(r *routine) {
		w, offset := r.walk("x"), r.param("offset")
		w.total(0, r.add, func() vector { return r.exp(r.sub(w.get("x"), offset)) })
	})
	f.twin("storeExp", "(dst, x []float32, offset float32) float32", func(r *routine) {
		w, offset := r.walk("dst", "x"), r.param("offset")
		w.total(0, r.add, func() vector {
			term := r.exp(r.sub(w.get("x"), offset))
			w.set("dst", term)
			return term
		})
	})
	f.twin("firstAbove", "(x []float32, threshold float32) int", firstAbove)
}

func firstAbove(r *routine) {
	w, threshold := r.walk("x"), r.param("threshold")
	w.each(func() {
		bits := r.maskBits(r.less(threshold, w.padded(w.get("x"), threshold)))
		r.unlessZero(bits, func() {
			index := r.integer(-1)
			r.multiply(index, w.left)
			r.increase(index, r.length("x"))
			r.increase(index, r.firstLane(bits))
			r.storeInt(index, r.result())
			r.leave()
		})
	})
	r.storeInt(r.length("x"), r.result())
}

// keepMask follows draw in the kernel package. It steps the first product of the hash by addition.
func keepMask(r *routine) {
	golden := uint32(0x9e3779b1)
	w, high, kept := r.walk("dst"), r.param("high"), r.param("kept")
	threshold := r.unary(toFloat, r.param("threshold"))
	counter := r.binary(mulInt, r.binary(addInt, r.param("low"), r.laneNumbers()), r.splat(golden))
	w.each(func() {
		x := r.binary(xor, r.binary(xor, counter, r.shift(right, counter, 16)), high)
		x = r.binary(mulInt, x, r.splat(0x21f0aaad))
		x = r.binary(mulInt, r.binary(xor, x, r.shift(right, x, 15)), r.splat(0x735a2d97))
		w.set("dst", r.choose(r.less(r.unary(toFloat, r.shift(right, x, 8)), threshold), r.number(0), kept))
		r.assign(counter, r.binary(addInt, counter, r.splat(golden*uint32(r.lanes))))
	})
}

func adam(r *routine) {
	const tinyMoment = 1e-30
	restore := r.flushDenormals()
	w := r.walk("w", "m", "v", "grad")
	gradScale, rate, epsilon, decay := r.param("gradScale"), r.param("rate"), r.param("epsilon"), r.param("decay")
	beta1, rest1, beta2, rest2 := r.param("beta1"), r.param("rest1"), r.param("beta2"), r.param("rest2")
	flushed := func(x vector) vector { return r.choose(r.less(r.abs(x), r.number(tinyMoment)), r.number(0), x) }
	w.each(func() {
		g := r.mul(w.get("grad"), gradScale)
		mean := r.mulAdd(beta1, w.get("m"), r.mul(rest1, g))
		square := r.mulAdd(beta2, w.get("v"), r.mul(r.mul(rest2, g), g))
		weight := w.get("w")
		w.set("m", flushed(mean))
		w.set("v", flushed(square))
		w.set("w", r.sub(weight, r.mulAdd(decay, weight, r.div(r.mul(rate, mean), r.add(r.sqrt(square), epsilon)))))
	})
	restore()
}
