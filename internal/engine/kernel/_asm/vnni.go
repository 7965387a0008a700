package main

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
)

// vnni is an x86 machine with one instruction for a step of an int8 product, whose weights are unsigned.
type vnni struct {
	target
	dot func(...operand.Op) // VPDPBUSD
}

func (m vnni) traits() traits {
	facts := m.target.traits()
	facts.byteRows, facts.byteGroup, facts.byteSpare, facts.unsignedBytes = tileRows, 1, 0, true
	return facts
}

// storeBytes narrows the lanes as storeBools does, since each fits an int8.
func (m vnni) storeBytes(v vector, to address) { m.storeBools(v, to) }

func (m vnni) byteProducts() (func(address) []vector, func(vector, []vector, vector)) {
	load := func(from address) []vector { return []vector{m.broadcast(from)} }
	return load, func(sum vector, group []vector, weights vector) { m.dot(group[0], weights, sum) }
}

// byteExcess comes from the 128 that made the weights unsigned.
func (m vnni) byteExcess(activations vector) vector { return m.shift(left, activations, 7) }

// newVNNI has AVX-512 VNNI.
func newVNNI(name string) vnni {
	m := newAVX512()
	m.facts.name = name
	return vnni{m, m.VPDPBUSD}
}

// newAVXVNNI has AVX2 and AVX-VNNI, as Intel's processors without AVX-512 do.
func newAVXVNNI() vnni {
	m := newAVX2()
	m.facts.name = "avxvnni"
	return vnni{m, func(operands ...operand.Op) {
		m.Instruction(&ir.Instruction{Opcode: "VPDPBUSD", Operands: operands, Inputs: operands, Outputs: operands[2:], ISA: []string{"AVXVNNI"}})
	}}
}

var shortDot = regexp.MustCompile(`VPDPBUSD +Y(\d+), Y(\d+), Y(\d+)`)

// print gives the 256-bit instruction its VEX encoding. Go's assembler would choose EVEX, which needs AVX-512.
func (m vnni) print(code *ir.File) ([]byte, error) {
	text, err := m.target.print(code)
	return shortDot.ReplaceAllFunc(text, func(line []byte) []byte {
		const prefix66, opcode = 1, 0x50
		rm, v, reg := threeRegisters(shortDot.FindSubmatch(line)[1:])
		return fmt.Appendf(nil, "LONG $0x%02x%02x%02xc4; BYTE $0x%02x // %s",
			opcode, ^v&15<<3|1<<2|prefix66, 0xe2^reg>>3<<7^rm>>3<<5, 0xc0|reg&7<<3|rm&7, line)
	}), err
}

// threeRegisters reads the numbers of an instruction's vector registers, and names them for the fields that take them.
func threeRegisters(digits [][]byte) (rm, v, reg int) {
	var numbers [3]int
	for i := range numbers {
		numbers[i], _ = strconv.Atoi(string(digits[i])) // the patterns admit only digits
	}
	return numbers[0], numbers[1], numbers[2]
}
