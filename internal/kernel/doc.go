// Package kernel is arithmetic on slices: matrix products, vector maths and the pool of threads
// that shares them out. It knows nothing of graphs.
//
// float32 runs on assembly chosen at start-up. Every routine has a Go twin, which serves float64,
// other processors and the purego build tag. The assembly is written by the module in _asm.
//
// # Reproducibility
//
// Different sets of kernels agree within rounding. Within one set:
//
//   - An element of [Mul] or [MulPacked] is its initial value followed by one chain of
//     multiply-adds in the order of k. Its bits do not depend on the other rows or columns, on the
//     number of threads, or on splitting k over two calls.
//   - An element of [MulSmall] or [MulInt8] does not depend on the other rows or columns.
//   - An elementwise result does not depend on its position or on the length of the slice.
//   - Sum, Dot, Softmax and LogSumExp keep their bits when zeros (for the last two, -Inf) are appended.
//
// On amd64 the float32 products treat denormal numbers as zero, because they slow some processors
// a hundredfold.
//
// A threads argument of zero or less means every core. Operands that do not fit each other are a
// fault in the caller, and panic.
package kernel

//go:generate go run -C _asm .
