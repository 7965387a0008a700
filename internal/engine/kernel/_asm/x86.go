package main

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is what AVX2 and AVX-512 have in common.
type x86 struct {
	*build.Context
	facts     traits
	constants map[string]address
}

func newX86(facts traits) x86 { return x86{build.NewContext(), facts, map[string]address{}} }

func (m x86) traits() traits          { return m.facts }
func (m x86) context() *build.Context { return m.Context }
func (m x86) enter()                  {}

func (m x86) leave() {
	m.VZEROUPPER()
	m.RET()
}

func (m x86) flushDenormals() (restore func()) {
	const flushToZero, denormalsAreZero = 1 << 15, 1 << 6
	saved, control := m.AllocLocal(8), m.GP32()
	m.VSTMXCSR(saved)
	m.MOVL(saved, control)
	m.ORL(operand.U32(flushToZero|denormalsAreZero), control)
	m.MOVL(control, saved.Offset(4))
	m.VLDMXCSR(saved.Offset(4))
	return func() { m.VLDMXCSR(saved) }
}

func (m x86) moved(from operand.Op) scalar {
	s := m.GP64()
	m.MOVQ(from, s)
	return s
}

func (m x86) integer(n int) scalar          { return m.moved(operand.I32(n)) }
func (m x86) loadInt(from address) scalar   { return m.moved(from) }
func (m x86) copyInt(s scalar) scalar       { return m.moved(s) }
func (m x86) storeInt(s scalar, to address) { m.MOVQ(s, to) }
func (m x86) increase(s, by scalar)         { m.ADDQ(by, s) }
func (m x86) increaseBy(s scalar, n int)    { m.ADDQ(operand.I32(n), s) }
func (m x86) multiply(s, by scalar)         { m.IMULQ(by, s) }
func (m x86) toBytes(words scalar)          { m.SHLQ(operand.U8(2), words) }

func (m x86) branch(s scalar, c condition, n int, label string) {
	m.CMPQ(s, operand.I32(n))
	jumps := map[condition]func(operand.Op){below: m.JLT, atLeast: m.JGE, equal: m.JEQ}
	jumps[c](operand.LabelRef(label))
}

func (m x86) prefetch(at address, level int) {
	if level == 1 {
		m.PREFETCHT0(at)
	} else {
		m.PREFETCHT1(at)
	}
}

// claim is PREFETCHW, which Haswell takes for a no-op. Go's assembler does not know it, so PREFETCHNTA
// stands in for it until print.
func (m x86) claim(at address) { m.PREFETCHNTA(at) }

var claimStandIn = regexp.MustCompile(`PREFETCHNTA +((\d*)\((\w+)\))\n`)

// encodeClaim writes 0F 0D /1, with a base register and a displacement of 32 bits.
func encodeClaim(line []byte) []byte {
	parts := claimStandIn.FindStringSubmatch(string(line))
	displacement, _ := strconv.Atoi(parts[2]) // none is 0
	base := registerNumber(parts[3])
	return fmt.Appendf(nil, "LONG $0x8c0d0f%02x; BYTE $0x%02x; LONG $%d // PREFETCHW %s\n", 0x40|base>>3, 0x20|base&7, displacement, parts[1])
}

func registerNumber(name string) int {
	return slices.Index(strings.Fields("AX CX DX BX SP BP SI DI R8 R9 R10 R11 R12 R13 R14 R15"), name)
}

func (m x86) fresh() reg.VecVirtual {
	if m.facts.lanes == 16 {
		return m.ZMM()
	}
	return m.YMM()
}

// table returns a constant in memory with an even number of lanes.
func (m x86) table(name string, lanes int, lane func(i int) uint32) address {
	if _, ok := m.constants[name]; !ok {
		m.constants[name] = m.StaticGlobal(name)
		m.DataAttributes(attr.RODATA | attr.NOPTR)
		for i := 0; i < lanes; i += 2 {
			m.AddDatum(i*word, operand.U64(uint64(lane(i+1))<<32|uint64(lane(i))))
		}
	}
	return m.constants[name]
}

