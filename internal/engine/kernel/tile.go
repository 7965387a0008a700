package kernel

import "unsafe"

// tileRows is the height of the tallest tile.
const tileRows = 6

// panelsBetweenStops is how far a block of rows goes before it looks at [Run.Done] again: a few milliseconds at most.
const panelsBetweenStops = 128

// tile is the argument of a product's inner routine, which computes count tiles of c = init + a·b,
// one below another. Distances are in elements.
type tile[T Float] struct {
	a, b, c, init []T // a nil init is zero
	ahead         []T // the panels of b that come next, to be fetched into the cache meanwhile

	count, depth        int
	aRow, cRow, initRow int // between rows
	bStep, bPanel       int // between the rows of a panel, and between panels
	aheadBytes          int // how far ahead moves for every four steps of depth

	// Only a matrix unit reads these. Its count is that of bands, each height rows high.
	strips, height int
	aheadRows      int // the rows of c to fetch for each step
	shapes         *tileShapes
	sums           []T // room for the integer sums of one tile
}

// tileFields gives the assembly the offsets of the fields: go_asm.h leaves generic types out.
type tileFields tile[float32]

var _ tileFields

// tileTable holds the routine for a tile of so many rows and panels at [rows-1][panels-1].
type tileTable[T Float] [][]func(*tile[T])

// tiling has the tiles of one kind of product. With both tables, they give the same bits.
type tiling[T Float] struct{ vector, matrix tileTable[T] }

// filledOut is the depth, in words, to which operands of so many are padded with zeros.
func (t tiling[T]) filledOut(words int) int {
	if t.matrix == nil {
		return words
	}
	return ceilDiv(words, registerRows) * registerRows
}

// rowUnit is the multiple of rows at which blocks are cut: whole bands, or else whole squares for transposing.
func (t tiling[T]) rowUnit() int {
	if t.matrix == nil {
		return panelWidth
	}
	return bandRows
}

// operand is a right operand as the tiles read it: element (k, j) is
// data[j/panelWidth*panel + k*step + j%panelWidth]. Its last panel is whole.
type operand[T Float] struct {
	data               []T
	depth, step, panel int
}

// scratch is the memory that one thread needs for a product.
type scratch[T Float] struct {
	run                     Run
	tile                    tile[T]
	a, b, edge, pairs, sums []T
	rows                    []*T
}

// sweep sets c = init + a·b, taking one strip of columns at a time down all the rows. a is not
// transposed, and no dimension is zero.
func (w *scratch[T]) sweep(tiles tiling[T], c, init, a *Matrix[T], b *operand[T]) {
	whole := c.Cols - c.Cols%panelWidth
	w.sweepPanels(tiles, c, init, a, b, c.Cols/panelWidth)
	if whole == c.Cols {
		return
	}
	// The tiles write whole panels, so the last few columns go through a buffer.
	edge := Matrix[T]{Data: Grown(&w.edge, c.Rows*panelWidth), Rows: c.Rows, Cols: c.Cols - whole, Stride: panelWidth}
	assign(edge, init.block(0, whole, edge.Rows, edge.Cols))
	last := *b
	last.data = b.data[whole/panelWidth*b.panel:]
	w.sweepPanels(tiles, &edge, &edge, a, &last, 1)
	assign(c.block(0, whole, edge.Rows, edge.Cols), edge)
}

// sweepPanels is sweep for so many whole panels, whatever c.Cols is. A few rows only wait for b, and vectors read it sooner.
func (w *scratch[T]) sweepPanels(tiles tiling[T], c, init, a *Matrix[T], b *operand[T], panels int) {
	if tiles.vector == nil || tiles.matrix != nil && c.Rows > streamingRows {
		w.sweepBands(tiles.matrix, c, init, a, b, panels)
	} else {
		w.sweepRows(tiles.vector, c, init, a, b, panels)
	}
}

// sweepRows is sweepPanels on vector registers.
func (w *scratch[T]) sweepRows(tiles tileTable[T], c, init, a *Matrix[T], b *operand[T], panels int) {
	t := &w.tile
	t.depth, t.bStep, t.bPanel = b.depth, b.step, b.panel
	t.aRow, t.cRow, t.initRow = a.Stride, c.Stride, init.Stride
	// Tiles of nearly equal height: a low one at the end would wait on its few sums.
	count := ceilDiv(c.Rows, len(tiles))
	height, taller := c.Rows/count, c.Rows%count
	runs := [2]struct{ rows, count int }{{height + 1, taller}, {height, count - taller}}
	widest := len(tiles[ceilDiv(c.Rows, count)-1])
	// Together the tiles of a strip fetch the next, which grows by a cache line with each step of depth.
	t.aheadBytes = 0
	if c.Rows >= streamingRows {
		t.aheadBytes = min(cacheLine, ceilDiv(4*cacheLine, count))
	}
	for panel := 0; panel < panels; panel += widest {
		if panel%panelsBetweenStops < widest && w.run.Stopped() {
			return
		}
		i, j, ahead := 0, panel*panelWidth, (panel+widest)*b.panel
		t.b = b.data[panel*b.panel:]
		for _, run := range runs {
			if run.count == 0 {
				continue
			}
			t.count, t.ahead = run.count, b.data[min(ahead, len(b.data)-1):]
			t.a, t.c, t.init = a.Data[i*a.Stride:], c.Data[i*c.Stride+j:], nil
			if init.Data != nil {
				t.init = init.Data[i*init.Stride+j:]
			}
			tiles[run.rows-1][min(widest, panels-panel)-1](t)
			i += run.rows * run.count
			ahead += run.count * (b.depth / 4) * t.aheadBytes / int(unsafe.Sizeof(b.data[0]))
		}
	}
}

// release returns the scratch to its pool, without the caller's memory.
func (w *scratch[T]) release(s *Set[T]) {
	w.run, w.tile = Run{}, tile[T]{}
	s.scratch.Put(w)
}

func (s *Set[T]) borrow() *scratch[T] { return s.scratch.Get().(*scratch[T]) }
