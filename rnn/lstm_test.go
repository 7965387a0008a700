package rnn_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
)

// plainLSTM runs one sequence x [steps, width], and returns its outputs and its last c and h.
func plainLSTM(kernel, bias, x []float64, width int) (y, c, h []float64) {
	units := len(bias) / 4
	sigmoid := func(v float64) float64 { return 1 / (1 + math.Exp(-v)) }
	c, h = make([]float64, units), make([]float64, units)
	for input := range slices.Chunk(x, width) {
		z := slices.Clone(bias)
		for row, v := range slices.Concat(input, h) {
			for column, w := range kernel[row*len(z):][:len(z)] {
				z[column] += v * w
			}
		}
		for u := range units {
			i, j, f, o := z[u], z[units+u], z[2*units+u], z[3*units+u]
			c[u] = sigmoid(f+1)*c[u] + sigmoid(i)*math.Tanh(j)
			h[u] = sigmoid(o) * math.Tanh(c[u])
		}
		y = append(y, h...)
	}
	return y, c, h
}

// Gorgonia's own slices would give these sizes four equal gates, and its concat a wrong gradient.
func TestWideLSTMMatchesAPlainLoop(t *testing.T) {
	const steps, width = 3, 256
	lengths := []int{3, 2}
	for _, units := range []int{256, 512} {
		t.Run(fmt.Sprint(units), func(t *testing.T) {
			store := nn.NewStore(nn.StoreOptions{})
			if err := store.Set("bias", random[float32](4*units)); err != nil {
				t.Fatal(err)
			}
			x := random[float32](len(lengths), steps, width)
			call := nn.Call{Feed: nn.Feed{"x": x, "lengths": ints(lengths...)}}
			values := compute(t, store, call, withGradients(runOver(rnn.LSTM{Units: units})))
			stored, err := store.Get("kernel")
			if err != nil {
				t.Fatal(err)
			}
			kernel, bias := nn.Float64s(stored), nn.Float64s(random[float32](4*units))

			// plain returns the outputs, then c, then h, of the whole batch.
			plain := func() []float64 {
				var ys, cs, hs []float64
				for row, length := range lengths {
					y, c, h := plainLSTM(kernel, bias, nn.Float64s(x)[row*steps*width:][:length*width], width)
					ys, cs, hs = slices.Concat(ys, y, make([]float64, (steps-length)*units)), append(cs, c...), append(hs, h...)
				}
				return slices.Concat(ys, cs, hs)
			}
			var got []float64
			for _, leaf := range values.At(0).Leaves() {
				got = append(got, nn.Float64s(leaf)...)
			}
			requireClose(t, "results", got, plain(), 1e-5)

			gradient := nn.Float64s(values.At(1).Get("kernel"))
			for gate := range 4 {
				for _, row := range []int{1, width + 1} { // one of x's rows, and one of h's
					i := row*4*units + gate*units + 5
					requireClose(t, "gradient", gradient[i:i+1], []float64{slopeOfSquares(&kernel[i], plain)}, 1e-5)
				}
			}
		})
	}
}

// slopeOfSquares is the derivative, with respect to a weight, of the sum of the squares of f.
func slopeOfSquares(weight *float64, f func() []float64) (slope float64) {
	const distance = 1e-5
	original := *weight
	for _, sign := range []float64{1, -1} {
		*weight = original + sign*distance
		for _, v := range f() {
			slope += sign * v * v / (2 * distance)
		}
	}
	*weight = original
	return slope
}
