package main

// pairMachine has bfloat16. Its accumulateFactor adds the products of the two halves of each lane.
type pairMachine interface {
	// storeRounded stores each lane as a bfloat16.
	storeRounded(v vector, to address)
	// pairing returns an operation that rounds x into the lower half of each lane, and y into the upper.
	pairing() func(x, y vector) vector
}

func pairRoutines(f *file) {
	m := f.target.(pairMachine)
	f.table("Routines", "pairRoutines[float32]", func() {
		f.twin("pairAlong", "(dst, x []float32)", func(r *routine) {
			w, dst := r.walk("x"), r.pointer("dst")
			w.each(func() {
				m.storeRounded(w.get("x"), at(dst, 0))
				r.increaseBy(dst, r.lanes*word/2)
			})
		})
		f.twin("pairAcross", "(dst, x, y []float32)", func(r *routine) {
			w, pair := r.walk("dst", "x", "y"), m.pairing()
			w.each(func() { w.set("dst", pair(w.get("x"), w.get("y"))) })
		})
		tiles(f, "pairTile", tileNeeds{rows: tileRows, factor: 1}, floatArithmetic)
	})
}
