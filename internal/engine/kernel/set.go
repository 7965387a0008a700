package kernel

import (
	"math"
	"sync"
	"unsafe"
)

// Set is the vector arithmetic of one instruction set. The length of dst, or of the first operand
// where there is no dst, is the number of elements, and may be zero. dst may be the same slice as an input.
type Set[T Float] struct {
	Name string

	// An operand of one element is repeated. Min and Max give NaN if either operand is NaN.
	Add, Sub, Mul, Div, Min, Max func(dst, a, b []T)
	// SigmoidGrad is grad*y*(1-y) and TanhGrad is grad*(1-y*y).
	SigmoidGrad, TanhGrad func(dst, y, grad []T)
	// These multiply grad by the derivative at x.
	SiLUGrad, GELUGrad, GELUTanhGrad func(dst, x, grad []T)
	// Pow has the special cases of math.Pow, and may give zero for a result below 2e-38.
	Pow func(dst, x, y []T)
	// NaN stays NaN. Exp and Sigmoid may give zero for a result below 2e-38.
	Neg, Abs, Sqrt, Exp, Log, Sigmoid, Tanh, Relu func(dst, x []T)
	// Sin and Cos leave angles beyond 2²⁰ to package math.
	Sign, Sin, Cos func(dst, x []T)
	// These activations are 0 at -Inf, and may give zero for a result below 1e-36.
	Softplus, SiLU, GELU, GELUTanh func(dst, x []T)
	// MulAdd is a*b + c.
	MulAdd func(dst, a, b, c []T)
	// Affine is x*scale + shift.
	Affine func(dst, x []T, scale, shift T)
	// ExpAffine is exp(x-offset)*scale + shift.
	ExpAffine func(dst, x []T, offset, scale, shift T)

	// Largest and LogSumExp give -Inf if x is empty or all -Inf, and NaN if it holds one.
	Sum, Largest, LogSumExp func(x []T) T
	Dot                     func(a, b []T) T
	// Softmax gives exactly zero for -Inf, even if x holds nothing else.
	Softmax func(dst, x []T)
	// ArgMax gives the lowest index of the largest element. NaN ranks as -Inf, and an empty x gives 0.
	ArgMax func(x []T) int

	// KeepMask sets dst[i] to zero if Uniform(key, i) < rate, and to 1/(1-rate) otherwise.
	KeepMask func(dst []T, key uint64, rate float64)
	// Adam updates the weights w and the moments m and v in place.
	Adam func(w, m, v, grad []T, step AdamStep)

	routines[T]
	pairs                     *pairRoutines[T] // set if the products are in bfloat16
	scratch, jobs, attentions sync.Pool
	// These are operands to repeat. lowest is the lowest finite number.
	zero, one, lowest [1]T
	ones              [summedRows]T
}

// AdamStep holds the settings of one update:
//
//	g = grad*GradScale
//	m = Beta1*m + (1-Beta1)*g
//	v = Beta2*v + (1-Beta2)*g*g
//	w -= Rate*m/(sqrt(v)+Epsilon) + Decay*w
//
// Bias correction belongs in Rate and Epsilon. Moments below 1e-30 are stored as zero, so that they
// never decay into denormals.
type AdamStep struct{ GradScale, Beta1, Beta2, Rate, Epsilon, Decay float64 }

// tinyMoment is the magnitude below which Adam stores a moment as zero.
const tinyMoment = 1e-30

// routines is what an instruction set supplies. They trust their callers with lengths; newSet adds
// the checks and the operations that are made of several routines.
type routines[T Float] struct {
	name string

	add, sub, mul, div, min, max, sigmoidGrad, tanhGrad func(dst, a, b []T)
	neg, abs, sqrt, exp, log, sigmoid, tanh, relu       func(dst, x []T)

	pow, siluGrad, geluGrad, geluTanhGrad func(dst, a, b []T)
	sign, softplus, silu, gelu, geluTanh  func(dst, x []T)
	// sin and cos copy the angles beyond largestAngle, and return the size of the largest angle.
	sin, cos func(dst, x []T) T

	// The assembly for these needs widestVector elements.
	less, lessEqual, equal func(dst []bool, a, b []T)
	lessInts, equalInts    func(dst []bool, a, b []int)
	where                  func(dst []T, holds []bool, a, b []T)
	whereWide              func(dst []int64, holds []bool, a, b []int64)
	// fromInts and toInts may fail on a number that does not fit 32 bits, and then do not return 0.
	fromInts func(dst []T, x []int) uint32
	toInts   func(dst []int, x []T) uint32

	// sumLines and largestLines have an element of dst for each line of x, and spread is the other way round.
	sumLines, largestLines, spread func(dst, x []T, width int)

	scaleLines func(dst, x, factors []T, lines, width, dstStride, xStride, factorStride int)

	mulAdd    func(dst, a, b, c []T)
	affine    func(dst, x []T, scale, shift T)
	expAffine func(dst, x []T, offset, scale, shift T)

	sum, largest func(x []T) T
	dot          func(a, b []T) T
	// sumExp adds up exp(x-offset), and storeExp also keeps the terms.
	sumExp   func(x []T, offset T) T
	storeExp func(dst, x []T, offset T) T
	// firstAbove gives the first index with x[i] > threshold, or len(x).
	firstAbove func(x []T, threshold T) int

	// keepMask writes kept where draw(low, high, i) >= threshold, and zero elsewhere.
	keepMask func(dst []T, low, high, threshold uint32, kept T)
	// adam takes rest1 = 1-beta1 and rest2 = 1-beta2.
	adam func(w, m, v, grad []T, gradScale, beta1, rest1, beta2, rest2, rate, epsilon, decay T)
	// multiplyAdds adds a*b to each sum, so many times. The length is a multiple of ceilingSums.
	multiplyAdds func(sums []T, a, b T, turns int)

	tiles tileTable[T]
	// bestHeight, if set, is that of the tiles for a product whose rows no one tile covers.
	bestHeight int
	// row_list.go describes these.
	dots, mix, mixNarrow func(dst, x []T, rows []*T, parts, width int)
	narrow               func(dst, keys, values []T)
	// copyPanel sets dst[k*panelWidth+j] to src[k*stride+j], for k below depth. Like transpose, it
	// fetches into the cache what lies ahead elements after each line that it reads.
	copyPanel func(dst, src []T, stride, depth, ahead int)
	// transpose sets dst[i*dstStride+j] to src[j*srcStride+i], for j below panelWidth and i below blocks*panelWidth.
	transpose func(dst, src []T, dstStride, srcStride, blocks, ahead int)
}

