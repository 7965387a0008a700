package kernel

// tileRows is the height of the tallest tile.
const tileRows = 6

// tile is the argument of a product's inner routine, which computes count tiles of c = init + a·b,
// one below another. Distances are in elements. The generator in _asm declares the same fields.
type tile[T Float] struct {
	a, b, c, init []T // a nil init is zero
	ahead         []T // memory to fetch into the cache meanwhile

	count, depth       int // both at least 1
	cols               int // read by the edge routines alone
	aRow, aStep, aTile int // between rows, between values of k, between tiles
	bStep, bPanel      int // between values of k, between panels
	cRow, initRow      int
	aheadStep          int // how far ahead moves for every four values of k
}

// operand is a right operand as the tiles read it: element (k, j) is
// data[j/panelWidth*panel + k*step + j%panelWidth].
type operand[T Float] struct {
	data        []T
	step, panel int
}

// sweep sets c = init + a·b with tiles, taking one strip of columns at a time down all the rows.
// No dimension is zero.
func (s *Set[T]) sweep(t *tile[T], c, init, a Matrix[T], b operand[T]) {
	t.depth, t.bStep, t.bPanel, t.cRow, t.initRow = a.Cols, b.step, b.panel, c.Stride, init.Stride
	t.aRow, t.aStep = a.steps()
	tiles := ceilDiv(c.Rows, tileRows)
	short, tall := c.Rows/tiles, c.Rows%tiles
	widest := len(s.tiles[ceilDiv(c.Rows, tiles)-1])
	for j := 0; j < c.Cols; {
		panels := min(widest, (c.Cols-j)/panelWidth)
		t.cols = c.Cols - j
		t.b = b.data[j/panelWidth*b.panel:]
		t.ahead = t.b
		i := 0
		for _, run := range [2]struct{ rows, count int }{{short + 1, tall}, {short, tiles - tall}} {
			if run.count == 0 {
				continue
			}
			t.count, t.aTile = run.count, run.rows*t.aRow
			t.a, t.c, t.init = a.Data[i*t.aRow:], c.Data[i*c.Stride+j:], nil
			if init.Data != nil {
				t.init = init.Data[i*init.Stride+j:]
			}
			if panels == 0 {
				s.edges[run.rows-1](t)
			} else {
				s.tiles[run.rows-1][panels-1](t)
			}
			i += run.rows * run.count
		}
		j += max(panels, 1) * panelWidth
	}
}
