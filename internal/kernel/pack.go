package kernel

const (
	// panelWidth is the number of columns in a panel: one cache line of float32.
	panelWidth = 16
	// transposeStep is the number of rows that transposePanel moves at a time.
	transposeStep = 4
	// packRows is how many rows of a plain matrix go to one panel before the next gets its share.
	packRows = 16
	// packGrain is the number of elements whose packing is worth a thread.
	packGrain = 1 << 14
)

// Packed is the right operand of a product, laid out for the kernels: panels of 16 columns, one after
// another, each in row order. The last is filled out with zeros.
type Packed[T Float] struct {
	Data       []T
	Rows, Cols int
}

// PackedLen returns the number of elements that [Pack] needs for a matrix of rows x cols.
func PackedLen[T Float](rows, cols int) int { return rows * ceilDiv(cols, panelWidth) * panelWidth }

// Pack lays b out in dst, which should come from [Aligned] and must hold [PackedLen] elements.
func Pack[T Float](dst []T, b Matrix[T], threads int) Packed[T] {
	return For[T]().pack(dst, b, threads)
}

func (s *Set[T]) pack(dst []T, b Matrix[T], threads int) Packed[T] {
	b.mustCover(b.Rows, b.Cols)
	packed := Packed[T]{dst[:PackedLen[T](b.Rows, b.Cols)], b.Rows, b.Cols}
	panels := ceilDiv(b.Cols, panelWidth)
	parts := min(panels, threadsFor(threads, len(packed.Data)/packGrain))
	if parts <= 1 {
		s.packPanels(packed.Data, b)
		return packed
	}
	Parallel(parts, parts, func(part int) {
		lo, hi := span(panels, part, parts)
		lo, hi = lo*panelWidth, min(hi*panelWidth, b.Cols)
		s.packPanels(packed.Data[lo*b.Rows:], b.block(0, lo, b.Rows, hi-lo))
	})
	return packed
}

// packPanels packs all of b on this thread.
func (s *Set[T]) packPanels(dst []T, b Matrix[T]) {
	whole := b.Cols - b.Cols%panelWidth
	done := b.Rows
	if b.Transposed {
		done -= b.Rows % transposeStep
		for j := 0; j < whole && done > 0; j += panelWidth {
			s.transposePanel(dst[j*b.Rows:], b.Data[j*b.Stride:], b.Stride, done)
		}
	} else {
		for k := 0; k < b.Rows; k += packRows {
			for j := 0; j < whole; j += panelWidth {
				s.copyPanel(dst[j*b.Rows+k*panelWidth:], b.Data[k*b.Stride+j:], b.Stride, min(packRows, b.Rows-k))
			}
		}
	}
	for j := 0; j < whole && done < b.Rows; j += panelWidth {
		packRagged(dst[j*b.Rows+done*panelWidth:], b.block(done, j, b.Rows-done, panelWidth))
	}
	if whole < b.Cols {
		packRagged(dst[whole*b.Rows:], b.block(0, whole, b.Rows, b.Cols-whole))
	}
}

// packRagged packs at most one panel, of any size.
func packRagged[T Float](dst []T, b Matrix[T]) {
	row, col := b.steps()
	clear(dst[:b.Rows*panelWidth])
	for k := range b.Rows {
		for j := range b.Cols {
			dst[k*panelWidth+j] = b.Data[k*row+j*col]
		}
	}
}
