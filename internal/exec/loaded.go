package exec

import (
	"sync"

	"github.com/gorgoseq/gorgoseq/internal/kernel"
	"github.com/gorgoseq/gorgoseq/internal/op"
)

// loaded is the memory of a parameter that came from a file. In inference, most matrices are read only by
// one product, which then packs the matrix into that same memory, so that there is one copy of the weights.
type loaded struct {
	mu     sync.Mutex
	array  op.Array
	isRead bool            // someone has been given the array, so it must stay as it is
	unpack func() op.Array // set if the array has been packed; returns a copy of what it held
}

// NewLoaded is [NewParameter] for weights that will probably not be trained.
func NewLoaded(a op.Array) *Parameter {
	l := &loaded{array: a}
	return &Parameter{typ: a.Type, loaded: l, values: sync.OnceValue(func() op.Array {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.isRead = true; l.unpack != nil {
			return l.unpack()
		}
		return a
	})}
}

// isAsLoaded reports whether the parameter came from a file, and has not been written since.
func (p *Parameter) isAsLoaded() bool { return p.loaded != nil && p.version.Load() == 0 }

// packInPlace fails unless the region is all of a loaded parameter that nothing has read or packed.
func packInPlace[T kernel.Float](r region, threads int) (packed kernel.Packed[T], ok bool) {
	l, t := r.parameter.loaded, r.parameter.typ
	if l == nil || r.rows*r.columns != t.Size() {
		return packed, false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	b := matrixOf(r, l.array.Data.([]T))
	if l.isRead || l.unpack != nil || kernel.PackedLen[T](b.Rows, b.Cols) != t.Size() {
		return packed, false
	}
	packed = kernel.PackInPlace(b, threads)
	l.unpack = func() op.Array {
		a := op.NewArray(t)
		packed.Unpack(matrixOf(r, a.Data.([]T)))
		return a
	}
	return packed, true
}