var (
	active32 = newSet(firstSound(nativeRoutines(), goRoutines[float32](), routinesAgree))
	active64 = newSet(goRoutines[float64]())
)

// For returns the fastest set that this processor runs.
func For[T Float]() *Set[T] {
	if s, ok := any(active32).(*Set[T]); ok {
		return s
	}
	return any(active64).(*Set[T])
}

func newSet[T Float](r routines[T]) *Set[T] {
	lowest := -math.MaxFloat32
	if unsafe.Sizeof(T(0)) == 8 {
		lowest = -math.MaxFloat64
	}
	s := &Set[T]{Name: r.name, routines: r, one: [1]T{1}, lowest: [1]T{T(lowest)}}
	SpreadAny(s.ones[:], s.one[:], summedRows)
	binary := func(f func(dst, a, b []T)) func(dst, a, b []T) {
		return func(dst, a, b []T) { f(dst, a[:len(dst)], b[:len(dst)]) }
	}
	unary := func(f func(dst, x []T)) func(dst, x []T) {
		return func(dst, x []T) { f(dst, x[:len(dst)]) }
	}
	repeating := func(f func(dst, a, b []T)) func(dst, a, b []T) {
		return func(dst, a, b []T) { f(dst, fitted(a, len(dst)), fitted(b, len(dst))) }
	}
	s.Add, s.Sub, s.Mul, s.Div = repeating(r.add), repeating(r.sub), repeating(r.mul), repeating(r.div)
	s.Min, s.Max = repeating(r.min), repeating(r.max)
	s.Pow, s.SiLUGrad, s.GELUGrad, s.GELUTanhGrad = binary(r.pow), binary(r.siluGrad), binary(r.geluGrad), binary(r.geluTanhGrad)
	s.Sign, s.Sin, s.Cos = unary(r.sign), ofAnyAngle(r.sin, math.Sin), ofAnyAngle(r.cos, math.Cos)
	s.Softplus, s.SiLU, s.GELU, s.GELUTanh = unary(r.softplus), unary(r.silu), unary(r.gelu), unary(r.geluTanh)
	s.SigmoidGrad, s.TanhGrad = binary(r.sigmoidGrad), binary(r.tanhGrad)
	s.Neg, s.Abs, s.Sqrt, s.Relu = unary(r.neg), unary(r.abs), unary(r.sqrt), unary(r.relu)
	s.Exp, s.Log, s.Sigmoid, s.Tanh = unary(r.exp), unary(r.log), unary(r.sigmoid), unary(r.tanh)
	s.MulAdd = func(dst, a, b, c []T) { s.mulAdd(dst, a[:len(dst)], b[:len(dst)], c[:len(dst)]) }
	s.Affine = func(dst, x []T, scale, shift T) { s.affine(dst, x[:len(dst)], scale, shift) }
	s.ExpAffine = func(dst, x []T, offset, scale, shift T) { s.expAffine(dst, x[:len(dst)], offset, scale, shift) }
	s.Sum, s.Largest = r.sum, r.largest
	s.Dot = func(a, b []T) T { return s.dot(a, b[:len(a)]) }
	s.LogSumExp, s.Softmax, s.ArgMax, s.KeepMask = s.logSumExp, s.softmax, s.argMax, s.dropoutMask
	s.Adam = func(w, m, v, grad []T, step AdamStep) {
		n := len(w)
		s.adam(w, m[:n], v[:n], grad[:n], T(step.GradScale), T(step.Beta1), T(1-step.Beta1),
			T(step.Beta2), T(1-step.Beta2), T(step.Rate), T(step.Epsilon), T(step.Decay))
	}
	s.scratch.New = func() any { return new(scratch[T]) }
	s.jobs.New = func() any { return new(product[T]) }
	return s
}

// fitted checks that an operand has n elements, or one to repeat.
func fitted[T any](x []T, n int) []T {
	if len(x) == 1 {
		return x
	}
	return x[:n]
}

// largestAngle is the size up to which the assembly can take multiples of π from an angle accurately.
const largestAngle = 1 << 20

// ofAnyAngle completes the work of sin or cos: what they leave beyond largestAngle is an angle.
func ofAnyAngle[T Float](routine func(dst, x []T) T, exact func(float64) float64) func(dst, x []T) {
	return func(dst, x []T) {
		if routine(dst, x[:len(dst)]) <= largestAngle {
			return
		}
		for i, v := range dst {
			if angle := float64(v); math.Abs(angle) > largestAngle {
				dst[i] = T(exact(angle))
			}
		}
	}
}
