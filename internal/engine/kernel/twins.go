package kernel

import "math"

// goRoutines returns the routines in plain Go. They define what the assembly must compute.
func goRoutines[T Float]() routines[T] {
	return routines[T]{
		name: "go",

		add:         eachPair(func(a, b T) T { return a + b }),
		sub:         eachPair(func(a, b T) T { return a - b }),
		mul:         eachPair(func(a, b T) T { return a * b }),
		div:         eachPair(func(a, b T) T { return a / b }),
		min:         eachPair(func(a, b T) T { return min(a, b) }),
		max:         eachPair(func(a, b T) T { return max(a, b) }),
		sigmoidGrad: eachPair(func(y, grad T) T { return grad * y * (1 - y) }),
		tanhGrad:    eachPair(func(y, grad T) T { return grad * (1 - y*y) }),

		neg:     each[T](func(x float64) float64 { return -x }),
		abs:     each[T](math.Abs),
		sqrt:    each[T](math.Sqrt),
		exp:     each[T](math.Exp),
		log:     each[T](math.Log),
		sigmoid: each[T](func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }),
		tanh:    each[T](math.Tanh),
		relu:    each[T](func(x float64) float64 { return max(x, 0) }),

		pow:          eachPair(func(x, y T) T { return T(math.Pow(float64(x), float64(y))) }),
		siluGrad:     timesSlope[T](siluGate.slope),
		geluGrad:     timesSlope[T](geluSlope),
		geluTanhGrad: timesSlope[T](geluTanhGate.slope),

		sign:     each[T](sign),
		softplus: each[T](func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }),
		silu:     each[T](siluGate.value),
		gelu:     each[T](gelu),
		geluTanh: each[T](geluTanhGate.value),
		sin:      sinGo[T], cos: cosGo[T],

		less: lessGo[T], lessEqual: lessEqualGo[T], equal: equalGo[T], lessInts: lessGo[int], equalInts: equalGo[int],
		where: whereGo[T], whereWide: whereGo[int64], fromInts: fromIntsGo[T], toInts: toIntsGo[T],
		sumLines: sumLinesGo[T], largestLines: largestLinesGo[T], spread: SpreadAny[T], scaleLines: scaleLinesGo[T],

		mulAdd: mulAddGo[T], affine: affineGo[T], expAffine: expAffineGo[T],
		sum: sumGo[T], largest: largestGo[T], dot: dotGo[T],
		sumExp: sumExpGo[T], storeExp: storeExpGo[T], firstAbove: firstAboveGo[T],
		keepMask: keepMaskGo[T], adam: adamGo[T], multiplyAdds: multiplyAddsGo[T],
		dots: dotsGo[T], mix: mixGo(func(x T) T { return x }), mixNarrow: mixGo(NarrowValue[T]), narrow: narrowGo[T],
		copyPanel: copyPanelGo[T], transpose: transposeGo[T],
		tiles: tileTable[T]{{tileGo[T]}},
	}
}

func each[T Float](f func(float64) float64) func(dst, x []T) {
	return func(dst, x []T) {
		for i := range dst {
			dst[i] = T(f(float64(x[i])))
		}
	}
}

// stepOf is the distance between the elements of an operand: 0 if its only one is repeated.
func stepOf[T any](x []T) int { return min(len(x)-1, 1) }

func eachPair[T Float](f func(a, b T) T) func(dst, a, b []T) {
	return func(dst, a, b []T) {
		aStep, bStep := stepOf(a), stepOf(b)
		for i := range dst {
			dst[i] = f(a[i*aStep], b[i*bStep])
		}
	}
}

func expGo[T Float](x T) T { return T(math.Exp(float64(x))) }

func mulAddGo[T Float](dst, a, b, c []T) {
	for i := range dst {
		dst[i] = a[i]*b[i] + c[i]
	}
}

func affineGo[T Float](dst, x []T, scale, shift T) {
	for i := range dst {
		dst[i] = x[i]*scale + shift
	}
}

func expAffineGo[T Float](dst, x []T, offset, scale, shift T) {
	for i := range dst {
		dst[i] = expGo(x[i]-offset)*scale + shift
	}
}

func sumGo[T Float](x []T) T {
	var sum float64
	for _, v := range x {
		sum += float64(v)
	}
	return T(sum)
}

func largestGo[T Float](x []T) T {
	top := T(math.Inf(-1))
	for _, v := range x {
		top = max(top, v)
	}
	return top
}

func dotGo[T Float](a, b []T) T {
	var sum float64
	for i, v := range a {
		sum += float64(v) * float64(b[i])
	}
	return T(sum)
}

func sumExpGo[T Float](x []T, offset T) T {
	var sum float64
	for _, v := range x {
		sum += float64(expGo(v - offset))
	}
	return T(sum)
}

func storeExpGo[T Float](dst, x []T, offset T) T {
	expAffineGo(dst, x, offset, 1, 0)
	return sumGo(dst)
}

func firstAboveGo[T Float](x []T, threshold T) int {
	for i, v := range x {
		if v > threshold {
			return i
		}
	}
	return len(x)
}

func keepMaskGo[T Float](dst []T, low, high, threshold uint32, kept T) {
	for i := range dst {
		dst[i] = 0
		if draw(low, high, uint32(i)) >= threshold {
			dst[i] = kept
		}
	}
}

func adamGo[T Float](w, m, v, grad []T, gradScale, beta1, rest1, beta2, rest2, rate, epsilon, decay T) {
	flush := func(x T) T {
		if -tinyMoment < x && x < tinyMoment {
			return 0
		}
		return x
	}
	for i := range w {
		g := grad[i] * gradScale
		mean, square := beta1*m[i]+rest1*g, beta2*v[i]+rest2*g*g
		m[i], v[i] = flush(mean), flush(square)
		w[i] -= rate*mean/(T(math.Sqrt(float64(square)))+epsilon) + decay*w[i]
	}
}

// tileGo computes tiles of one row by one panel, eight sums at a time.
func tileGo[T Float](t *tile[T]) {
	for i := range t.count {
		for j := 0; j < panelWidth; j += 8 {
			var s [8]T
			if t.init != nil {
				s = [8]T(t.init[i*t.initRow+j:])
			}
			s0, s1, s2, s3, s4, s5, s6, s7 := s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
			for k, x := range t.a[i*t.aRow:][:t.depth] {
				b := (*[8]T)(t.b[k*t.bStep+j:])
				s0, s1, s2, s3 = s0+x*b[0], s1+x*b[1], s2+x*b[2], s3+x*b[3]
				s4, s5, s6, s7 = s4+x*b[4], s5+x*b[5], s6+x*b[6], s7+x*b[7]
			}
			*(*[8]T)(t.c[i*t.cRow+j:]) = [8]T{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}

func copyPanelGo[T Float](dst, src []T, stride, depth, _ int) {
	for k := range depth {
		copy(dst[k*panelWidth:][:panelWidth], src[k*stride:])
	}
}

func transposeGo[T Float](dst, src []T, dstStride, srcStride, blocks, _ int) {
	for j := range panelWidth {
		for i, v := range src[j*srcStride:][:blocks*panelWidth] {
			dst[i*dstStride+j] = v
		}
	}
}
