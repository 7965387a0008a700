// Package weights holds a model's parameters, and multiplies by them.
//
// A [Parameter] has its values by rows. The product kernels read them "packed" instead: copied into panels of
// a few columns each. Packing costs about as much as multiplying by a few rows, so a [Multiplier] packs
// once, shares the result among all plans, and packs again only after a write. The table in format.go says
// how each encoding is packed.
//
// A parameter that is borrowed, as an adapter's base is in training, keeps no packed form: see [Parameter.Borrow].
//
// # Memory
//
// A loaded matrix and its packed forms lie outside the Go heap, in [Block] values. The collector lets garbage grow
// as large as the live heap, so weights inside it would double a service's memory.
//
// A slice does not keep a block alive, so no slice of one leaves this package. Products and look-ups of rows use
// it here, while they hold the block. Every other use goes through [Parameter.Read], which first moves the
// matrix into the heap. So there is nothing to close, and nothing that a caller can keep for too long.
package weights
