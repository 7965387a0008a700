package main

// The layout in bytes of the kernel package's outlier and rowHeader, which begins with its outliers.
const (
	outlierOffset, outlierGroup, outlierBytes = 0, 8, 16

	headerCount  = 16 * outlierBytes
	headerScale  = headerCount + 8
	headerExcess = headerScale + word
	headerRatio  = headerExcess + word
	headerBytes  = headerCount + panelBytes
)

func int8Routines(f *file) {
	f.table("Int8Routines", "int8Routines", func() {
		f.field("groupWords", f.traits().byteGroup)
		f.field("unsignedWeights", f.traits().unsignedBytes)
		f.twin("magnitude", "(x []float32) float32", func(r *routine) {
			// Magnitudes have the order of their bits, and a NaN's are the greatest.
			combineMagnitudes(r, largerInt, func(size vector) vector { return size })
		})
		f.twin("countBeyond", "(x []float32, limit float32) int32", func(r *routine) {
			limit := r.param("limit")
			combineMagnitudes(r, addInt, func(size vector) vector { return r.shift(right, r.binary(subInt, limit, size), 31) })
		})
		f.twin("firstBeyond", "(x []float32, limit float32) int", func(r *routine) { firstOver(r, "limit", r.abs) })
		f.twin("quantize", "(dst, x []float32, factor float32) int32", quantize)
		m := f.traits()
		tiles(f, "byteTile", tileNeeds{m.byteRows, m.byteGroup, m.byteSpare}, byteArithmetic)
	})
}

// combineMagnitudes returns the combination of a term for each |x[i]|. It works on integers, because a short
// row mostly waits for the last few operations, and those on floats take several times as long.
func combineMagnitudes(r *routine, op binaryOp, term func(size vector) vector) {
	w, unsigned := r.walk("x"), r.variable(r.splat(signBit-1))
	w.total(r.result(), 0, func(a, b vector) vector { return r.binary(op, a, b) },
		func() vector { return term(r.binary(and, unsigned, w.get("x"))) })
}

func quantize(r *routine) {
	w, dst, factor, sum := r.walk("x"), r.pointer("dst"), r.param("factor"), r.variable(r.number(0))
	addInts := func(a, b vector) vector { return r.binary(addInt, a, b) }
	w.each(func() {
		values := r.unary(toInt, r.mul(w.get("x"), factor))
		r.assign(sum, addInts(sum, r.byteExcess(values)))
		r.storeBytes(values, at(dst, 0))
		r.increaseBy(dst, r.lanes*r.traits().byteGroup)
	})
	r.storeLane(r.fold(sum, 1, addInts), r.result())
}

// byteArithmetic sums in int32, and then applies the scales in the headers of a's rows and b's panels.
func byteArithmetic(t *tile) arithmetic {
	load, accumulate := t.byteProducts()
	return arithmetic{
		aHeader: headerBytes, bHeader: panelBytes, aStep: t.traits().byteGroup * word,
		load: load, accumulate: accumulate,
		begin: func() { startFromOutliers(t, load, accumulate) },
		finish: func() {
			a, aRow := t.firstRow("a")
			b := t.cursor(t.field("b"), t.distance("bPanel"), t.panels)
			for _, sums := range t.sums {
				excess := t.broadcast(at(a, headerExcess))
				for _, sum := range sums {
					t.assign(sum, t.binary(subInt, sum, excess))
				}
				scale := t.broadcast(at(a, headerScale))
				for i, sum := range sums {
					t.assign(sum, t.mul(t.unary(toFloat, sum), t.mul(scale, t.load(t.inPanels(b, i), nil))))
				}
				t.increase(a, aRow)
			}
			t.unlessZero(t.field("init"), func() {
				t.eachSum("init", func(sum vector, place address) { t.assign(sum, t.add(sum, t.load(place, nil))) })
			})
		},
	}
}

// startFromOutliers sets each row's sums to the products of its outliers' high digits, times its ratio.
func startFromOutliers(t *tile, load func(address) []vector, accumulate func(vector, []vector, vector)) {
	a, aRow := t.firstRow("a")
	for _, sums := range t.sums {
		count := t.loadInt(at(a, headerCount))
		t.unlessZero(count, func() {
			outlier := t.copyInt(a)
			t.while(count, 1, func() {
				weights := t.loadInt(at(outlier, outlierOffset))
				t.increase(weights, t.field("b"))
				b, group := t.cursor(weights, t.distance("bPanel"), t.panels), load(at(outlier, outlierGroup))
				for i, sum := range sums {
					accumulate(sum, group, t.load(t.inPanels(b, i).Offset(panelBytes), nil))
				}
				t.increaseBy(outlier, outlierBytes)
			})
			ratio := t.broadcast(at(a, headerRatio))
			for _, sum := range sums {
				t.assign(sum, t.binary(mulInt, sum, ratio))
			}
		})
		t.increase(a, aRow)
	}
}
