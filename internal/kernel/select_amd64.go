//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func hasAVX2() bool { return cpu.X86.HasAVX2 && cpu.X86.HasFMA }
func hasAVX512() bool {
	return hasAVX2() && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL
}

// nativeRoutines lists the assembly that this processor runs, fastest first.
func nativeRoutines() (list []routines[float32]) {
	if hasAVX512() {
		list = append(list, avx512Routines())
	}
	if hasAVX2() {
		list = append(list, avx2Routines())
	}
	return list
}

func nativeInt8Routines() (list []int8Routines) {
	if hasAVX512() && cpu.X86.HasAVX512VNNI {
		list = append(list, vnniInt8Routines())
	}
	if hasAVX512() {
		list = append(list, avx512Int8Routines())
	}
	if hasAVX2() {
		list = append(list, avx2Int8Routines())
	}
	return list
}
