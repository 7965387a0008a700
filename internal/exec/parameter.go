package exec

import (
	"sync"
	"sync/atomic"

	"github.com/gorgoseq/gorgoseq/internal/kernel"
	"github.com/gorgoseq/gorgoseq/internal/op"
	"gorgonia.org/tensor"
)

// Parameter is a value that outlives graphs. Any number of runs may read it at once,
// but a write must not overlap them.
type Parameter struct {
	typ     op.Type
	version atomic.Uint64
	values  func() op.Array
	// Quantized is set for a matrix held as int8, which cannot be written.
	Quantized *Quantized

	shared sync.Map // what plans derive from the values, such as packed forms
}

// Quantized is a row-major int8 matrix with one scale per column, or per row.
type Quantized struct {
	Values []int8
	Scales []float32
	ByRow  bool
}

// NewParameter takes over an array.
func NewParameter(a op.Array) *Parameter {
	return &Parameter{typ: a.Type, values: func() op.Array { return a }}
}

// NewValueless returns a parameter that has only a type. Reading it panics with an [*op.Error].
func NewValueless(t op.Type) *Parameter {
	return &Parameter{typ: t, values: func() op.Array {
		op.Failf("the store holds only the shapes of its parameters")
		return op.Array{}
	}}
}

// NewQuantized takes over an int8 matrix. Its float32 form is made only if something asks for it.
func NewQuantized(q *Quantized, rows, columns int) *Parameter {
	p := &Parameter{typ: op.Type{Dtype: tensor.Float32, Shape: []int{rows, columns}}, Quantized: q}
	p.values = sync.OnceValue(func() op.Array {
		values := make([]float32, rows*columns)
		for row := range rows {
			q.decodeRow(values[row*columns:][:columns], row)
		}
		return op.Array{Type: p.typ, Data: values}
	})
	return p
}

// Quantize returns the int8 form of a float32 matrix.
func (p *Parameter) Quantize(byRow bool) *Parameter {
	rows, columns := p.typ.Shape[0], p.typ.Shape[1]
	matrix := kernel.Matrix[float32]{Data: p.Read().Data.([]float32), Rows: rows, Cols: columns, Stride: columns}
	q := &Quantized{Values: make([]int8, rows*columns), ByRow: byRow}
	if !byRow {
		q.Scales = make([]float32, columns)
		kernel.Quantize(q.Values, q.Scales, matrix)
		return NewQuantized(q, rows, columns)
	}
	q.Scales = make([]float32, rows)
	for row := range rows {
		column := kernel.Matrix[float32]{Data: matrix.Data[row*columns:], Rows: columns, Cols: 1, Stride: 1}
		kernel.Quantize(q.Values[row*columns:][:columns], q.Scales[row:row+1], column)
	}
	return NewQuantized(q, rows, columns)
}

func (q *Quantized) decodeRow(dst []float32, row int) {
	for column, v := range q.Values[row*len(dst):][:len(dst)] {
		if q.ByRow {
			dst[column] = float32(v) * q.Scales[row]
		} else {
			dst[column] = float32(v) * q.Scales[column]
		}
	}
}

// Type is the parameter's dtype and shape.
func (p *Parameter) Type() op.Type { return p.typ }

// Read returns the parameter's memory, which the caller must not change.
func (p *Parameter) Read() op.Array { return p.values() }

// Write lets change alter the values in place, and marks what was packed from them as stale.
func (p *Parameter) Write(change func(op.Array)) {
	defer p.version.Add(1)
	change(p.values())
}
