package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func eachInt8Set(t *testing.T, test func(t *testing.T, r *int8Routines)) {
	for _, r := range append(nativeInt8Routines(), goInt8Routines(), modelInt8Routines()) {
		t.Run(r.name, func(t *testing.T) { test(t, &r) })
	}
}

func quantizeMatrix(b Matrix[float32]) (values []int8, scales []float32) {
	values, scales = make([]int8, b.Rows*b.Cols), make([]float32, b.Cols)
	Quantize(values, scales, nil, b)
	return values, scales
}

func TestQuantizeIsWithinHalfAStep(t *testing.T) {
	for _, transposed := range []bool{false, true} {
		b := randomMatrix[float32](t, seeded(), 30, 21, transposed)
		values, scales := quantizeMatrix(b)
		for j, scale := range scales {
			var top int8
			for i := range b.Rows {
				v := values[i*b.Cols+j]
				if top = max(top, v, -v); !within(float32(v)*scale, b.at(i, j), 1e-6, float64(scale)/2) {
					t.Fatalf("%v became %d steps of %v", b.at(i, j), v, scale)
				}
			}
			if top != 127 {
				t.Fatalf("column %d reaches %d", j, top)
			}
		}
	}
	values, scales := quantizeMatrix(Matrix[float32]{Data: []float32{0, smallest, inf, nan, -math.MaxFloat32}, Rows: 1, Cols: 5})
	if !slices.Equal(values, []int8{0, 0, 0, 0, -127}) || !slices.EqualFunc(scales[:4], []float32{0, 0, nan, nan}, sameBits) {
		t.Errorf("extreme columns became %v times %v", values, scales)
	}
}

// stepsOf is the plain rule for quantising a row of activations: the finest step that leaves few values above 127 steps.
func stepsOf(x []float32) (steps []int, scale float32) {
	top, ratio := magnitudeGo(x), float32(1)
	for finer := float32(smallestRatio); finer <= largestRatio; finer *= 2 {
		if int(countBeyondGo(x, top/finer)) <= min(mostOutliers, ceilDiv(len(x), outlierSpacing)) {
			ratio = finer
		}
	}
	scale, factor := scaleFor(top)
	for _, v := range x {
		steps = append(steps, int(math.RoundToEven(float64(float32(v*(factor*ratio))))))
	}
	return steps, scale / ratio
}

// withOutliers magnifies a few values in most rows of a, in some more than a row may have, and returns the rows.
func withOutliers(rng *rand.Rand, a Matrix[float32]) (rows [][]float32) {
	down, across := a.steps()
	for i := range a.Rows {
		gain := float32(int(4) << rng.IntN(9))
		for range rng.IntN(ceilDiv(a.Cols, outlierSpacing)+2) * min(1, a.Cols) {
			a.Data[i*down+rng.IntN(a.Cols)*across] *= gain
		}
		row := make([]float32, a.Cols)
		for k := range row {
			row[k] = a.at(i, k)
		}
		rows = append(rows, row)
	}
	return rows
}

// Matching one row-by-row formula to the bit shows that the batch, the threads and the set do not matter.
func TestMulInt8IsExact(t *testing.T) {
	eachInt8Set(t, func(t *testing.T, r *int8Routines) {
		rng := seeded()
		for n, shape := range shapes(rng) {
			rows, depth, cols := shape[0], shape[1], shape[2]
			a, c := randomMatrix[float32](t, rng, rows, depth, n%5 == 0), randomMatrix[float32](t, rng, rows, cols, false)
			weights, scales := quantizeMatrix(randomMatrix[float32](t, rng, depth, cols, false))
			byColumn := make([]int8, cols*(depth+1))
			for i, v := range weights {
				byColumn[i%cols*(depth+1)+i/cols] = v
			}
			inputs, inputScales := make([][]int, rows), make([]float32, rows)
			for i, row := range withOutliers(rng, a) {
				inputs[i], inputScales[i] = stepsOf(row)
			}
			for _, b := range []PackedInt8{r.packNew(weights, depth, cols, cols, false, scales), r.packNew(byColumn, depth, cols, depth+1, true, scales)} {
				init, before := randomInit(t, rng, c)
				r.mul(c, init, a, b, Run{Threads: rng.IntN(3)})
				want := blank[float32](rows, cols)
				assign(want, before)
				for e := range want.Data {
					i, j, sum := e/cols, e%cols, 0
					for k := range depth {
						sum += inputs[i][k] * int(weights[k*cols+j])
					}
					want.Data[e] += float32(float32(sum) * (inputScales[i] * scales[j]))
				}
				mustMatch(t, "MulInt8", c, want)
			}
		}
	})
}

func TestMulInt8NeitherSaturatesNorOverflows(t *testing.T) {
	eachInt8Set(t, func(t *testing.T, r *int8Routines) {
		for _, depth := range []int{64, exactDepth + 9000} {
			b := r.packNew(slices.Repeat([]int8{127, -127}, depth), depth, 2, 2, false, []float32{1, 1})
			a, c := blank[float32](2, depth), blank[float32](2, 2)
			for k := range depth {
				a.Data[k], a.Data[depth+k] = 127, -127
			}
			r.mul(c, Matrix[float32]{}, a, b, Run{Threads: 1})
			for i, sign := range []float32{1, -1, -1, 1} {
				if want := sign * 127 * 127 * float32(depth); !within(c.Data[i], want, 2e-7, 0) {
					t.Errorf("depth %d: got %v, want %v", depth, c.Data[i], want)
				}
			}
		}
	})
}

