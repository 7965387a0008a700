package weights

import (
	"sync"
	"sync/atomic"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
)

// Parameter is a value that outlives graphs. Any number of runs may read it at once,
// but a write must not overlap them.
type Parameter struct {
	typ     op.Type
	version atomic.Uint64 // counts the writes
	values  func() op.Array
	loaded  *loadedMatrix[float32] // nil unless it is a float32 matrix from a file
	// Quantized is set for a matrix held as int8, which cannot be written.
	Quantized *Quantized
	lender    *Parameter // nil unless it is borrowed

	shared sync.Map     // what plans derive from the values, such as packed forms
	use    atomic.Int32 // how plans use it, for [Parameter.ScalesByRow]
}

// NewParameter takes over an array.
func NewParameter(a op.Array) *Parameter {
	return &Parameter{typ: a.Type, values: func() op.Array { return a }}
}

// NewLoaded is [NewParameter] for weights that will probably not be trained. A float32 matrix stays in
// the block that it was read into, or is copied to one if memory is nil. Any other array must be in the heap.
func NewLoaded(a op.Array, memory *Block) *Parameter {
	floats, ok := a.Data.([]float32)
	if !ok || a.Rank() != 2 {
		return NewParameter(a)
	}
	t := a.Type
	m := newLoadedMatrix(floats, memory, t.Lead(), t.Last())
	return &Parameter{typ: t, loaded: m, values: sync.OnceValue(func() op.Array { return op.Array{Type: t, Data: m.values()} })}
}

// NewValueless returns a parameter that has only a type. Reading it panics with an [*op.Error].
func NewValueless(t op.Type) *Parameter {
	return &Parameter{typ: t, values: func() op.Array {
		op.Failf("the store holds only the shapes of its parameters")
		return op.Array{}
	}}
}

// Type is the parameter's dtype and shape.
func (p *Parameter) Type() op.Type { return p.typ }

// Read returns the parameter's values in the heap. The caller must not change them.
func (p *Parameter) Read() op.Array { return p.values() }

// Write lets change alter the values in place, and marks what was packed from them as stale.
func (p *Parameter) Write(change func(op.Array)) {
	defer p.version.Add(1)
	change(p.values())
}

// isAsLoaded reports whether the parameter came from a file, and has not been written since.
func (p *Parameter) isAsLoaded() bool { return p.loaded != nil && p.version.Load() == 0 }

// RowReader returns what copies a row of a matrix that may be packed or int8, and nil for any other parameter.
func (p *Parameter) RowReader() func(dst []float32, row int) {
	switch {
	case p.Quantized != nil:
		return p.Quantized.decodeRow
	case p.loaded != nil:
		return p.loaded.row
	}
	return nil
}
