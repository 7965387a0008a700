//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func hasAVX2() bool { return cpu.X86.HasAVX2 && cpu.X86.HasFMA }
func hasAVX512() bool {
	return hasAVX2() && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL
}

// matrixRoutines is what a matrix unit supplies.
type matrixRoutines struct {
	name                 string
	pairTiles, byteTiles tileTable[float32]
}

// hasAMX also covers the vector instructions that prepare the operands.
func hasAMX() bool {
	vectors := hasAVX512() && cpu.X86.HasAVX512VNNI && cpu.X86.HasAVX512BF16
	return vectors && cpu.X86.HasAMXTile && cpu.X86.HasAMXInt8 && cpu.X86.HasAMXBF16 && mayUseTiles()
}

// signature is the processor's family, model and stepping: EAX of CPUID's leaf 1.
func signature() uint32

func familyOf(signature uint32) uint32 { return signature>>8&0xf + signature>>20&0xff }

// firstZen is the family of AMD's first Zen. Intel's families are all lower.
const firstZen = 0x17

func isZen(signature uint32) bool { return familyOf(signature) >= firstZen }

// splitsVectors reports whether a processor is AMD's Zen or Zen+ (family 17h, models below 30h), which does
// each 256-bit instruction as two. A tall tile then leaves no room for the core's other thread.
func splitsVectors(signature uint32) bool {
	modelGroup := signature >> 16 & 0xf
	return familyOf(signature) == firstZen && modelGroup < 3
}

// nativeRoutines lists the assembly that this processor runs, fastest first.
func nativeRoutines() (list []routines[float32]) {
	if hasAVX512() {
		list = append(list, avx512Routines())
	}
	if hasAVX2() {
		r := avx2Routines()
		if splitsVectors(signature()) {
			r.bestHeight = 3 // tiles of 3 by 32 broadcast half as often as those of 6 by 16
		}
		list = append(list, r)
	}
	return list
}

func nativePairRoutines() (list []pairRoutines[float32]) {
	if hasAMX() {
		r, unit := bf16Routines(), amxRoutines()
		r.name, r.gain, r.tiles, r.matrixTiles = unit.name, measuredGain, nil, unit.pairTiles
		list = append(list, r)
	}
	if hasAVX512() && cpu.X86.HasAVX512BF16 {
		r := bf16Routines()
		if isZen(signature()) { // Intel's vectors multiply pairs at half the speed of float32
			r.gain = measuredGain
		}
		list = append(list, r)
	}
	return list
}

func nativeInt8Routines() (list []int8Routines) {
	if hasAMX() {
		r, unit := vnniInt8Routines(), amxRoutines()
		r.name, r.matrixTiles = unit.name, unit.byteTiles
		list = append(list, r)
	}
	if hasAVX512() && cpu.X86.HasAVX512VNNI {
		list = append(list, vnniInt8Routines())
	}
	if hasAVX2() && cpu.X86.HasAVXVNNI {
		list = append(list, avxvnniInt8Routines())
	}
	if hasAVX512() {
		list = append(list, avx512Int8Routines())
	}
	if hasAVX2() {
		list = append(list, avx2Int8Routines())
	}
	return list
}
