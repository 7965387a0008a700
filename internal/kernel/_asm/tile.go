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
	words            int // the words of a row of a that go with one row of b
	factor           func(from address) vector
	weights          func(from address, word int) vector
	accumulate       func(sum, factor, weights vector)
	begin, finish    func()
}

// tiles defines a routine for each size of tile, and the table of them.
// spare is the number of registers that a multiplication needs besides its operands.
func tiles(f *file, name string, spare int, kind func(*tile) arithmetic) {
	var table strings.Builder
	for rows := 1; rows <= tileRows; rows++ {
		var names []string
		for panels := 1; panels <= widest(f.traits(), rows, spare); panels++ {
			doc := fmt.Sprintf("is %sGo for %d by %d elements", name, rows, panels*panelWidth)
			names = append(names, f.function(fmt.Sprintf("%s%dx%d", name, rows, panels*panelWidth), "(t *tile[float32])", doc,
				func(r *routine) {
					t := &tile{routine: r, rows: rows, panels: panels}
					t.write(kind(t))
				}))
		}
		fmt.Fprintf(&table, "{%s},\n", strings.Join(names, ", "))
	}
	f.field("tiles", "tileTable[float32]{\n"+table.String()+"}")
}

// widest is the most panels that fit the registers: a power of two, as widths tend to be.
func widest(m traits, rows, spare int) int {
	for panels := 4; panels > 1; panels /= 2 {
		vectors := panels * panelWidth / m.lanes
		operands := min(rows, vectors) + 1 + spare
		if rows*vectors+operands <= m.registers {
			return panels
		}
	}
	return 1
}

// field loads a field of the argument, by the offset that the compiler puts in go_asm.h.
func (t *tile) field(name string) scalar {
	return t.loadInt(address{Symbol: operand.Symbol{Name: "tileFields_" + name}, Base: t.argument})
}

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
func (t *tile) fetch(matrix string, tilesAhead int) {
	pointer, stride := t.firstRow(matrix)
	for range tilesAhead * t.rows {
		t.increase(pointer, stride)
	}
	for range t.rows {
		for panel := range t.panels {
			t.prefetch(at(pointer, panel*panelBytes), 2)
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
		t.sums = make([][]vector, t.rows)
		for row := range t.sums {
			for range t.panels * panelWidth / t.lanes {
				t.sums[row] = append(t.sums[row], t.variable(t.number(0)))
			}
		}
		kind.begin()
		t.fetch("c", 0)
		first, aRow := t.firstRow("a")
		a, b := t.cursor(first, aRow, t.rows), t.cursor(t.field("b"), bPanel, t.panels)
		depth, bStep := t.field("depth"), t.distance("bStep")
		for _, steps := range []int{unroll, 1} {
			t.while(depth, steps, func() {
				if steps == unroll {
					for panel := range t.panels {
						t.prefetch(ahead.at(panel, 0), 2)
					}
					ahead.advance(t.field("aheadBytes"))
				}
				for i := range steps {
					for w := range kind.words {
						t.step(kind, a, kind.aHeader+(i*kind.words+w)*word, b, w)
					}
					b.advance(bStep)
				}
				a.advanceBy(steps * kind.words * word)
			})
		}
		kind.finish()
		t.eachSum("c", func(sum vector, place address) { t.store(sum, place, nil) })
		t.increaseBy(t.row, t.rows)
	})
	restore()
}

// step adds one column of a times one row of b. It holds the smaller of the two in registers.
func (t *tile) step(kind arithmetic, a cursor, offset int, b cursor, w int) {
	factors, weights := make([]vector, t.rows), make([]vector, len(t.sums[0]))
	update := func(row, i int) {
		if factors[row] == nil {
			factors[row] = kind.factor(a.at(row, offset))
		}
		if weights[i] == nil {
			weights[i] = kind.weights(t.inPanels(b, i).Offset(kind.bHeader), w)
		}
		kind.accumulate(t.sums[row][i], factors[row], weights[i])
	}
	for n := range t.rows * len(weights) {
		if len(weights) <= t.rows {
			update(n/len(weights), n%len(weights))
		} else {
			update(n%t.rows, n/t.rows)
		}
	}
}

func floatArithmetic(t *tile) arithmetic {
	return arithmetic{
		words: 1, factor: t.factor, accumulate: t.accumulateFactor,
		weights: func(from address, _ int) vector { return t.load(from, nil) },
		begin: func() {
			t.unlessZero(t.field("init"), func() {
				t.eachSum("init", func(sum vector, place address) { t.assign(sum, t.load(place, nil)) })
				t.fetch("init", 1)
			})
		},
		finish: func() {},
	}
}
