package main

// dotRows is the kernel package's.
const dotRows = 4

func attention(f *file) {
	const operands = " []float32, rows []*float32, parts, width int)"
	f.twin("dots", "(dst, x"+operands, dots)
	f.twin("mix", "(x, weights"+operands, func(r *routine) { mix(r, func(v vector) vector { return v }) })
	f.twin("mixNarrow", "(x, weights"+operands, func(r *routine) { mix(r, func(v vector) vector { return r.shift(left, v, 16) }) })
	f.twin("narrow", "(dst, keys, values []float32)", func(r *routine) {
		w := r.walk("dst", "keys", "values")
		w.each(func() {
			value := r.shift(right, r.binary(addInt, w.get("values"), r.splat(0x8000)), 16)
			w.set("dst", r.binary(or, r.binary(and, w.get("keys"), r.splat(0xffff0000)), value))
		})
	})
}

// rowGroup walks along x and dotRows rows together, and fetches the next rows meanwhile.
type rowGroup struct {
	*routine
	x           scalar
	rows, ahead [dotRows]scalar
}

// eachPart runs body for each part of each group of rows. cells names a matrix [parts, len(rows)], in
// which body is given the place of the group's first row.
func (r *routine) eachPart(cells string, body func(g *rowGroup, cell scalar)) {
	const pointerBytes = 8
	restore := r.flushDenormals()
	list, cell := r.pointer("rows"), r.pointer(cells)
	down := func(lines scalar) {
		r.multiply(lines, r.length("rows"))
		r.toBytes(lines)
		r.increase(cell, lines)
	}
	r.while(r.length("rows"), dotRows, func() {
		g := &rowGroup{routine: r, x: r.pointer("x")}
		for j := range dotRows {
			g.rows[j], g.ahead[j] = r.loadInt(at(list, j*pointerBytes)), r.loadInt(at(list, (dotRows+j)*pointerBytes))
		}
		r.while(r.intParam("parts"), 1, func() {
			body(g, cell)
			line := r.length("rows")
			r.toBytes(line)
			r.increase(cell, line)
		})
		up := r.integer(-1)
		r.multiply(up, r.intParam("parts"))
		down(up)
		r.increaseBy(cell, dotRows*word)
		r.increaseBy(list, dotRows*pointerBytes)
	})
	restore()
}

// eachVector runs body on the vectors of one part, and leaves the pointers at the next.
func (g *rowGroup) eachVector(body func(offset int, part *tail)) {
	pointers, rest := append(append([]scalar{g.x}, g.rows[:]...), g.ahead[:]...), g.intParam("width")
	for _, vectors := range []int{4, 1} {
		size := vectors * g.lanes * word
		g.while(rest, vectors*g.lanes, func() {
			for offset := 0; offset < size; offset += g.lanes * word {
				for _, p := range g.ahead {
					if offset%panelBytes == 0 {
						g.prefetch(at(p, offset), 2)
					}
				}
				body(offset, nil)
			}
			for _, p := range pointers {
				g.increaseBy(p, size)
			}
		})
	}
	g.unlessZero(rest, func() {
		body(0, g.tail(rest))
		g.toBytes(rest)
		for _, p := range pointers {
			g.increase(p, rest)
		}
	})
}

func dots(r *routine) {
	r.eachPart("dst", func(g *rowGroup, cell scalar) {
		var sums [dotRows]vector
		for j := range sums {
			sums[j] = r.variable(r.number(0))
		}
		g.eachVector(func(offset int, part *tail) {
			x := r.load(at(g.x, offset), part)
			for j, sum := range sums {
				r.accumulate(sum, x, r.load(at(g.rows[j], offset), part))
			}
		})
		parts := r.transposeQuads(sums)
		all := r.add(r.add(parts[0], parts[1]), r.add(parts[2], parts[3]))
		r.storeQuad(r.fold(all, dotRows, r.add), 0, at(cell, 0))
	})
}

func mix(r *routine, value func(vector) vector) {
	r.eachPart("weights", func(g *rowGroup, cell scalar) {
		var weights [dotRows]vector
		for j := range weights {
			weights[j] = r.broadcast(at(cell, j*word))
		}
		g.eachVector(func(offset int, part *tail) {
			sum := r.load(at(g.x, offset), part)
			for j, weight := range weights {
				r.accumulate(sum, weight, value(r.load(at(g.rows[j], offset), part)))
			}
			r.store(sum, at(g.x, offset), part)
		})
	})
}
