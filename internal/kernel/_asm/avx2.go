package main

import (
	"github.com/mmcloughlin/avo/operand"
)

// avx2 needs AVX2 and FMA.
type avx2 struct{ x86 }

func newAVX2() avx2 {
	return avx2{newX86(traits{
		name: "avx2", lanes: 8, registers: 16, rowsPerPointer: 3, byteGroup: 2, byteSpare: 1, unsignedEvery: 2,
	})}
}

func (m avx2) tail(count scalar) *tail {
	return &tail{count, m.apply(m.VPCMPGTD, m.laneNumbers(), m.everyLane(count))}
}

func (m avx2) load(from address, part *tail) vector {
	if part == nil {
		return m.variable(from)
	}
	v := m.fresh()
	m.VMASKMOVPS(from, part.mask, v)
	return v
}

func (m avx2) store(v vector, to address, part *tail) {
	if part == nil {
		m.VMOVUPS(m.inRegister(v), to)
	} else {
		m.VMASKMOVPS(m.inRegister(v), part.mask, to)
	}
}

func (m avx2) storeQuad(v vector, quad int, to address) {
	if quad == 0 {
		m.VMOVUPS(m.inRegister(v).AsX(), to)
	} else {
		m.VEXTRACTF128(operand.U8(quad), v, to)
	}
}

func (m avx2) exchange(v vector, distance int) vector {
	if distance == 4 {
		return m.apply(m.VPERMPD, swapHalves, v)
	}
	return m.exchangeInQuads(v, distance)
}

func (m avx2) less(a, b vector) mask { return m.apply(m.VCMPPS, lessThan, b, m.inRegister(a)) }

func (m avx2) choose(which mask, yes, no vector) vector {
	otherwise, v := m.inRegister(no), m.fresh()
	m.VBLENDVPS(which, yes, otherwise, v)
	return v
}

func (m avx2) maskBits(which mask) scalar {
	bits := m.GP64()
	m.VMOVMSKPS(which, bits.As32())
	return bits
}

// storeBytes prepares for multiplying in 16 bits, since VPMADDUBSW would saturate. Two weights read as
// one int16 are w = even + 256*odd, where even is unsigned. So with activations a and b,
//
//	a*even + b*odd = a*w + (b-256*a)*(w>>8)
//
// and the weights need one shift in place of widening. A group is two values of a, then two of b-256*a.
func (m avx2) storeBytes(v vector, to address) {
	const evensFirst = operand.U8(0b11_01_10_00)
	mixed := m.binary(subInt, v, m.apply(m.VPSLLQ, operand.U8(32+8), v))
	groups, high := m.inRegister(m.apply(m.VPSHUFD, evensFirst, mixed)), m.XMM()
	m.VEXTRACTI128(operand.U8(1), groups, high)
	m.VPACKSSDW(high, groups.AsX(), high)
	m.VMOVDQU(high, to)
}

func (m avx2) byteWeights(from address, i int) vector {
	if i == 0 {
		return m.variable(from)
	}
	return m.apply(m.VPSRAW, operand.U8(8), m.variable(from))
}

func (m avx2) accumulateBytes(sum, factor, weights vector) {
	m.VPADDD(m.apply(m.VPMADDWD, factor, weights), sum, sum)
}
