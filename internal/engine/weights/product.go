package weights

import (
	"runtime"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
)

// Region is a rectangle of a parameter that is the right operand of a product: a whole kernel,
// say, or those rows of it that multiply a cell's state.
type Region struct {
	Parameter     *Parameter
	Row, Column   int  // where the rectangle starts
	Rows, Columns int  // its size, before any transposing
	Stride        int  // the number of elements from one row to the next
	Transposed    bool // the product multiplies by the rectangle's transpose
}

// dims is the size of the region as the product sees it.
func (r Region) dims() (rows, columns int) {
	if r.Transposed {
		return r.Columns, r.Rows
	}
	return r.Rows, r.Columns
}

// start is the index of the region's first element in the parameter.
func (r Region) start() int { return r.Row*r.Stride + r.Column }

// isReshaped reports whether the region's rows are not those of the parameter.
func (r Region) isReshaped() bool { return r.Stride != r.Parameter.typ.Last() }

// matrixOf returns the region as the product sees it, given all of the parameter's values.
func matrixOf[T kernel.Float](r Region, values []T) kernel.Matrix[T] {
	rows, columns := r.dims()
	return kernel.Matrix[T]{Data: values[r.start():], Rows: rows, Cols: columns, Stride: r.Stride, Transposed: r.Transposed}
}

// asFloat32 is for code that only a float32 product reaches.
func asFloat32[T kernel.Float](m kernel.Matrix[T]) kernel.Matrix[float32] {
	return any(m).(kernel.Matrix[float32])
}

// FewRows is the most rows whose product always keeps its panels. Training often multiplies by a matrix only once
// between two updates, with all the rows of a batch, so the first product of more rows after a write keeps none.
const FewRows = 256

// Multiplier multiplies by a region.
type Multiplier[T kernel.Float] struct {
	region         Region
	exact, rounded *packing[T] // for each precision
	screened       *Screened   // nil unless the region may be an output layer
}

// packing is a region in one format.
type packing[T kernel.Float] struct {
	format[T]
	derived[panels[T]]
}

// NewMultiplier returns a multiplier that shares its panels with all others of the region.
func NewMultiplier[T kernel.Float](r Region) *Multiplier[T] {
	if !r.isReshaped() {
		r.Parameter.noteProduct(r.Transposed)
	}
	return &Multiplier[T]{r, packingOf[T](r, r.encodingIn(kernel.Exact)), packingOf[T](r, r.encodingIn(kernel.BF16)), ScreenedOf(r)}
}

func packingOf[T kernel.Float](r Region, e encoding) *packing[T] {
	return shared(r.Parameter, [2]any{r, e}, func() *packing[T] {
		f, spare := formats[e].(format[T]), new([]T)
		return &packing[T]{f, derived[panels[T]]{from: []*Parameter{r.Parameter}, compute: func(threads int) (p panels[T]) {
			run := kernel.Run{Threads: threads, Precision: f.precision}
			if f.replace != nil {
				p = f.replace(r, run)
			}
			if p.multiply == nil {
				p = f.pack(r, spare, run)
			}
			return p
		}}}
	})
}

// Multiply sets c = init + a·region, as [kernel.MulPacked] does.
func (m *Multiplier[T]) Multiply(c, init, a kernel.Matrix[T], run kernel.Run) {
	packed, p := m.exact, m.region.Parameter
	if p.IsBorrowed() {
		multiplyBorrowed(m.region, c, init, a, run)
		return
	}
	if run.Precision == kernel.BF16 {
		packed = m.rounded
	} else if m.screened != nil && m.screened.isFresh() && !packed.isFresh() { // panels would be one more copy
		m.screened.Use(run.Threads, func(s *kernel.Screen) { s.Exact(asFloat32(c), asFloat32(init), asFloat32(a), run) })
		return
	}
	mayStream := packed.streams && a.Rows > FewRows && !p.isAsLoaded()
	if mayStream && packed.skipOnce() {
		kernel.MulIn(c, init, a, matrixOf(m.region, p.Read().Data.([]T)), run)
		return
	}
	panels := packed.get(run.Threads)
	panels.multiply(c, init, a, run)
	runtime.KeepAlive(panels.memory)
}

// Table returns the function that gives embedding·region, row after row. It is computed in full
// precision and shared by all plans, until either is written.
func Table[T kernel.Float](embedding *Parameter, r Region) func(threads int) []T {
	embedding.NoteGather()
	by, rows, width := NewMultiplier[T](r), embedding.typ.Lead(), embedding.typ.Last()
	return shared(r.Parameter, [2]any{r, embedding}, func() *derived[[]T] {
		var table []T
		return &derived[[]T]{from: []*Parameter{embedding, r.Parameter}, compute: func(threads int) []T {
			c := kernel.Matrix[T]{Data: kernel.Grown(&table, rows*r.Columns), Rows: rows, Cols: r.Columns, Stride: r.Columns}
			a := kernel.Matrix[T]{Data: embedding.Read().Data.([]T), Rows: rows, Cols: width, Stride: width}
			by.Multiply(c, kernel.Matrix[T]{}, a, kernel.Run{Threads: threads})
			return c.Data
		}}
	}).get
}
