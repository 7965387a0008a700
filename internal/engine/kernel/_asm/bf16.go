package main

import (
	"fmt"
	"regexp"

	"github.com/mmcloughlin/avo/ir"
)

// bf16 is avx512 with AVX-512 BF16. Neither avo nor Go's assembler knows its instructions, so one with the
// same kinds of operands stands in for each until the registers are allocated, and print then encodes it.
type bf16 struct{ avx512 }

func newBF16() bf16 {
	m := newAVX512()
	m.facts.name = "bf16"
	return bf16{m}
}

// encodings has, for each stand-in, the real instruction: its name, and its prefix and opcode in the map 0F38.
var encodings = map[string]struct {
	name           string
	prefix, opcode int
}{
	"VPDPWSSD": {"VDPBF16PS", 0b10, 0x52},
	"VPMULLD":  {"VCVTNE2PS2BF16", 0b11, 0x72},
}

func (m bf16) accumulateFactor(sum, factor, b vector) { m.VPDPWSSD(b, factor, sum) }

// rounded has the lanes of low as bfloat16 in its lower half, and those of high in its upper half.
func (m bf16) rounded(low, high vector) vector { return m.apply(m.VPMULLD, low, high) }

func (m bf16) print(code *ir.File) ([]byte, error) {
	text, err := m.avx512.print(code)
	standIn := regexp.MustCompile(`(VPDPWSSD|VPMULLD) +Z(\d+), Z(\d+), Z(\d+)`)
	return standIn.ReplaceAllFunc(text, func(line []byte) []byte {
		parts := standIn.FindSubmatch(line)
		e := encodings[string(parts[1])]
		rm, v, reg := threeRegisters(parts[2:])
		inverted := func(register, bit int) int { return ^register >> bit & 1 }
		p0 := inverted(reg, 3)<<7 | inverted(rm, 4)<<6 | inverted(rm, 3)<<5 | inverted(reg, 4)<<4 | 0b10
		p1 := ^v&15<<3 | 1<<2 | e.prefix
		p2 := 0b10<<5 | inverted(v, 4)<<3 // 512 bits, and no mask
		return fmt.Appendf(nil, "LONG $0x%02x%02x%02x62; WORD $0x%02x%02x // %s Z%d, Z%d, Z%d",
			p2, p1, p0, 0xc0|reg&7<<3|rm&7, e.opcode, e.name, rm, v, reg)
	}), err
}

func (m bf16) storeRounded(v vector, to address) { m.VMOVUPS(m.inRegister(m.rounded(v, v)).AsY(), to) }

func (m bf16) pairing() func(x, y vector) vector {
	lanes := m.facts.lanes
	zip := m.variable(m.table("zipHalves", lanes, func(i int) uint32 { return uint32(i | (lanes+i)<<16) }))
	return func(x, y vector) vector { return m.apply(m.VPERMW, m.rounded(x, y), zip) }
}
