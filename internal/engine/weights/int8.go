package weights

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"gorgonia.org/tensor"
)

// Quantized is a row-major int8 matrix with a scale for each row, for each column, or both.
// An element stands for its value times its scales.
type Quantized struct {
	RowScales, ColumnScales []float32 // one may be nil
	matrix                  *loadedMatrix[int8]
}

// Values returns the matrix in the heap. The caller must not change it.
func (q *Quantized) Values() []int8 { return q.matrix.values() }

// NewQuantized holds an int8 matrix as [NewLoaded] holds floats. Its float32 form is made only if something asks for it.
func NewQuantized(values []int8, memory *Block, rows, columns int, rowScales, columnScales []float32) *Parameter {
	q := &Quantized{rowScales, columnScales, newLoadedMatrix(values, memory, rows, columns)}
	p := &Parameter{typ: op.Type{Dtype: tensor.Float32, Shape: []int{rows, columns}}, Quantized: q}
	p.values = sync.OnceValue(func() op.Array {
		floats := make([]float32, rows*columns)
		for row := range rows {
			q.decodeRow(floats[row*columns:][:columns], row)
		}
		return op.Array{Type: p.typ, Data: floats}
	})
	return p
}

// decodeRow writes a row of the matrix as floats.
func (q *Quantized) decodeRow(dst []float32, row int) {
	q.matrix.row(lastQuarter(dst), row)
	q.widen(dst, row, false)
}

// lastQuarter is where a line's values wait to be widened. There no float overwrites one that is still to be read.
func lastQuarter(dst []float32) []int8 {
	return unsafe.Slice((*int8)(unsafe.Pointer(unsafe.SliceData(dst))), 4*len(dst))[3*len(dst):]
}

// widen turns the values of a row or a column, in the last quarter of dst, into floats.
func (q *Quantized) widen(dst []float32, line int, isColumn bool) {
	for i, v := range lastQuarter(dst)[:len(dst)] {
		dst[i] = float32(v)
	}
	for axis, scales := range [2][]float32{q.RowScales, q.ColumnScales} {
		if isOfLine := isColumn == (axis == 1); scales != nil && isOfLine {
			kernel.For[float32]().Mul(dst, dst, scales[line:line+1])
		} else if scales != nil {
			kernel.For[float32]().Mul(dst, dst, scales)
		}
	}
}

func packInt8(r Region, _ *[]float32, _ kernel.Run) (p panels[float32]) {
	r.Parameter.Quantized.matrix.borrow(func(values []int8) { p, _ = int8Panels(r, values, nil) })
	return p
}

func replaceInt8(r Region, _ kernel.Run) (p panels[float32]) {
	r.Parameter.Quantized.matrix.replace(r, func(values []int8, memory *Block) (column func([]int8, int), _ *Block) {
		p, column = int8Panels(r, values, memory)
		return column, p.memory
	})
	return p
}

// int8Panels packs a region, and also returns the reader of its columns. It may overwrite the values if it is given their block.
func int8Panels(r Region, values []int8, memory *Block) (p panels[float32], column func([]int8, int)) {
	q := r.Parameter.Quantized
	rows, columns := r.dims()
	inputScales, outputScales := someScales(q.RowScales, r.Row, r.Rows), someScales(q.ColumnScales, r.Column, r.Columns)
	if r.Transposed {
		inputScales, outputScales = outputScales, inputScales
	}
	if outputScales == nil {
		outputScales = slices.Repeat([]float32{1}, columns)
	}
	var b kernel.PackedInt8
	if memory != nil && kernel.Int8FitsInPlace(rows, columns, r.Transposed) {
		p.memory, b = memory, kernel.PackInt8InPlace(values, rows, columns, outputScales)
	} else {
		var dst []float32
		p.memory, dst = allocate[float32](kernel.PackedInt8Len(rows, columns))
		b = kernel.PackInt8(dst, values[r.start():], rows, columns, r.Stride, r.Transposed, outputScales)
	}
	p.multiply = func(c, init, a kernel.Matrix[float32], run kernel.Run) {
		// The kernel takes no scales along the axis that is summed over. So those move to the left
		// operand: a·(diag(scales)·b) = (a·diag(scales))·b.
		if inputScales != nil {
			scaled := scaledOperands.Get().(*[]float32)
			defer scaledOperands.Put(scaled)
			a = scaleColumns(scaled, a, inputScales)
		}
		kernel.MulInt8(c, init, a, b, run)
	}
	return p, b.Column
}

func someScales(scales []float32, first, count int) []float32 {
	if scales == nil {
		return nil
	}
	return scales[first:][:count]
}

var scaledOperands = sync.Pool{New: func() any { return new([]float32) }}

// scaleColumns returns a copy of a, in *memory, whose column j is multiplied by scales[j].
func scaleColumns(memory *[]float32, a kernel.Matrix[float32], scales []float32) kernel.Matrix[float32] {
	*memory = slices.Grow((*memory)[:0], a.Rows*a.Cols)[:a.Rows*a.Cols]
	for i := range a.Rows {
		row := (*memory)[i*a.Cols:][:a.Cols]
		if !a.Transposed {
			kernel.For[float32]().Mul(row, a.Data[i*a.Stride:][:a.Cols], scales)
			continue
		}
		for j := range row {
			row[j] = a.Data[j*a.Stride+i] * scales[j]
		}
	}
	return kernel.Matrix[float32]{Data: *memory, Rows: a.Rows, Cols: a.Cols, Stride: a.Cols}
}
