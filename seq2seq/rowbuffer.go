package seq2seq

import (
	"reflect"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/kernel"
	"github.com/gorgoseq/gorgoseq/internal/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

// rowTree holds a state or a memory between steps.
type rowTree struct {
	tree   nn.Nest[*rowBuffer]
	leaves []*rowBuffer

	fed     nn.Values       // the last input
	headers []*tensor.Dense // its leaves
}

func newRowTree(values nn.Values) rowTree {
	tree := nn.Map(values, newRowBuffer)
	return rowTree{tree: tree, leaves: tree.Leaves(), fed: values, headers: values.Leaves()}
}

// input is what a step is fed. It is built again only when a leaf has moved.
func (t *rowTree) input(rows int) nn.Values {
	moved := false
	for i, buffer := range t.leaves {
		header := buffer.input(rows)
		moved = moved || header != t.headers[i]
		t.headers[i] = header
	}
	if moved {
		i := -1
		t.fed = nn.Map(t.tree, func(nn.Kind, *rowBuffer) *tensor.Dense {
			i++
			return t.headers[i]
		})
	}
	return t.fed
}

// rowBuffer holds one leaf, and moves its rows. While its shape stays the same, it keeps its memory.
type rowBuffer struct {
	kind     nn.Kind
	value    op.Array
	borrowed bool // value lies in a step's result, which the next step overwrites

	own    op.Array
	header *tensor.Dense // of own

	result      *tensor.Dense // the last step's, which is usually the next one's too
	resultArray op.Array
}

func newRowBuffer(kind nn.Kind, t *tensor.Dense) *rowBuffer {
	a := arrayOf(t)
	return &rowBuffer{kind: kind, value: a, own: a, header: t}
}

func arrayOf(t *tensor.Dense) op.Array {
	a, err := op.FromValue(t)
	if err != nil {
		nn.Failf("%v", err)
	}
	return a
}

// input is what a step is fed. A step only appends to a history in its state, so once that grows it
// is fed as empty, and the step's shapes stay the same. A history in the memory is fed whole.
func (b *rowBuffer) input(rows int) *tensor.Dense {
	if hasGrown := b.result != nil; b.kind == nn.KindHistory && hasGrown {
		return op.NewArray(b.value.Shaped(append([]int{0}, b.value.Shape[1:]...)...)).Dense()
	}
	if b.kind == nn.KindRows && b.rows() != rows {
		nn.Failf("the model holds %v where it is asked for %d rows", b.value.Type, rows)
	}
	if b.borrowed {
		b.resize(b.value.Type)
		copyAt(b.own, 0, b.value)
		b.value, b.borrowed = b.own, false
	}
	return b.header
}

// advance takes what a step returned.
func (b *rowBuffer) advance(t *tensor.Dense) {
	if t != b.result {
		b.result, b.resultArray = t, arrayOf(t)
	}
	next := b.resultArray
	if b.kind != nn.KindHistory {
		b.value, b.borrowed = next, true
		return
	}
	joined := op.NewArray(next.Shaped(append([]int{b.value.Shape[0] + next.Shape[0]}, next.Shape[1:]...)...))
	copyAt(joined, 0, b.value)
	copyAt(joined, b.value.Size(), next)
	b.value = joined
}

// undo reverses advance for some rows.
func (b *rowBuffer) undo(selected func(row int) bool) {
	if b.kind != nn.KindRows {
		return
	}
	before := reflect.ValueOf(b.own.Data)
	for row := range b.rows() {
		if width := before.Len() / b.rows(); selected(row) {
			copyAt(b.value, row*width, op.ArrayOf(before.Slice(row*width, (row+1)*width).Interface(), width))
		}
	}
}

// keep makes row rows[i] the new row i.
func (b *rowBuffer) keep(rows []int, threads int) {
	if b.kind == nn.KindShared {
		return
	}
	if !b.borrowed {
		if b.holdsJust(rows) {
			return
		}
		b.own = op.Array{} // the rows must not be copied over each other
	}
	b.gather(rows, threads)
}

// compact is keep for rising rows, which can move in place.
func (b *rowBuffer) compact(rows []int) {
	if b.kind != nn.KindShared && !b.holdsJust(rows) {
		b.gather(rows, 1)
	}
}

// holdsJust reports whether rows lists all of the buffer's, in order.
func (b *rowBuffer) holdsJust(rows []int) bool {
	for i, row := range rows {
		if row != i {
			return false
		}
	}
	return len(rows) == b.rows()
}

func (b *rowBuffer) rows() int {
	if b.value.Rank() <= rowAxis(b.kind) {
		nn.Failf("%v has no axis of rows; mark a value that all rows share with nn.KindShared", b.value.Type)
	}
	return b.value.Shape[rowAxis(b.kind)]
}

func (b *rowBuffer) gather(rows []int, threads int) {
	from, count := b.value, b.rows()
	for _, row := range rows {
		if row < 0 || row >= count {
			nn.Failf("there is no row %d among %d", row, count)
		}
	}
	shape := from.Shape
	if len(rows) != count {
		shape = slices.Clone(shape)
		shape[rowAxis(b.kind)] = len(rows)
	}
	b.resize(from.Shaped(shape...))
	b.value, b.borrowed = b.own, false
	if b.own.Size() == 0 {
		return
	}
	blocks := 1
	if b.kind == nn.KindHistory {
		blocks = shape[0]
	}
	if text, ok := from.Data.([]string); ok {
		gatherRows(b.own.Data.([]string), text, blocks, count, rows, threads)
	} else {
		gatherRows(b.own.Bytes(), from.Bytes(), blocks, count, rows, threads)
	}
}

// bandBytes is about the least copying that is worth another thread.
const bandBytes = 8 << 10

// gatherRows copies from src [blocks, count, ...] to dst [blocks, len(rows), ...]. Each thread
// takes a band of rows, as in a step, so that it finds them in its own cache.
func gatherRows[T any](dst, src []T, blocks, count int, rows []int, threads int) {
	width := len(src) / (blocks * count)
	kernel.Bands(threads, len(rows), bandBytes/(blocks*width), func(from, to int) {
		for block := range blocks {
			for i := from; i < to; i++ {
				copy(dst[(block*len(rows)+i)*width:], src[(block*count+rows[i])*width:][:width])
			}
		}
	})
}

// resize gives own a type, keeping its memory if that is large enough.
func (b *rowBuffer) resize(t op.Type) {
	if b.own.Data != nil && b.own.Equal(t) {
		return
	}
	if b.own.Data != nil && b.own.Dtype == t.Dtype && b.own.Size() >= t.Size() {
		b.own = op.Array{Type: t, Data: reflect.ValueOf(b.own.Data).Slice(0, t.Size()).Interface()}
	} else {
		b.own = op.NewArray(t)
	}
	b.header = b.own.Dense()
}

func copyAt(dst op.Array, offset int, src op.Array) {
	if text, ok := src.Data.([]string); ok {
		copy(dst.Data.([]string)[offset:], text)
	} else {
		copy(dst.Bytes()[offset*int(dst.Dtype.Size()):], src.Bytes())
	}
}
