package main

// activationHeader is the number of words before a row of quantised activations: its scale and its excess.
const activationHeader = 2

func int8Routines(f *file) {
	f.table("Int8Routines", "int8Routines", func() {
		f.field("groupWords", f.traits().byteGroup)
		f.field("unsignedWeights", f.traits().unsignedBytes)
		f.twin("magnitude", "(x []float32) float32", func(r *routine) {
			w := r.walk("x")
			w.total(r.result(), 0, r.max, func() vector { return r.abs(w.get("x")) })
		})
		f.twin("quantize", "(dst, x []float32, factor float32) int32", quantize)
		m := f.traits()
		tiles(f, "byteTile", tileNeeds{m.byteRows, m.byteGroup, m.byteSpare}, byteArithmetic)
	})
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
		aHeader: activationHeader * word, bHeader: panelBytes, aStep: t.traits().byteGroup * word,
		load: load, accumulate: accumulate,
		begin: func() {},
		finish: func() {
			a, aRow := t.firstRow("a")
			b := t.cursor(t.field("b"), t.distance("bPanel"), t.panels)
			for _, sums := range t.sums {
				excess := t.broadcast(at(a, word))
				for _, sum := range sums {
					t.assign(sum, t.binary(subInt, sum, excess))
				}
				scale := t.broadcast(at(a, 0))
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