// The outliers meet weights of zero, so the product is all in values that one scale for the row would round to zero.
func TestOutliersDoNotCoarsenTheirRow(t *testing.T) {
	const depth = mostOutliers * outlierSpacing
	eachInt8Set(t, func(t *testing.T, r *int8Routines) {
		for outliers, want := range map[int]float32{1: depth - 1, mostOutliers: depth - mostOutliers, mostOutliers + 1: 0} {
			x, weights, c := slices.Repeat([]float32{1}, depth), slices.Repeat([]int8{1}, depth), blank[float32](1, 1)
			for i := range outliers {
				x[i*61], weights[i*61] = -4*int8Range, 0
			}
			r.mul(c, Matrix[float32]{}, Matrix[float32]{Data: x, Rows: 1, Cols: depth, Stride: depth}, r.packNew(weights, depth, 1, 1, false, []float32{1}), Run{Threads: 1})
			if c.Data[0] != want {
				t.Errorf("beside %d outliers the sum is %v, want %v", outliers, c.Data[0], want)
			}
		}
	})
}

func TestTheLargestSumWithOutliersFits(t *testing.T) {
	x := slices.Repeat([]float32{int8Range}, exactDepth)
	for i := range mostOutliers {
		x[exactDepth-1-i] *= largestRatio
	}
	const want = int8Range * int8Range * (exactDepth + mostOutliers*(largestRatio-1))
	eachInt8Set(t, func(t *testing.T, r *int8Routines) {
		b, c := r.packNew(slices.Repeat([]int8{127, -127}, exactDepth), exactDepth, 2, 2, false, []float32{1, 1}), blank[float32](1, 2)
		r.mul(c, Matrix[float32]{}, Matrix[float32]{Data: x, Rows: 1, Cols: exactDepth, Stride: exactDepth}, b, Run{Threads: 1})
		if !slices.Equal(c.Data, []float32{want, -want}) {
			t.Errorf("got %v, want ±%d", c.Data, want)
		}
	})
}

func TestOutliersAreFoundAtEveryLength(t *testing.T) {
	eachInt8Set(t, func(t *testing.T, r *int8Routines) {
		rng := seeded()
		for n := range 2 * probeLength {
			x := guarded[float32](t, rng, n)
			for _, limit := range []float32{0, 2, magnitudeGo(x)} {
				if got, want := r.countBeyond(x, limit), countBeyondGo(x, limit); got != want {
					t.Fatalf("%v of %d values are beyond %v, want %v", got, n, limit, want)
				}
				if got, want := r.firstBeyond(x, limit), firstBeyondGo(x, limit); got != want {
					t.Fatalf("the first of %d values beyond %v is at %d, want %d", n, limit, got, want)
				}
			}
		}
	})
}

func TestMulInt8KeepsStrangeRowsApart(t *testing.T) {
	eachInt8Set(t, func(t *testing.T, r *int8Routines) {
		a := Matrix[float32]{Data: []float32{0, 0, nan, 1, 1, -inf, smallest, 0, 127, 1}, Rows: 5, Cols: 2, Stride: 2}
		c := blank[float32](5, 1)
		r.mul(c, Matrix[float32]{Data: []float32{0.5}}, a, r.packNew([]int8{1, 2}, 2, 1, 1, false, []float32{1}), Run{Threads: 1})
		if want := []float32{0.5, nan, nan, 0.5, 129.5}; !slices.EqualFunc(c.Data, want, sameBits) {
			t.Errorf("got %v, want %v", c.Data, want)
		}
	})
}

func TestFastestInt8SetIsActive(t *testing.T) {
	if got, want := activeInt8().name, append(nativeInt8Routines(), goInt8Routines())[0].name; got != want {
		t.Errorf("%s is active, want %s", got, want)
	}
	for name, spoil := range map[string]func(r *int8Routines){
		"wrong weights":     func(r *int8Routines) { r.unsignedWeights = true },
		"finds no outliers": func(r *int8Routines) { r.countBeyond = func(x []float32, _ float32) int32 { return int32(len(x)) } },
		"misplaces them":    func(r *int8Routines) { r.firstBeyond = func([]float32, float32) int { return 0 } },
		"drops high digits": func(r *int8Routines) {
			r.tiles[0][0] = func(t *tile[float32]) {
				for i := range t.count {
					headerOf(t.a[i*t.aRow:]).count = 0
				}
				byteTileGo(t)
			}
		},
	} {
		faulty := goInt8Routines()
		if spoil(&faulty); int8RoutinesAgree(faulty, goInt8Routines()) {
			t.Errorf("%s: a faulty set passes the check at start-up", name)
		}
	}
}

func TestInt8PackedInPlaceIsTheSameMatrix(t *testing.T) {
	const depth, cols = 70, manyInt8s/70 + 9
	rng := seeded()
	values, scales := make([]int8, depth*cols), probe(1, cols)
	for i := range values {
		values[i] = int8(rng.IntN(255) - int8Range)
	}
	a, bias := randomMatrix[float32](t, rng, 3, depth, false), Matrix[float32]{Data: probe(2, cols)}
	for _, r := range append(nativeInt8Routines(), goInt8Routines()) {
		memory := slices.Clone(values)
		packed, got, want := r.packInPlace(memory, depth, cols, scales), blank[float32](3, cols), blank[float32](3, cols)
		if slices.Equal(memory, values) {
			t.Errorf("%s: the values were copied", r.name)
		}
		r.mul(got, bias, a, packed, Run{Threads: 2})
		r.mul(want, bias, a, r.packNew(values, depth, cols, depth, true, scales), Run{Threads: 2})
		mustMatch(t, r.name, got, want)
		column := make([]int8, depth)
		for j := range cols {
			if packed.Column(column, j); !slices.Equal(column, values[j*depth:][:depth]) {
				t.Fatalf("%s: column %d has changed", r.name, j)
			}
		}
	}
}
