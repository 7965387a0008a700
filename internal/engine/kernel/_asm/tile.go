package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/operand"
)

// unroll is the number of steps in a turn of a tile's inner loop.
const unroll = 4

// tile writes the inner routine of a product, which keeps rows x panels of the result in registers.
// Its argument is the kernel package's tile.
type tile struct {
	*routine
	rows, panels int
	argument     scalar
	row          scalar     // the first row of the current tile
	sums         [][]vector // by row, then by vector
}

// arithmetic is what differs between float32 and int8 tiles.
type arithmetic struct {
	aHeader, bHeader int // the bytes before the first step, in a row of a and in a panel of b
	aStep            int // the bytes of a row of a that one step takes
	load             func(from address) []vector
	accumulate       func(sum vector, a []vector, b vector)
	begin, finish    func()
}

// tileNeeds bounds the size of a tile.
type tileNeeds struct {
	rows   int // the greatest height
	factor int // the registers that one step of a row of a takes
	spare  int // the registers that a multiplication needs besides its operands
}

// tiles defines the tiles that keep their sums in vector registers.
func tiles(f *file, name string, needs tileNeeds, kind func(*tile) arithmetic) {
	widest := func(rows int) int { return needs.widest(f.traits(), rows) }
	tileTable(f, "tiles", name, 1, needs.rows, widest, func(r *routine, rows, panels int) {
		t := &tile{routine: r, rows: rows, panels: panels}
		t.write(kind(t))
	})
}

// tileTable defines a routine for each size of tile, and a field with the table of them. Heights are multiples of lowest.
func tileTable(f *file, field, name string, lowest, highest int, widest func(rows int) int, write func(r *routine, rows, panels int)) {
	var table strings.Builder
	for rows := lowest; rows <= highest; rows += lowest {
		var names []string
		for panels := 1; panels <= widest(rows); panels++ {
			names = append(names, f.function(fmt.Sprintf("%s%dx%d", name, rows, panels*panelWidth), "(t *tile[float32])", "",
				func(r *routine) { write(r, rows, panels) }))
		}
		fmt.Fprintf(&table, "{%s},\n", strings.Join(names, ", "))
	}
	f.field(field, "tileTable[float32]{\n"+table.String()+"}")
}

// widest is the most panels that fit the registers: a power of two, as widths tend to be.
// Eight sums in a row already hide the latency of a multiplication.
func (n tileNeeds) widest(m traits, rows int) int {
	for panels := min(4, 8*m.lanes/panelWidth); panels > 1; panels /= 2 {
		vectors := panels * panelWidth / m.lanes
		operands := min(rows*n.factor+1, vectors+n.factor) + n.spare
		if rows*vectors+operands <= m.registers {
			return panels
		}
	}
	return 1
}

// place is where a field of the argument lies, by the offset that the compiler puts in go_asm.h.
func (t *tile) place(field string) address {
	return address{Symbol: operand.Symbol{Name: "tileFields_" + field}, Base: t.argument}
}

func (t *tile) field(name string) scalar { return t.loadInt(t.place(name)) }

func (t *tile) distance(name string) scalar {
	s := t.field(name)
	t.toBytes(s)
	return s
}

// firstRow returns the address of the current tile in a matrix, and the matrix's stride in bytes.
func (t *tile) firstRow(matrix string) (pointer, stride scalar) {
	stride = t.distance(matrix + "Row")
	pointer = t.copyInt(t.row)
	t.multiply(pointer, stride)
	t.increase(pointer, t.field(matrix))
	return pointer, stride
}

// eachSum visits the sums, each with its place in a matrix.
func (t *tile) eachSum(matrix string, visit func(sum vector, place address)) {
	pointer, stride := t.firstRow(matrix)
	for _, sums := range t.sums {
		for i, sum := range sums {
			visit(sum, at(pointer, i*t.lanes*word))
		}
		t.increase(pointer, stride)
	}
}

// fetch asks for the part of a matrix that lies so many tiles further down.
func (t *tile) fetch(matrix string, tilesAhead int, ask func(address)) {
	pointer, stride := t.firstRow(matrix)
	for range tilesAhead * t.rows {
		t.increase(pointer, stride)
	}
	for range t.rows {
		for panel := range t.panels {
			ask(at(pointer, panel*panelBytes))
		}
		t.increase(pointer, stride)
	}
}