func (m x86) splat(bits uint32) vector {
	return m.table(fmt.Sprintf("all%08x", bits), m.facts.lanes, func(int) uint32 { return bits })
}

func (m x86) laneNumbers() vector {
	return m.table("laneNumbers", m.facts.lanes, func(i int) uint32 { return uint32(i) })
}

func (m x86) assign(dst, v vector) { m.VMOVUPS(v, dst) }

func (m x86) variable(v vector) vector {
	dst := m.fresh()
	m.assign(dst, v)
	return dst
}

func (m x86) inRegister(v vector) reg.VecVirtual {
	if operand.IsMem(v) {
		v = m.variable(v)
	}
	return v.(reg.VecVirtual)
}

// apply emits an instruction whose last operand is a new register, and returns that.
func (m x86) apply(instruction func(...operand.Op), operands ...operand.Op) vector {
	dst := m.fresh()
	instruction(append(operands, dst)...)
	return dst
}

func (m x86) broadcast(from address) vector  { return m.apply(m.VBROADCASTSS, from) }
func (m x86) storeLane(v vector, to address) { m.VMOVSS(m.inRegister(v).AsX(), to) }

func (m x86) binary(op binaryOp, a, b vector) vector {
	return m.apply(map[binaryOp]func(...operand.Op){
		add: m.VADDPS, sub: m.VSUBPS, mul: m.VMULPS, div: m.VDIVPS, larger: m.VMAXPS, smaller: m.VMINPS,
		and: m.VANDPS, or: m.VORPS, xor: m.VXORPS, addInt: m.VPADDD, subInt: m.VPSUBD, mulInt: m.VPMULLD,
		largerInt: m.VPMAXSD, zipLow: m.VUNPCKLPS, zipHigh: m.VUNPCKHPS, zipLowPairs: m.VUNPCKLPD, zipHighPairs: m.VUNPCKHPD,
	}[op], b, m.inRegister(a))
}

func (m x86) unary(op unaryOp, v vector) vector {
	return m.apply(map[unaryOp]func(...operand.Op){
		sqrt: m.VSQRTPS, toFloat: m.VCVTDQ2PS, toInt: m.VCVTPS2DQ, truncate: m.VCVTTPS2DQ,
	}[op], v)
}

func (m x86) shift(op shiftOp, v vector, bits int) vector {
	shifts := map[shiftOp]func(...operand.Op){left: m.VPSLLD, right: m.VPSRLD, rightSigned: m.VPSRAD}
	return m.apply(shifts[op], operand.U8(bits), m.inRegister(v))
}

func (m x86) mulAdd(a, b, c vector) vector {
	sum := m.variable(c)
	m.accumulate(sum, a, b)
	return sum
}

func (m x86) accumulate(sum, a, b vector)            { m.VFMADD231PS(b, m.inRegister(a), sum) }
func (m x86) factor(from address) vector             { return m.broadcast(from) }
func (m x86) accumulateFactor(sum, factor, b vector) { m.accumulate(sum, factor, b) }

// Selectors that exchange the halves of four items, and the neighbours.
const (
	swapHalves     = operand.U8(0b01_00_11_10)
	swapNeighbours = operand.U8(0b10_11_00_01)
)

// compareInto writes a comparison to dst, which is a vector register or a mask register.
func (m x86) compareInto(dst mask, test comparison, a, b vector) mask {
	switch test {
	case lessInt:
		m.VPCMPGTD(a, m.inRegister(b), dst)
	case sameInt:
		m.VPCMPEQD(b, m.inRegister(a), dst)
	default:
		m.VCMPPS(map[comparison]operand.U8{less: 0x11, lessEqual: 0x12, same: 0}[test], b, m.inRegister(a), dst)
	}
	return dst
}

func (m x86) loadBools(from address) vector { return m.apply(m.VPMOVZXBD, from) }

