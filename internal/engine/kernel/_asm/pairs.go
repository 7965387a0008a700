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
		f.twin("pairAlong", "(dst, x []float32, ahead int)", func(r *routine) {
			w, dst := r.walk("x"), r.pointer("dst")
			fetch := r.fetching("x")
			w.each(func() {
				fetch()
				m.storeRounded(w.get("x"), at(dst, 0))
				r.increaseBy(dst, r.lanes*word/2)
			})
		})
		f.twin("pairAcross", "(dst, x, y []float32, ahead int)", func(r *routine) {
			w, pair := r.walk("dst", "x", "y"), m.pairing()
			fetch := r.fetching("x", "y")
			w.each(func() {
				fetch()
				w.set("dst", pair(w.get("x"), w.get("y")))
			})
		})
		tiles(f, "pairTile", tileNeeds{rows: tileRows, factor: 1}, floatArithmetic)
	})
}

// fetching returns what a walk does for each vector, to fetch the one that lies so far ahead of it in some slices.
func (r *routine) fetching(slices ...string) func() {
	pointers := make([]scalar, len(slices))
	for i, name := range slices {
		pointers[i] = r.stride("ahead")
		r.increase(pointers[i], r.pointer(name))
	}
	return func() {
		for _, p := range pointers {
			r.prefetch(at(p, 0), 2)
			r.increaseBy(p, r.lanes*word)
		}
	}
}
