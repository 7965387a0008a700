package main

import "github.com/mmcloughlin/avo/operand"

// The tile registers hold a square of sums, which is two registers high and two panels wide, and its
// operands. The kernel package's tileShapes numbers them in the same way.
const (
	firstSums, firstLeft, firstRight = 0, 4, 6

	// registerRows is the most rows of a tile register, and the words of depth that one product covers.
	registerRows = 16
)

// matrixTile writes the inner routine of a product on AMX, for bands of one or two registers' height.
// It goes through several strips, because configuring the registers costs as much as a small tile.
type matrixTile struct {
	*tile
	amx         amx
	halves      int
	instruction string // that multiplies
	kind        arithmetic
	ahead       scalar // moves down the part of c that the next strip has
}

func (m amx) routines(f *file) {
	f.table("Routines", "matrixRoutines", func() {
		m.tiles(f, "pairTile", 2, "TDPBF16PS", floatArithmetic, (*matrixTile).pairBand)
		m.tiles(f, "byteTile", 4, "TDPBSUD", byteArithmetic, (*matrixTile).byteBand)
	})
}

func (m amx) tiles(f *file, name string, widest int, multiply string, kind func(*tile) arithmetic, band func(*matrixTile)) {
	tileTable(f, name+"s", name, registerRows, 2*registerRows, func(int) int { return widest }, func(r *routine, rows, panels int) {
		t := &matrixTile{tile: &tile{routine: r, rows: 1, panels: panels}, amx: m, halves: rows / registerRows, instruction: multiply}
		t.kind = kind(t.tile)
		t.write(band)
	})
}

func (t *matrixTile) write(band func(*matrixTile)) {
	restore := t.flushDenormals()
	t.argument = t.intParam("t")
	t.amx.onMemory("LDTILECFG", 0, at(t.field("shapes"), 0))
	strip, done := t.newLabel("strip"), t.newLabel("done")
	t.context().Label(strip)
	t.row = t.integer(0)
	t.while(t.field("count"), 1, func() {
		t.ahead, _ = t.firstRow("c")
		band(t)
	})
	t.advance("strips", t.integer(-1))
	t.branch(t.field("strips"), equal, 0, done) // so that no pointer in the argument leaves its slice
	stripBytes := t.distance("bPanel")
	t.multiply(stripBytes, t.integer(t.panels))
	t.advance("b", stripBytes)
	t.advance("c", t.integer(t.panels*panelBytes))
	t.unlessZero(t.field("init"), func() { t.advance("init", t.integer(t.panels*panelBytes)) })
	t.context().JMP(operand.LabelRef(strip))
	t.context().Label(done)
	t.amx.onTiles("TILERELEASE")
	restore()
}

// advance adds to a field of the argument.
func (t *matrixTile) advance(field string, by scalar) {
	t.increase(by, t.field(field))
	t.storeInt(by, t.place(field))
}

// pairBand keeps the sums in the tile registers from the initial value to the result.
func (t *matrixTile) pairBand() {
	t.clearSums(t.panels)
	t.unlessZero(t.field("init"), func() {
		init, stride := t.firstRow("init")
		t.moveSums("TILELOADD", t.panels, init, stride)
	})
	t.sum(0, t.panels)
	c, stride := t.firstRow("c")
	t.moveSums("TILESTORED", t.panels, c, stride)
	t.increase(t.row, t.field("height"))
}

// byteBand stores the integer sums, and finishes each row as a vector tile does, with its outliers and scales.
func (t *matrixTile) byteBand() {
	stride := t.panels * panelBytes
	for first := 0; first < t.panels; first += 2 {
		panels := min(2, t.panels-first)
		t.clearSums(panels)
		t.sum(first, panels)
		sums := t.field("sums")
		t.increaseBy(sums, first*panelBytes)
		t.moveSums("TILESTORED", panels, sums, t.integer(stride))
	}
	stored := t.field("sums")
	t.while(t.field("height"), 1, func() {
		t.zeroSums()
		t.kind.begin()
		for i, sum := range t.sums[0] {
			t.assign(sum, t.binary(addInt, sum, at(stored, i*panelBytes)))
		}
		t.kind.finish()
		t.storeSums()
		t.increaseBy(stored, stride)
		t.increaseBy(t.row, 1)
	})
}

func (t *matrixTile) clearSums(panels int) {
	for i := range t.halves * panels {
		t.amx.onTiles("TILEZERO", firstSums+i/panels*2+i%panels)
	}
}

// halvesOf returns the address of each register's rows in a band of a matrix.
func (t *matrixTile) halvesOf(first, stride scalar) []scalar {
	if t.halves == 1 {
		return []scalar{first}
	}
	second := t.integer(registerRows)
	t.multiply(second, stride)
	t.increase(second, first)
	return []scalar{first, second}
}

func (t *matrixTile) moveSums(instruction string, panels int, first, stride scalar) {
	for half, rows := range t.halvesOf(first, stride) {
		for panel := range panels {
			t.amx.onMemory(instruction, firstSums+2*half+panel, at(rows, panel*panelBytes).Idx(stride, 1))
		}
	}
}

// sum adds the band's products with one or two of the strip's panels to the sums.
func (t *matrixTile) sum(firstPanel, panels int) {
	first, aRow := t.firstRow("a")
	a, bStep := t.halvesOf(first, aRow), t.integer(panelBytes)
	var b []scalar
	for panel := range panels {
		b = append(b, t.distance("bPanel"))
		t.multiply(b[panel], t.integer(firstPanel+panel))
		t.increase(b[panel], t.field("b"))
	}
	t.while(t.field("depth"), registerRows, func() {
		for half, rows := range a {
			t.amx.onMemory("TILELOADD", firstLeft+half, at(rows, t.kind.aHeader).Idx(aRow, 1))
			for panel, weights := range b {
				if half == 0 {
					t.amx.onMemory("TILELOADD", firstRight+panel, at(weights, t.kind.bHeader).Idx(bStep, 1))
					t.increaseBy(weights, registerRows*panelBytes)
				}
				t.amx.onTiles(t.instruction, firstSums+2*half+panel, firstLeft+half, firstRight+panel)
			}
			t.increaseBy(rows, panelBytes)
		}
		t.fetchAhead()
	})
}

// fetchAhead asks for one step's share of the next strip of c. The processor follows b by itself.
func (t *matrixTile) fetchAhead() {
	t.while(t.field("aheadRows"), 1, func() {
		for panel := range t.panels {
			t.prefetch(at(t.ahead, (t.panels+panel)*panelBytes), 2)
		}
		t.increase(t.ahead, t.distance("cRow"))
	})
}
