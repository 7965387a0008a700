package weights

import (
	"sync"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
)

// Borrow returns a parameter with the same memory, which must not be written. Its products keep nothing: they pack a
// block at a time, and widen int8 to floats. So training can multiply by the matrix and by its transpose, in any
// precision, while the matrix is held once.
func (p *Parameter) Borrow() *Parameter {
	return &Parameter{typ: p.typ, values: p.values, loaded: p.loaded, Quantized: p.Quantized, lender: p.Lender()}
}

// Lender returns the parameter that this one was borrowed from, or else itself.
func (p *Parameter) Lender() *Parameter {
	if p.lender != nil {
		return p.lender
	}
	return p
}

// IsBorrowed reports whether the parameter came from [Parameter.Borrow].
func (p *Parameter) IsBorrowed() bool { return p.lender != nil }

// multiplyBorrowed sets c = init + a·region, for a region of a borrowed parameter.
func multiplyBorrowed[T kernel.Float](r Region, c, init, a kernel.Matrix[T], run kernel.Run) {
	p := r.Parameter
	if r.isReshaped() || p.loaded == nil && p.Quantized == nil {
		kernel.MulIn(c, init, a, matrixOf(r, p.Read().Data.([]T)), run)
		return
	}
	p.withLines(func(l lines) {
		if l.plain != nil {
			kernel.MulIn(asFloat32(c), asFloat32(init), asFloat32(a), matrixOf(r, l.plain), run)
		} else {
			l.multiply(r, asFloat32(c), asFloat32(init), asFloat32(a), run)
		}
	})
}

// lines reads a loaded or int8 matrix as floats, along the axis that suits the form that it has now.
type lines struct {
	areColumns bool
	length     int
	read       func(dst []float32, line int)
	plain      []float32 // the rows, if they are there as floats
}

// withLines keeps the matrix in its form during use, which must not call the parameter's methods.
func (p *Parameter) withLines(use func(lines)) {
	if q := p.Quantized; q != nil {
		q.matrix.withLines(func(l storedLines[int8]) {
			use(lines{areColumns: l.areColumns, length: l.length, read: func(dst []float32, line int) {
				l.read(lastQuarter(dst), line)
				q.widen(dst, line, l.areColumns)
			}})
		})
		return
	}
	p.loaded.withLines(func(l storedLines[float32]) { use(lines(l)) })
}

const (
	// A block of lines has about blockElements, and a multiple of blockLines.
	blockElements = 1 << 18
	blockLines    = 128
)

var lineBlocks = sync.Pool{New: func() any { return new([]float32) }}

// multiply reads a block of lines at a time. A block gives some columns of c, or else some terms of all its sums.
func (l lines) multiply(r Region, c, init, a kernel.Matrix[float32], run kernel.Run) {
	first, count, start, length := r.Row, r.Rows, r.Column, r.Columns
	if l.areColumns {
		first, count, start, length = start, length, first, count
	}
	memory := lineBlocks.Get().(*[]float32)
	defer lineBlocks.Put(memory)
	step := max(1, blockElements/l.length/blockLines) * blockLines
	for from := 0; from < count && c.Rows > 0 && !run.Stopped(); from += step {
		n := min(step, count-from)
		block := kernel.Grown(memory, n*l.length)
		kernel.Bands(run.Threads, n, blockLines/4, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				l.read(block[i*l.length:][:l.length], first+from+i)
			}
		})
		b := kernel.Matrix[float32]{Data: block[start:], Rows: n, Cols: length, Stride: l.length}
		if l.areColumns != r.Transposed {
			kernel.MulIn(someColumns(c, from, n), someColumns(init, from, n), a, b.T(), run)
		} else {
			kernel.MulIn(c, init, someColumns(a, from, n), b, run)
			init = c
		}
	}
}

// someColumns returns a view. A matrix without data stays without.
func someColumns(m kernel.Matrix[float32], first, count int) kernel.Matrix[float32] {
	if m.Transposed {
		first *= m.Stride
	}
	if m.Cols = count; m.Data != nil {
		m.Data = m.Data[first:]
	}
	return m
}
