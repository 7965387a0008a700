package main

// The sizes that the kernel package gives the same names.
const (
	panelWidth    = 16
	tileRows      = 6
	streamingRows = 4
)

const panelBytes = panelWidth * word

func layouts(f *file) {
	f.twin("copyPanel", "(dst, src []float32, stride, depth, ahead int)", copyPanel)
	f.twin("transpose", "(dst, src []float32, dstStride, srcStride, blocks, ahead int)", transpose)
}

func copyPanel(r *routine) {
	dst, src, stride := r.pointer("dst"), r.pointer("src"), r.stride("stride")
	ahead := r.stride("ahead")
	r.increase(ahead, src)
	r.while(r.intParam("depth"), 1, func() {
		r.prefetch(at(ahead, 0), 2)
		r.increase(ahead, stride)
		for offset := 0; offset < panelBytes; offset += r.lanes * word {
			r.store(r.load(at(src, offset), nil), at(dst, offset), nil)
		}
		r.increase(src, stride)
		r.increaseBy(dst, panelBytes)
	})
}

// transposeQuads transposes the 4x4 block that lies in each group of four lanes.
func (r *routine) transposeQuads(v [4]vector) [4]vector {
	low01, high01 := r.binary(zipLow, v[0], v[1]), r.binary(zipHigh, v[0], v[1])
	low23, high23 := r.binary(zipLow, v[2], v[3]), r.binary(zipHigh, v[2], v[3])
	return [4]vector{
		r.binary(zipLowPairs, low01, low23), r.binary(zipHighPairs, low01, low23),
		r.binary(zipLowPairs, high01, high23), r.binary(zipHighPairs, high01, high23),
	}
}

// transpose reads a cache line from each of four rows at a time. Sixteen rows of a power-of-two
// stride would not stay in the first cache together.
func transpose(r *routine) {
	dst, src := r.pointer("dst"), r.pointer("src")
	dstStride, srcStride := r.stride("dstStride"), r.stride("srcStride")
	r.while(r.intParam("blocks"), 1, func() {
		from, column, ahead := r.copyInt(src), r.copyInt(dst), r.stride("ahead")
		r.increase(ahead, src)
		r.while(r.integer(panelWidth), 4, func() {
			vectors := make([][4]vector, panelWidth/r.lanes)
			for row := range 4 {
				r.prefetch(at(ahead, 0), 2)
				r.increase(ahead, srcStride)
				for i := range vectors {
					vectors[i][row] = r.load(at(from, i*r.lanes*word), nil)
				}
				r.increase(from, srcStride)
			}
			to := r.copyInt(column)
			for _, rows := range vectors {
				columns := r.transposeQuads(rows)
				for lane := range r.lanes {
					r.storeQuad(columns[lane%4], lane/4, at(to, 0))
					r.increase(to, dstStride)
				}
			}
			r.increaseBy(column, 4*word)
		})
		r.increaseBy(src, panelBytes)
		rows := r.integer(panelWidth)
		r.multiply(rows, dstStride)
		r.increase(dst, rows)
	})
}
