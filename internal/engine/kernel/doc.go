// Package kernel is arithmetic on slices: matrix products, vector maths and the pool of threads
// that shares them out. It knows nothing of graphs.
//
// The arithmetic runs on the first set of assembly in its line that suits the processor and that passes
// a short comparison with its Go twin at start-up:
//
//	          amd64                                          arm64
//	float32   AVX-512, AVX2                                  NEON
//	bfloat16  AMX, AVX-512 BF16                              BFMMLA
//	int8      AMX, AVX-512 VNNI, AVX-VNNI, AVX-512, AVX2     I8MM, SDOT, NEON
//
// The twins also serve float64, other processors and the purego build tag. The module in _asm writes all the
// assembly from one description.
//
// The tests cover every set that the processor runs. On amd64, these test all the arm64 sets, and then NEON alone:
//
//	GOARCH=arm64 go test -exec 'qemu-aarch64 -cpu max' .
//	GOARCH=arm64 go test -exec 'qemu-aarch64 -cpu cortex-a53' .
//
// # Reproducibility
//
// Different sets of kernels agree within rounding. Within one set:
//
//   - An element of [Mul] or [MulPacked] is its initial value followed by one chain of
//     multiply-adds in the order of k. Its bits do not depend on the other rows or columns, on the
//     number of threads, or on splitting k over two calls.
//   - In [BF16] the same holds, if k is split at a multiple of 32.
//   - An element of [MulSmall] or [MulInt8] does not depend on the other rows or columns.
//   - An elementwise result does not depend on its position or on the length of the slice.
//   - Sum, Dot, Softmax and LogSumExp keep their bits when zeros (for the last two, -Inf) are appended,
//     and when many lines are done in one call.
//
// The amd64 assembly for products and for Adam treats denormal numbers as zero, because they slow some processors
// a hundredfold.
//
// A threads argument of zero or less means every core. Operands that do not fit each other are a
// fault in the caller, and panic.
package kernel

//go:generate go run -C _asm .
