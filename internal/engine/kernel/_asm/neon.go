package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
)

// neon is arm64's vector unit. Its dot product instruction is optional.
type neon struct {
	*arm64
	dot bool
}

func newNEON(name string, dot bool) neon {
	return neon{newARM64(traits{
		name: name, lanes: 4, registers: 32, rowsPerPointer: 1, byteRows: 6, byteGroup: 1, byteSpare: 2,
	}), dot}
}

// The encodings of the instructions, without their register numbers. Go's assembler knows few of them.
var (
	neonBinary = map[binaryOp]encoding{
		add: {"fadd.4s", 0x4e20d400}, sub: {"fsub.4s", 0x4ea0d400}, mul: {"fmul.4s", 0x6e20dc00}, div: {"fdiv.4s", 0x6e20fc00},
		larger: {"fmax.4s", 0x4e20f400}, smaller: {"fmin.4s", 0x4ea0f400},
		and: {"and.16b", 0x4e201c00}, or: {"orr.16b", 0x4ea01c00}, xor: {"eor.16b", 0x6e201c00},
		addInt: {"add.4s", 0x4ea08400}, subInt: {"sub.4s", 0x6ea08400}, mulInt: {"mul.4s", 0x4ea09c00},
		largerInt: {"smax.4s", 0x4ea06400},
		zipLow:    {"zip1.4s", 0x4e803800}, zipHigh: {"zip2.4s", 0x4e807800},
		zipLowPairs: {"zip1.2d", 0x4ec03800}, zipHighPairs: {"zip2.2d", 0x4ec07800},
	}
	neonUnary = map[unaryOp]encoding{
		sqrt: {"fsqrt.4s", 0x6ea1f800}, toFloat: {"scvtf.4s", 0x4e21d800}, toInt: {"fcvtns.4s", 0x4e21a800},
		truncate: {"fcvtzs.4s", 0x4ea1b800},
	}
	// These ask whether the first operand is greater, so compare swaps them.
	neonCompare = map[comparison]encoding{
		less: {"fcmgt.4s", 0x6ea0e400}, lessEqual: {"fcmge.4s", 0x6e20e400}, same: {"fcmeq.4s", 0x4e20e400},
		lessInt: {"cmgt.4s", 0x4ea03400}, sameInt: {"cmeq.4s", 0x6ea08c00},
	}
	fmla         = encoding{"fmla.4s", 0x4e20cc00}
	fmlaByLane   = encoding{"fmla.4s by lane 0", 0x4f801000}
	evenLanes    = encoding{"uzp1.4s", 0x4e801800}
	oddLanes     = encoding{"uzp2.4s", 0x4e805800}
	widenBytes   = encoding{"uxtl.8h", 0x2f08a400}
	widenHalves  = encoding{"uxtl.4s", 0x2f10a400}
	bsl          = encoding{"bsl.16b", 0x6e601c00}
	narrowWords  = encoding{"xtn.4h", 0x0e612800}
	narrowHalves = encoding{"xtn.8b", 0x0e212800}
	sdot         = encoding{"sdot.4s by lane 0", 0x4f80e000}
	smull        = encoding{"smull.8h", 0x0e20c000}
	smull2       = encoding{"smull2.8h", 0x4e20c000}
	addp         = encoding{"addp.8h", 0x4e60bc00}
	sadalp       = encoding{"sadalp.4s", 0x4e606800}
)

// encoded emits an instruction whose result is a new register.
func (m neon) encoded(e encoding, sources ...vector) vector {
	dst := m.ZMM()
	m.encode(e, dst, writes, sources...)
	return dst
}

// assembled is encoded for an instruction that Go's assembler knows. The result is its last argument.
func (m neon) assembled(format string, sources ...operand.Op) vector {
	dst := m.ZMM()
	m.emit(format, writes, append(sources, dst)...)
	return dst
}

// keptConstants is how many registers a routine can spare for constants.
const keptConstants = 22

// splat builds a constant once, on entry to the routine, while there are registers for it.
// Zero is cheaper to make where it is needed.
func (m neon) splat(bits uint32) vector {
	if bits == 0 {
		return m.assembled("VMOVI $0, V%d.B16")
	}
	build := func() vector { return m.assembled("VDUP R%d, V%d.S4", m.integer(int(bits))) }
	if name := fmt.Sprint(bits); len(m.constants) < keptConstants || m.constants[name] != nil {
		return m.onEntry(name, build)
	}
	return build()
}

func (m neon) laneNumbers() vector {
	v := m.splat(0)
	for lane := 1; lane < 4; lane++ {
		m.emit(fmt.Sprintf("VMOV R%%d, V%%d.S[%d]", lane), updates, m.integer(lane), v)
	}
	return v
}

func (m neon) variable(v vector) vector { return m.assembled("VMOV V%d.B16, V%d.B16", v) }
func (m neon) assign(dst, v vector)     { m.emit("VMOV V%d.B16, V%d.B16", writes, v, dst) }

func (m neon) tail(count scalar) *tail {
	return &tail{count, m.encoded(neonCompare[lessInt], m.assembled("VDUP R%d, V%d.S4", count), m.laneNumbers())}
}

