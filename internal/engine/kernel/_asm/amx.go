package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
)

// amx is vnni with eight tile registers, each of up to 16 rows of 16 words. Neither avo nor Go's
// assembler knows their instructions, so print encodes them once the other registers are allocated.
type amx struct{ vnni }

func newAMX() amx { return amx{newVNNI("amx")} }

// tileEncodings has each instruction's VEX prefix (2 is F3, and 3 is F2) and its opcode in the map 0F38.
var tileEncodings = map[string]struct{ prefix, opcode int }{
	"LDTILECFG": {0, 0x49}, "TILERELEASE": {0, 0x49}, "TILEZERO": {3, 0x49},
	"TILELOADD": {3, 0x4b}, "TILESTORED": {2, 0x4b},
	"TDPBF16PS": {2, 0x5c}, "TDPBSUD": {2, 0x5e},
}

// onTiles emits an instruction whose operands are tile registers, the result first.
func (m amx) onTiles(name string, registers ...int) {
	i := &ir.Instruction{Opcode: name}
	for _, r := range registers {
		i.Operands = append(i.Operands, operand.U8(r))
	}
	m.context().Instruction(i)
}

// onMemory emits an instruction that moves a tile register from or to rows that lie the address's index apart.
func (m amx) onMemory(name string, register int, rows address) {
	m.context().Instruction(&ir.Instruction{Opcode: name, Operands: []operand.Op{operand.U8(register), rows}, Inputs: []operand.Op{rows}})
}

var (
	tileInstruction = regexp.MustCompile(`(?m)\b(LDTILECFG|TILE[A-Z]+|TDPB\w+)\b.*$`)
	tileRegister    = regexp.MustCompile(`\$0x0(\d)`)
	tileMemory      = regexp.MustCompile(`(\d*)\((\w+)\)(?:\((\w+)\*1\))?`)
)

func (m amx) print(code *ir.File) ([]byte, error) {
	text, err := m.vnni.print(code)
	return tileInstruction.ReplaceAllFunc(text, encodeTileInstruction), err
}

func encodeTileInstruction(line []byte) []byte {
	const noIndex = 4
	words := strings.Fields(string(line))
	var tiles [3]int // for the fields reg, r/m and vvvv
	for i, match := range tileRegister.FindAllSubmatch(line, -1) {
		tiles[i] = int(match[1][0] - '0')
	}
	base, index, operands := 0, 0, fmt.Sprintf("BYTE $0x%02x", 0xc0|tiles[0]<<3|tiles[1])
	if parts := tileMemory.FindStringSubmatch(string(line)); parts != nil {
		displacement, _ := strconv.Atoi(parts[1]) // none is 0
		if base, index = registerNumber(parts[2]), noIndex; parts[3] != "" {
			index = registerNumber(parts[3])
		}
		operands = fmt.Sprintf("WORD $0x%02x%02x; LONG $%d", index&7<<3|base&7, 0x84|tiles[0]<<3, displacement)
	}
	e := tileEncodings[words[0]]
	return fmt.Appendf(nil, "LONG $0x%02x%02x%02xc4; %s // %s", e.opcode, ^tiles[2]&15<<3|e.prefix, 0xe2^index>>3<<6^base>>3<<5,
		operands, tileRegister.ReplaceAllString(strings.Join(words, " "), "TMM$1"))
}
