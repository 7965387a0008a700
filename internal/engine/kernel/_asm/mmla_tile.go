package main

import "slices"

// squareMachine multiplies squares, as mmla does.
type squareMachine interface {
	accumulateSquare(sum, rows, columns vector)
}

// squareRows is the height from which squares save more instructions than it takes to arrange their operands.
const squareRows = 4

// withSums has loop write an inner loop of so many steps a turn, with the sums arranged for the fastest kind of step.
func (t *tile) withSums(steps int, loop func(stepWriter)) {
	if _, ok := t.machine.(squareMachine); !ok || steps != unroll || t.rows < squareRows {
		loop(t.step)
		return
	}
	if t.rows%2 == 1 { // the last row is computed twice
		t.sums = append(t.sums, slices.Clone(t.sums[t.rows-1]))
	}
	t.exchangeHalves()
	loop(t.squareStep)
	t.exchangeHalves()
	t.sums = t.sums[:t.rows]
}

// exchangeHalves turns each two sums that lie one above the other into two squares side by side, and back.
func (t *tile) exchangeHalves() {
	for row := 0; row < t.rows; row += 2 {
		upper, lower := t.sums[row], t.sums[row+1]
		for i := range upper {
			upper[i], lower[i] = t.binary(zipLowPairs, upper[i], lower[i]), t.binary(zipHighPairs, upper[i], lower[i])
		}
	}
}

// squareStep does steps n and n+1 for an even n. It makes the squares in registers, so that a and b have the
// layout of every other set. A vector of a holds a whole turn, and b's rows have no gaps.
func (t *tile) squareStep(kind arithmetic, a cursor, n int, b cursor) {
	if n%2 == 1 {
		return
	}
	var rows []vector
	for row := 0; row < t.rows; row += 2 {
		upper, lower := t.load(a.at(row, kind.aHeader), nil), t.load(a.at(min(row+1, t.rows-1), kind.aHeader), nil)
		rows = append(rows, t.binary([]binaryOp{zipLowPairs, zipHighPairs}[n/2], upper, lower))
	}
	for i := range t.sums[0] {
		place := t.inPanels(b, i).Offset(kind.bHeader)
		first, second := t.load(place, nil), t.load(place.Offset(panelBytes), nil)
		for half, zip := range []binaryOp{zipLow, zipHigh} {
			columns := t.binary(zip, first, second)
			for pair, square := range rows {
				t.machine.(squareMachine).accumulateSquare(t.sums[2*pair+half][i], square, columns)
			}
		}
	}
}