// eachLane runs move for the lanes of a tail, as there are no masked loads and stores.
func (m neon) eachLane(part *tail, move func(lane int)) {
	done := m.newLabel()
	move(0)
	for lane := 1; lane < 3; lane++ {
		m.branch(part.count, equal, lane, done)
		move(lane)
	}
	m.Label(done)
}

func (m neon) load(from address, part *tail) vector {
	if part == nil {
		return m.assembled("FMOVQ %s, F%d", from)
	}
	v := m.splat(0)
	m.eachLane(part, func(lane int) {
		m.emit(fmt.Sprintf("VMOV V%%d.S[0], V%%d.S[%d]", lane), updates, m.factor(from.Offset(lane*word)), v)
	})
	return v
}

func (m neon) store(v vector, to address, part *tail) {
	if part == nil {
		m.emit("FMOVQ F%d, %s", reads, v, to)
		return
	}
	m.eachLane(part, func(lane int) { m.storeLane(m.exchange(v, lane), to.Offset(lane*word)) })
}

func (m neon) factor(from address) vector { return m.assembled("FMOVS %s, F%d", from) }
func (m neon) broadcast(from address) vector {
	return m.assembled("VDUP V%d.S[0], V%d.S4", m.factor(from))
}
func (m neon) storeLane(v vector, to address)        { m.emit("FMOVS F%d, %s", reads, v, to) }
func (m neon) storeQuad(v vector, _ int, to address) { m.store(v, to, nil) }

func (m neon) binary(op binaryOp, a, b vector) vector { return m.encoded(neonBinary[op], a, b) }
func (m neon) unary(op unaryOp, v vector) vector      { return m.encoded(neonUnary[op], v) }

func (m neon) shift(op shiftOp, v vector, bits int) vector {
	e := map[shiftOp]encoding{left: {"shl.4s", 0x4f005400}, right: {"ushr.4s", 0x6f000400}, rightSigned: {"sshr.4s", 0x4f000400}}[op]
	amount := 64 - bits
	if op == left {
		amount = 32 + bits
	}
	return m.encoded(encoding{fmt.Sprint(e.name, " by ", bits), e.bits | uint32(amount)<<16}, v)
}

func (m neon) mulAdd(a, b, c vector) vector {
	sum := m.variable(c)
	m.accumulate(sum, a, b)
	return sum
}

func (m neon) accumulate(sum, a, b vector)            { m.encode(fmla, sum, updates, a, b) }
func (m neon) accumulateFactor(sum, factor, b vector) { m.encode(fmlaByLane, sum, updates, b, factor) }

func (m neon) exchange(v vector, distance int) vector {
	return m.assembled(fmt.Sprintf("VEXT $%d, V%%d.B16, V%%d.B16, V%%d.B16", distance*word), v, v)
}

func (m neon) compare(test comparison, a, b vector) mask { return m.encoded(neonCompare[test], b, a) }

func (m neon) loadBools(from address) vector {
	return m.encoded(widenHalves, m.encoded(widenBytes, m.factor(from)))
}

func (m neon) storeBools(v vector, to address) { m.storeBytes(v, to) }

func (m neon) loadInts(from address) (low, high vector) {
	first, second := m.load(from, nil), m.load(from.Offset(4*word), nil)
	return m.encoded(evenLanes, first, second), m.encoded(oddLanes, first, second)
}

func (m neon) storeInts(low, high vector, to address) {
	m.store(m.binary(zipLow, low, high), to, nil)
	m.store(m.binary(zipHigh, low, high), to.Offset(4*word), nil)
}

func (m neon) choose(which mask, yes, no vector) vector {
	v := m.variable(which)
	m.encode(bsl, v, updates, yes, no)
	return v
}

// maskBits has 16 bits for each lane.
func (m neon) maskBits(which mask) scalar {
	bits := m.GP64()
	m.emit("FMOVD F%d, R%d", writes, m.encoded(narrowWords, which), bits)
	return bits
}

func (m neon) firstLane(bits scalar) scalar {
	for _, format := range []string{"RBIT R%d, R%d", "CLZ R%d, R%d", "LSR $4, R%d, R%d"} {
		m.emit(format, writes, bits, bits)
	}
	return bits
}

func (m neon) storeBytes(v vector, to address) {
	m.storeLane(m.encoded(narrowHalves, m.encoded(narrowWords, v)), to)
}

func (m neon) byteProducts() (func(address) []vector, func(vector, []vector, vector)) {
	if m.dot {
		load := func(from address) []vector { return []vector{m.factor(from)} }
		return load, func(sum vector, group []vector, weights vector) { m.encode(sdot, sum, updates, weights, group[0]) }
	}
	// The 16-bit sums of two products are at most 2*127*127.
	load := func(from address) []vector { return []vector{m.broadcast(from)} }
	return load, func(sum vector, group []vector, weights vector) {
		low, high := m.encoded(smull, weights, group[0]), m.encoded(smull2, weights, group[0])
		m.encode(sadalp, sum, updates, m.encoded(addp, low, high))
	}
}

func (m neon) byteExcess(vector) vector { return m.splat(0) }
