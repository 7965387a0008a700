//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// nativeRoutines lists the assembly that this processor runs, fastest first.
func nativeRoutines() []routines[float32] { return []routines[float32]{neonRoutines()} }

// squaresPay reports whether a core is likely to be one of Arm's own, such as a Graviton's, on which SMMLA does
// twice the work of SDOT. On Apple's and Qualcomm's it does no more, and on Apple's bfloat16 is slower than
// float32, by the peak rates in github.com/pigirons/cpufp. Those lack SVE, which tells them apart.
func squaresPay() bool { return cpu.ARM64.HasI8MM && cpu.ARM64.HasASIMDDP && cpu.ARM64.HasSVE }

func nativePairRoutines() (list []pairRoutines[float32]) {
	if squaresPay() && hasBFMMLA() {
		r := bfmmlaRoutines()
		r.gain = expectedGain
		list = append(list, r)
	}
	return list
}

func nativeInt8Routines() (list []int8Routines) {
	if squaresPay() {
		list = append(list, i8mmInt8Routines())
	}
	if cpu.ARM64.HasASIMDDP {
		list = append(list, sdotInt8Routines())
	}
	return append(list, neonInt8Routines())
}
