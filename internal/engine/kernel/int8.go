package kernel

import "sync"

// int8Routines is what an instruction set supplies for quantised products.
type int8Routines struct {
	name string
	// groupWords is the room that four activations take.
	groupWords int
	// unsignedWeights says that the tiles want each weight plus 128.
	unsignedWeights bool

	// magnitude is the largest |x[i]|, or NaN if there is one.
	magnitude func(x []float32) float32
	// countBeyond is the number of elements with |x[i]| > limit, and firstBeyond the index of the first, or len(x).
	// x has no NaN, and limit is not negative.
	countBeyond func(x []float32, limit float32) int32
	firstBeyond func(x []float32, limit float32) int
	// quantize stores x*factor, rounded and in groups. It fills out the last group with zeros, and may go
	// on to a multiple of panelWidth values. It returns the row's excess: the amount by which the tiles'
	// way of multiplying overstates its product with any column.
	quantize           func(dst, x []float32, factor float32) int32
	tiles, matrixTiles tileTable[float32]
}

func (r *int8Routines) tiling() tiling[float32] { return tiling[float32]{r.tiles, r.matrixTiles} }

var activeInt8 = sync.OnceValue(func() *int8Routines {
	r := firstSound(nativeInt8Routines(), goInt8Routines(), int8RoutinesAgree)
	return &r
})

// MulInt8 sets c = init + a·b, with init as in [MulPacked]. It quantises each row of a with a scale of
// its own and adds the products exactly, so that every set of kernels gives the same result.
// A few values that are far larger than the rest of their row do not coarsen its scale.
// A row of a that is not finite gives a row of NaN.
func MulInt8(c, init, a Matrix[float32], b PackedInt8, run Run) {
	activeInt8().mul(c, init, a, b, run)
}

// int8Product is the task of multiplying quantised rows by one block of a PackedInt8.
type int8Product struct {
	tiles      tiling[float32]
	c, init, a Matrix[float32]
	b          operand[float32]
	how        Run
	grid
	plain, quantized []float32 // memory for a, kept between products
}

var int8Products = sync.Pool{New: func() any { return new(int8Product) }}

func (r *int8Routines) mul(c, init, a Matrix[float32], b PackedInt8, run Run) {
	mustFit(&c, &init, &a, b.Rows, b.Cols)
	if c.Rows == 0 || c.Cols == 0 || a.Cols == 0 {
		assign(c, init)
		return
	}
	if first := b.columnsInBlocks(); first < b.Cols {
		r.mul(c.block(0, first, c.Rows, b.rest.Cols), init.block(0, first, c.Rows, b.rest.Cols), a, *b.rest, run)
		c.Cols = first
	}
	p := int8Products.Get().(*int8Product)
	p.tiles, p.c, p.init, p.how = r.tiling(), c, init, run
	p.grid = newGrid(c.Rows, c.Cols, threadsForProduct(run.Threads, c.Rows, b.blocks[0].depth, c.Cols), false)
	a = active32.byRows(&p.plain, a)
	for i, block := range b.blocks {
		k := i * exactDepth
		p.a, p.b = r.quantizeRows(&p.quantized, a.block(0, k, a.Rows, min(exactDepth, a.Cols-k)), p.threads), block
		runParts(p.threads, p.parts(), p)
		p.init = c
	}
	*p = int8Product{plain: p.plain, quantized: p.quantized}
	int8Products.Put(p)
}

func (p *int8Product) run(part int) {
	top, left, rows, cols := p.cell(part)
	w, b := active32.borrow(), p.b
	w.run, b.data = p.how, b.data[left/panelWidth*b.panel:]
	for block, blocks := 0, ceilDiv(rows, blockRows); block < blocks; block++ {
		lo, hi := unitSpan(rows, p.tiles.rowUnit(), block, blocks)
		i, n := top+lo, hi-lo
		c, init, a := p.c.block(i, left, n, cols), p.init.block(i, left, n, cols), p.a.block(i, 0, n, p.a.Cols)
		w.sweep(p.tiles, &c, &init, &a, &b)
	}
	w.release(active32)
}

func goInt8Routines() int8Routines {
	return int8Routines{
		name: "go", groupWords: 1, magnitude: magnitudeGo, countBeyond: countBeyondGo, firstBeyond: firstBeyondGo,
		quantize: quantizeGo, tiles: tileTable[float32]{{byteTileGo}},
	}
}

// byteTileGo computes tiles of one row by one panel.
func byteTileGo(t *tile[float32]) {
	weights := bytesOf(t.b[panelWidth:])
	for i := range t.count {
		row := t.a[i*t.aRow:]
		h, values := headerOf(row), bytesOf(row[activationHeader:])
		var sums [panelWidth]int32
		for _, o := range h.outliers[:h.count] {
			addGroup(&sums, bytesOf(o.group[:]), weights[o.offset:])
		}
		for j := range sums {
			sums[j] *= h.ratio
		}
		for k := range t.depth {
			addGroup(&sums, values[k*groupDepth:], weights[k*t.bStep*groupDepth:])
		}
		for j, sum := range sums {
			y := float32(float32(sum) * (h.scale * t.b[j])) // The conversion keeps the addition from being fused.
			if t.init != nil {
				y += t.init[i*t.initRow+j]
			}
			t.c[i*t.cRow+j] = y
		}
	}
}

// addGroup adds the products of four activations with the four weights of each column.
func addGroup(sums *[panelWidth]int32, group, weights []byte) {
	a, b := (*[groupDepth]byte)(group), (*[panelWidth * groupDepth]byte)(weights)
	a0, a1, a2, a3 := signed(a[0]), signed(a[1]), signed(a[2]), signed(a[3])
	for j := range sums {
		sums[j] += a0*signed(b[4*j]) + a1*signed(b[4*j+1]) + a2*signed(b[4*j+2]) + a3*signed(b[4*j+3])
	}
}

func signed(b byte) int32 { return int32(int8(b)) }
