package main

import "math"

const signBit = 1 << 31

func (r *routine) add(a, b vector) vector { return r.binary(add, a, b) }
func (r *routine) sub(a, b vector) vector { return r.binary(sub, a, b) }
func (r *routine) mul(a, b vector) vector { return r.binary(mul, a, b) }
func (r *routine) div(a, b vector) vector { return r.binary(div, a, b) }
func (r *routine) neg(x vector) vector    { return r.binary(xor, x, r.splat(signBit)) }
func (r *routine) abs(x vector) vector    { return r.binary(and, x, r.splat(signBit-1)) }
func (r *routine) sqrt(x vector) vector   { return r.unary(sqrt, x) }
func (r *routine) relu(x vector) vector   { return r.binary(larger, r.number(0), x) }

// max and min try both orders, one of which gives a NaN if there is one. Setting more bits leaves it a NaN.
func (r *routine) max(a, b vector) vector {
	return r.binary(or, r.binary(larger, a, b), r.binary(larger, b, a))
}

func (r *routine) min(a, b vector) vector {
	return r.binary(or, r.binary(smaller, a, b), r.binary(smaller, b, a))
}

func (r *routine) sigmoidGrad(y, grad vector) vector {
	return r.mul(r.mul(grad, y), r.sub(r.number(1), y))
}
func (r *routine) tanhGrad(y, grad vector) vector {
	return r.mul(grad, r.mulAdd(r.neg(y), y, r.number(1)))
}

// polynomial evaluates scale times the series with the given coefficients, lowest power first.
func (r *routine) polynomial(x vector, scale float64, coefficients []float64) vector {
	sum := r.number(scale * coefficients[len(coefficients)-1])
	for i := len(coefficients) - 2; i >= 0; i-- {
		sum = r.mulAdd(x, sum, r.number(scale*coefficients[i]))
	}
	return sum
}

// expSeries is the minimax fit of (exp(x)-1)/x for |x| <= ln(2)/2, within 2e-8.
var expSeries = []float64{1, 0.499999981, 0.166665432, 0.0416672018, 0.00836658059, 0.00138825102}

// ln2High has so few bits that its product with an exponent is exact.
const (
	ln2High = 355.0 / 512
	ln2Low  = math.Ln2 - ln2High
)

// reduce splits x into n*ln(2) + rest, and returns the float whose exponent field is n+bias.
func (r *routine) reduce(x vector, bias float64) (power, rest vector) {
	// A float of this size has no fraction, so the sum is rounded, with n+bias in its low bits.
	rounder := r.number(3<<22 + bias)
	rounded := r.mulAdd(x, r.number(math.Log2E), rounder)
	n := r.sub(rounded, rounder)
	return r.shift(left, rounded, 23), r.mulAdd(n, r.number(-ln2Low), r.mulAdd(n, r.number(-ln2High), x))
}

// exp computes 2^(n-1) * 2exp(rest). Halving the power keeps it finite at the top of the range, and
// makes it exactly zero at the bottom.
func (r *routine) exp(x vector) vector {
	x = r.binary(smaller, r.number(89), r.binary(larger, r.number(-87.3), x))
	power, rest := r.reduce(x, 126)
	return r.mul(power, r.mulAdd(rest, r.polynomial(rest, 2, expSeries), r.number(2)))
}

func (r *routine) sigmoid(x vector) vector {
	return r.div(r.number(1), r.add(r.exp(r.neg(x)), r.number(1)))
}

// tanh is e/(e+2) for e = exp(2|x|)-1, which is found without cancellation.
func (r *routine) tanh(x vector) vector {
	size := r.binary(smaller, r.number(10), r.abs(x))
	power, rest := r.reduce(r.add(size, size), 127)
	e := r.mulAdd(r.mul(power, rest), r.polynomial(rest, 1, expSeries), r.sub(power, r.number(1)))
	return r.binary(or, r.div(e, r.add(e, r.number(2))), r.binary(and, x, r.splat(signBit)))
}

// log splits x into 2^n * m with m near 1, and sums the series of ln(m) = 2 atanh((m-1)/(m+1)).
func (r *routine) log(x vector) vector {
	zero, one := r.number(0), r.number(1)
	denormal := r.less(x, r.number(0x1p-126))
	normal := r.choose(denormal, r.mul(x, r.number(0x1p23)), x)
	exponent := r.shift(rightSigned, r.binary(subInt, normal, r.number(math.Sqrt2/2)), 23)
	m := r.binary(subInt, normal, r.shift(left, exponent, 23))
	n := r.sub(r.unary(toFloat, exponent), r.choose(denormal, r.number(23), zero))
	s := r.div(r.sub(m, one), r.add(m, one))
	series := r.polynomial(r.mul(s, s), 2, []float64{1, 1. / 3, 1. / 5, 1. / 7, 1. / 9})
	y := r.mulAdd(n, r.number(ln2High), r.mulAdd(s, series, r.mul(n, r.number(ln2Low))))

	y = r.choose(r.less(zero, x), y, r.number(math.Inf(-1)))
	y = r.choose(r.less(x, zero), r.number(math.NaN()), y)
	return r.choose(r.less(x, r.number(math.Inf(1))), y, x)
}