// inPanels returns the place of a row's vector i in b.
func (t *tile) inPanels(b cursor, i int) address {
	return b.at(i*t.lanes/panelWidth, i*t.lanes%panelWidth*word)
}

func (t *tile) write(kind arithmetic) {
	restore := t.flushDenormals()
	t.argument, t.row = t.intParam("t"), t.integer(0)
	bPanel := t.distance("bPanel")
	ahead := t.cursor(t.field("ahead"), bPanel, t.panels)
	t.while(t.field("count"), 1, func() {
		t.zeroSums()
		kind.begin()
		t.fetch("c", 0, t.claim) // another thread has often read what lay there before
		first, aRow := t.firstRow("a")
		a, b := t.cursor(first, aRow, t.rows), t.cursor(t.field("b"), bPanel, t.panels)
		depth, bStep := t.field("depth"), t.distance("bStep")
		for _, steps := range []int{unroll, 1} {
			t.withSums(steps, func(step stepWriter) {
				t.while(depth, steps, func() {
					if steps == unroll {
						for panel := range t.panels {
							t.prefetch(ahead.at(panel, 0), 2)
						}
						ahead.advance(t.field("aheadBytes"))
					}
					for i := range steps {
						step(kind, a, i, b)
						t.fetchWeights(b)
						b.advance(bStep)
					}
					a.advanceBy(steps * kind.aStep)
				})
			})
		}
		kind.finish()
		t.storeSums()
		t.increaseBy(t.row, t.rows)
	})
	restore()
}

func (t *tile) zeroSums() {
	t.sums = make([][]vector, t.rows)
	for row := range t.sums {
		for range t.panels * panelWidth / t.lanes {
			t.sums[row] = append(t.sums[row], t.variable(t.number(0)))
		}
	}
}

func (t *tile) storeSums() {
	t.eachSum("c", func(sum vector, place address) { t.store(sum, place, nil) })
}

// fetchWeights reads on in b. Tiles of a beam's few rows need it because they often have a strip to
// themselves, and then ahead covers a quarter of the next; wide ones, because their strip does not fit
// the first cache. The lowest tiles only wait for memory, and do best with the processor's own prefetching.
func (t *tile) fetchWeights(b cursor) {
	if t.rows >= streamingRows && (t.rows < tileRows || t.panels > 1) {
		for panel := range t.panels {
			t.prefetch(b.at(panel, 16*panelBytes), 1)
		}
	}
}

// stepWriter writes step n of a turn of the inner loop. a is at the turn's first step, and b at this one.
type stepWriter func(kind arithmetic, a cursor, n int, b cursor)

// step adds one column of a times one row of b. It holds the smaller of the two in registers.
func (t *tile) step(kind arithmetic, a cursor, n int, b cursor) {
	offset := kind.aHeader + n*kind.aStep
	factors, weights := make([][]vector, t.rows), make([]vector, len(t.sums[0]))
	update := func(row, i int) {
		if factors[row] == nil {
			factors[row] = kind.load(a.at(row, offset))
		}
		if weights[i] == nil {
			weights[i] = t.load(t.inPanels(b, i).Offset(kind.bHeader), nil)
		}
		kind.accumulate(t.sums[row][i], factors[row], weights[i])
	}
	for i := range t.rows * len(weights) {
		if len(weights) <= t.rows*kind.aStep/word {
			update(i/len(weights), i%len(weights))
		} else {
			update(i%t.rows, i/t.rows)
		}
	}
}

func floatArithmetic(t *tile) arithmetic {
	return arithmetic{
		aStep:      word,
		load:       func(from address) []vector { return []vector{t.factor(from)} },
		accumulate: func(sum vector, a []vector, b vector) { t.accumulateFactor(sum, a[0], b) },
		begin: func() {
			t.unlessZero(t.field("init"), func() {
				t.eachSum("init", func(sum vector, place address) { t.assign(sum, t.load(place, nil)) })
				t.fetch("init", 1, func(line address) { t.prefetch(line, 2) })
			})
		},
		finish: func() {},
	}
}