// permutePairs moves the pair of lanes with the number source(i) to pair i.
func (m x86) permutePairs(name string, v vector, source func(pair int) int) vector {
	order := m.table(name, m.facts.lanes, func(i int) uint32 { return uint32(2*source(i/2) + i%2) })
	return m.apply(m.VPERMPS, v, m.inRegister(order))
}

// loadInts shuffles within groups of four lanes, which leaves the pairs from its two loads alternating.
func (m x86) loadInts(from address) (low, high vector) {
	const evenLanes, oddLanes = operand.U8(0b10_00_10_00), operand.U8(0b11_01_11_01)
	first, second, quads := m.variable(from), m.variable(from.Offset(m.facts.lanes*word)), m.facts.lanes/4
	half := func(lanes operand.U8) vector {
		return m.permutePairs("unzipPairs", m.apply(m.VSHUFPS, lanes, second, first), func(i int) int { return i%quads*2 + i/quads })
	}
	return half(evenLanes), half(oddLanes)
}

func (m x86) storeInts(low, high vector, to address) {
	alternating := func(i int) int { return i%2*m.facts.lanes/4 + i/2 }
	low, high = m.permutePairs("zipPairs", low, alternating), m.permutePairs("zipPairs", high, alternating)
	m.VMOVUPS(m.binary(zipLow, low, high), to)
	m.VMOVUPS(m.binary(zipHigh, low, high), to.Offset(m.facts.lanes*word))
}

func (m x86) exchangeInQuads(v vector, distance int) vector {
	if distance == 2 {
		return m.apply(m.VPERMILPS, swapHalves, v)
	}
	return m.apply(m.VPERMILPS, swapNeighbours, v)
}

func (m x86) firstLane(bits scalar) scalar {
	m.BSFQ(bits, bits)
	return bits
}

// everyLane returns the low half of s in every lane.
func (m x86) everyLane(s scalar) vector {
	v := m.fresh()
	m.VMOVQ(s, v.AsX())
	m.VPBROADCASTD(v.AsX(), v)
	return v
}

// signsAndMagnitudes turns each four activations into their signs, each 0 or -1, followed by their
// magnitudes, all of 16 bits.
func (m x86) signsAndMagnitudes(v vector) reg.VecVirtual {
	return m.inRegister(m.apply(m.VPACKSSDW, m.apply(m.VPABSD, v), m.shift(rightSigned, v, 31)))
}

// byteProducts moves each activation's sign to the weight, since VPMADDUBSW wants one unsigned operand.
// Its 16-bit sums of two products are then at most 2*127*128, and cannot saturate. It inverts the
// weight, which more ports can do than negate it: for a negative a, |a| * ^w is a*w + a.
func (m x86) byteProducts() (func(address) []vector, func(vector, []vector, vector)) {
	ones := m.variable(m.splat(0x0001_0001))
	invert := func(signs, weights, dst vector) { m.VPXOR(signs, weights, dst) }
	if m.facts.lanes == 16 {
		invert = func(signs, weights, dst vector) { m.VPXORD(signs, weights, dst) }
	}
	load := func(from address) []vector { return []vector{m.broadcast(from), m.broadcast(from.Offset(word))} }
	return load, func(sum vector, group []vector, weights vector) {
		products := m.fresh()
		invert(group[0], weights, products)
		m.VPMADDUBSW(products, group[1], products)
		m.VPMADDWD(ones, products, products)
		m.VPADDD(products, sum, sum)
	}
}

func (m x86) byteExcess(activations vector) vector {
	return m.apply(m.VPMINSD, m.splat(0), activations)
}

func (m x86) architecture() string { return "amd64" }

func (m x86) compile() pass.Interface { return pass.Compile }

func (m x86) print(code *ir.File) ([]byte, error) {
	text, err := printer.NewGoAsm(printer.Config{}).Print(code)
	_, body, _ := bytes.Cut(text, []byte("\n\n")) // avo's own header
	return claimStandIn.ReplaceAllFunc(body, encodeClaim), err
}
