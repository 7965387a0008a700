package rows

import (
	"reflect"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
)

// Fits reports whether [Buffer.Append] can take the rows of more. With mayPad, their other axes may differ.
func (b *Buffer) Fits(more *Buffer, mayPad bool) bool {
	own, other := b.value, more.value
	if own.Dtype != other.Dtype || own.Rank() != other.Rank() {
		return false
	}
	switch b.kind {
	case Leading:
		return mayPad || slices.Equal(own.Shape[1:], other.Shape[1:])
	case Shared:
		return own.Equal(other.Type) && reflect.DeepEqual(own.Data, other.Data)
	}
	return false // histories of different lengths have no common shape
}

// Append adds the rows of more after its own. Where an axis of one is shorter, it is filled up with zeros.
func (b *Buffer) Append(more *Buffer) {
	if b.kind == Shared {
		return
	}
	own, count := b.value, b.rows()
	shape := slices.Clone(own.Shape)
	for axis, size := range more.value.Shape {
		shape[axis] = max(shape[axis], size)
	}
	shape[0] = count + more.rows()
	t := own.Shaped(shape...)
	if isInPlace := !b.borrowed && slices.Equal(shape[1:], own.Shape[1:]) && b.room() >= t.Size(); isInPlace {
		b.resize(t)
	} else {
		b.own = op.NewArray(b.kind.withRows(t, shape[0]+shape[0]/2)) // more will come
		b.resize(t)
		putPadded(b.own, 0, own)
	}
	b.value, b.borrowed = b.own, false
	putPadded(b.own, count, more.value)
}

// putPadded writes src over some rows of dst, none of whose axes is shorter.
func putPadded(dst op.Array, row int, src op.Array) {
	if src.Lead() == 0 || dst.Size() == 0 {
		return
	}
	width := dst.Size() / dst.Lead()
	if slices.Equal(dst.Shape[1:], src.Shape[1:]) {
		copyAt(dst, row*width, src)
		return
	}
	for i := range src.Lead() {
		to := rowAt(dst, row+i)
		reflect.ValueOf(to.Data).Slice(to.Size()/to.Lead()*src.Shape[1], to.Size()).Clear()
		putPadded(to, 0, rowAt(src, i))
	}
}

// rowAt views one row of an array, without its first axis.
func rowAt(a op.Array, row int) op.Array {
	width := a.Size() / a.Lead()
	return op.Array{Type: a.Shaped(a.Shape[1:]...), Data: elements(a, row*width, (row+1)*width).Data}
}

// Append adds the rows of more after its own, with their entries.
func (c *Cache) Append(more *Cache) {
	live := more.liveEntries()
	if c.used+len(live) > c.pool.Lead() {
		c.makeRoom(len(live))
	}
	c.last = append(c.last, c.take(*more, live)...)
}

// Shrunk returns a copy that has just the entries of its rows, which share them as before.
func (c *Cache) Shrunk() *Cache {
	live := c.liveEntries()
	small := &Cache{pool: op.Array{Type: c.pool.Type}, isNarrow: c.isNarrow}
	small.allocate(max(len(live), 1))
	small.last = small.take(*c, live)
	return small
}
