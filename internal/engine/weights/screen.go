package weights

import (
	"runtime"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
)

// An output layer of so many weights and columns is worth a [kernel.Screen].
const (
	ScreenedWeights = 1 << 23
	screenedColumns = 1 << 14
)

// Screened is a region that is held as a [kernel.Screen].
type Screened struct{ derived[screen] }

type screen struct {
	*kernel.Screen
	memory [2]*Block
}

// ScreenedOf returns what all plans share of a region as an output layer, or nil if a screen would not pay.
func ScreenedOf(r Region) *Screened {
	rows, columns := r.dims()
	isLarge := rows*columns >= ScreenedWeights && columns >= screenedColumns && kernel.Int8FitsInPlace(rows, columns, true)
	isWhole := !r.isReshaped() && rows*columns == r.Parameter.typ.Size()
	if !isLarge || !isWhole || r.encodingIn(kernel.Exact) != "float32" || r.Parameter.IsBorrowed() {
		return nil
	}
	return shared(r.Parameter, [2]any{r, "screened"}, func() *Screened {
		return &Screened{derived[screen]{from: []*Parameter{r.Parameter}, compute: func(threads int) screen {
			b, floats := byColumns(r)
			bytes, values := allocate[int8](rows * columns)
			return screen{kernel.NewScreen(b, values, threads), [2]*Block{floats, bytes}}
		}}}
	})
}

// Use lends out the screen, which it makes first if need be.
func (s *Screened) Use(threads int, use func(*kernel.Screen)) {
	held := s.get(threads)
	use(held.Screen)
	runtime.KeepAlive(held.memory)
}

// byColumns returns a region with each column contiguous, and its block if it has one. That form takes the place of a loaded matrix's rows.
func byColumns(r Region) (b kernel.Matrix[float32], memory *Block) {
	rows, columns := r.dims()
	turn := func(plain []float32, own *Block) (func([]float32, int), *Block) {
		b, memory = kernel.Matrix[float32]{Data: plain, Rows: rows, Cols: columns, Stride: rows, Transposed: true}, own
		if !r.Transposed {
			memory, b.Data = allocate[float32](len(plain))
			kernel.For[float32]().Transpose(b.Data, plain, columns, rows, r.Stride)
		}
		return func(dst []float32, j int) { copy(dst, b.Data[j*rows:][:rows]) }, memory
	}
	if r.Parameter.isAsLoaded() {
		r.Parameter.loaded.replace(r, turn)
	}
	if b.Data == nil {
		turn(r.Parameter.Read().Data.([]float32), nil)
	}
	return b, memory
}
