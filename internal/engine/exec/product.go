package exec

import (
	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/engine/weights"
)

// matrixView is where an operand of a product lies. Its rows and columns are those after transposing.
type matrixView struct {
	view
	rows, columns int
	transposed    bool
}

// matrixOperand locates a matrix, or a stack of them.
func (c *compiler) matrixOperand(v *value, transposed bool) matrixView {
	m := matrixView{c.matrix(v, v.Last()), v.Shape[v.Rank()-2], v.Last(), transposed}
	if transposed {
		m.rows, m.columns = m.columns, m.rows
	}
	return m
}

// matrixAt returns matrix i of a stack.
func matrixAt[T kernel.Float](f *frame, m *matrixView, i int) kernel.Matrix[T] {
	storedRows := m.rows
	if m.transposed {
		storedRows = m.columns
	}
	return kernel.Matrix[T]{
		Data: elements[T](f, m.origin)[i*storedRows*m.stride:],
		Rows: m.rows, Cols: m.columns, Stride: m.stride, Transposed: m.transposed,
	}
}

// multiplier sets c = init + a·b. It was made for one right operand b. An init without data is zero.
type multiplier[T kernel.Float] func(f *frame, c, init, a kernel.Matrix[T], run kernel.Run)

// A chain is a run of instructions through which each thread takes its own rows, without waiting
// for the others. A product joins one only up to these sizes, because every thread then reads all
// of the weights, which must fit in its cache. A larger product is shared out by the kernel.
const (
	chainedRows    = weights.FewRows
	chainedWeights = 1 << 20
)

// lowerProduct emits v = in[0]·in[1], plus in[2] if there is one.
func lowerProduct[T kernel.Float](c *compiler, v *value, def product) {
	if v.Rank() == 3 {
		lowerStackedProduct[T](c, v, def)
		return
	}
	a := c.matrixOperand(v.in[0], def.TransA)
	multiply, reads := rightOperand[T](c, v.in[1], def.TransB)
	if multiply = deferrable(c, v, def, multiply); def.TransA {
		reads = append(reads, whole(a.view))
	} else {
		reads = append(reads, byItem(a.view, a.rows))
	}
	var init *matrixView
	if len(v.in) == 3 {
		init = &matrixView{view: c.matrix(v.in[2], v.Last()), rows: a.rows, columns: v.Last()}
		if v.in[2].Rank() == 1 { // a bias: with a stride of 0, every row starts from it
			init.stride, reads = 0, append(reads, whole(init.view))
		} else {
			reads = append(reads, byItem(init.view, a.rows))
		}
	}
	c.output(v)
	out := c.matrixOperand(v, false)
	run := func(f *frame, from, to, threads int) {
		var start kernel.Matrix[T]
		if init != nil {
			start = rowsOf[T](f, init, from, to)
		}
		multiply(f, rowsOf[T](f, &out, from, to), start, rowsOf[T](f, &a, from, to), kernel.Run{Threads: threads, Precision: f.precision, Done: f.done})
		f.checkContext() // a product that stopped early has left rubbish
	}
	in := &instruction{items: a.rows, reads: reads, writes: []*buffer{out.buffer}}
	if canJoinChain(a, v.in[1]) {
		in.run = func(f *frame, from, to int) { run(f, from, to, 1) }
		in.threaded = func(f *frame, rows int) { run(f, 0, rows, f.threads) }
	} else {
		in.run, in.serial = func(f *frame, from, to int) { run(f, from, to, f.threads) }, true
	}
	c.emit(in)
}

// canJoinChain reports whether a·b is a small product of rows by stored weights. Borrowed ones do not
// count, because they would be packed again for every few rows.
func canJoinChain(a matrixView, b *value) bool {
	r, isStored := storedRegion(b)
	isSmall := a.rows <= chainedRows && b.Size() <= chainedWeights
	return isStored && !r.Parameter.IsBorrowed() && isSmall && !a.transposed
}

// rowsOf returns the rows of a matrix from from to to-1. For a transposed one, from must be 0.
func rowsOf[T kernel.Float](f *frame, m *matrixView, from, to int) kernel.Matrix[T] {
	return someRows(matrixAt[T](f, m, 0), from, to-from)
}

// rightOperand returns the function that multiplies by b, and the memory that it reads. Weights are
// packed once and kept; a matrix that all steps of a loop share was packed before the loop; any other
// is packed as it is multiplied.
func rightOperand[T kernel.Float](c *compiler, b *value, transposed bool) (multiplier[T], []read) {
	if r, isStored := storedRegion(b); isStored {
		r.Transposed = transposed
		stored := weights.NewMultiplier[T](r)
		return func(_ *frame, c, init, a kernel.Matrix[T], run kernel.Run) { stored.Multiply(c, init, a, run) }, nil
	}
	if is[packed](b) {
		panels := c.view(b)
		rows, columns := packedDims(b, transposed)
		return func(f *frame, c, init, a kernel.Matrix[T], run kernel.Run) {
			data := elements[T](f, panels.origin)[:kernel.PackedLen[T](rows, columns)]
			kernel.MulPacked(c, init, a, kernel.Packed[T]{Data: data, Rows: rows, Cols: columns, Precision: f.precision}, run)
		}, []read{whole(panels)}
	}
	right := c.matrixOperand(b, transposed)
	return func(f *frame, c, init, a kernel.Matrix[T], run kernel.Run) {
		kernel.MulIn(c, init, a, matrixAt[T](f, &right, 0), run)
	}, []read{whole(right.view)}
}

func packedDims(b *value, transposed bool) (rows, columns int) {
	if transposed {
		return b.Last(), b.Lead()
	}
	return b.Lead(), b.Last()
}

// lowerPacked emits the packing of a computed matrix, for the products in a loop that follows.
func lowerPacked[T kernel.Float](c *compiler, v *value, def packed) {
	b := c.matrixOperand(v.in[0], def.transposed)
	length := kernel.PackedLen[T](b.rows, b.columns)
	out := c.temporary(byteSize(op.Type{Dtype: v.Dtype, Shape: []int{length}}))
	c.views[v] = out
	c.emitWhole(out, func(f *frame) {
		kernel.Pack(f.precision, elements[T](f, out.origin)[:length], matrixAt[T](f, &b, 0), f.threads)
	}, b.view)
}

// lowerStackedProduct emits one product for each item of two stacks, as attention needs. These
// matrices are small and used once, so they are not packed.
func lowerStackedProduct[T kernel.Float](c *compiler, v *value, def product) {
	a, b := c.matrixOperand(v.in[0], def.TransA), c.matrixOperand(v.in[1], def.TransB)
	c.output(v)
	out := c.matrixOperand(v, false)
	c.emitRows(out.view, v.Lead(), v.Size()*a.columns, func(f *frame, from, to int) {
		for i := from; i < to; i++ {
			kernel.MulSmall(matrixAt[T](f, &out, i), matrixAt[T](f, &a, i), matrixAt[T](f, &b, i))
		}
	}, byItem(a.view, v.Lead()), byItem(b.view, v.Lead()))
}
