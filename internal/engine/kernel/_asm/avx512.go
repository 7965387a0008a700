package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
)

// avx512 needs AVX-512 F, DQ and BW.
type avx512 struct{ x86 }

func newAVX512() avx512 {
	return avx512{newX86(traits{
		name: "avx512", lanes: 16, registers: 32, rowsPerPointer: 3, chains: 4,
		byteRows: 6, byteGroup: 2, byteSpare: 2,
	})}
}

// splat broadcasts one word. The linker aligns data to 32 bytes, so a whole vector would often
// straddle two cache lines.
func (m avx512) splat(bits uint32) vector {
	return m.broadcast(m.table(fmt.Sprintf("word%08x", bits), 2, func(int) uint32 { return bits }))
}

func (m avx512) tail(count scalar) *tail {
	lanes := m.K()
	m.VPCMPGTD(m.laneNumbers(), m.everyLane(count), lanes)
	return &tail{count, lanes}
}

func (m avx512) load(from address, part *tail) vector {
	if part == nil {
		return m.variable(from)
	}
	v := m.fresh()
	m.VMOVUPS_Z(from, part.mask, v)
	return v
}

func (m avx512) store(v vector, to address, part *tail) {
	if part == nil {
		m.VMOVUPS(m.inRegister(v), to)
	} else {
		m.VMOVUPS(m.inRegister(v), part.mask, to)
	}
}

func (m avx512) storeQuad(v vector, quad int, to address) { m.VEXTRACTF32X4(operand.U8(quad), v, to) }

func (m avx512) exchange(v vector, distance int) vector {
	switch distance {
	case 8:
		return m.apply(m.VSHUFF32X4, swapHalves, v, v)
	case 4:
		return m.apply(m.VSHUFF32X4, swapNeighbours, v, v)
	}
	return m.exchangeInQuads(v, distance)
}

func (m avx512) compare(test comparison, a, b vector) mask { return m.compareInto(m.K(), test, a, b) }
func (m avx512) storeBools(v vector, to address)           { m.VPMOVDB(v, to) }

func (m avx512) choose(which mask, yes, no vector) vector {
	v := m.variable(no)
	m.VMOVUPS(yes, which, v)
	return v
}

func (m avx512) maskBits(which mask) scalar {
	bits := m.GP64()
	m.KMOVW(which, bits.As32())
	return bits
}

func (m avx512) storeBytes(v vector, to address) { m.VPMOVSWB(m.signsAndMagnitudes(v), to) }
