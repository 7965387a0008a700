package nn_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/graphtest"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

func TestLayerValues(t *testing.T) {
	powersOfTen := func(_ *rand.Rand, _ []int, i int) float64 { return math.Pow(10, float64(i)) }
	convolve := func(width int) layer {
		return func(s *nn.Scope, x node) node {
			return nn.Conv1D(s.WithInitializer(powersOfTen), 1, width, nn.Reshape(x, 1, 3, 1))
		}
	}
	ids := func(x node) node { return nn.Cast(x, tensor.Int) }
	for name, test := range map[string]struct {
		layer // of x = [1 2 3]
		want  []float64
	}{
		"LayerNorm":    {nn.LayerNorm, []float64{-math.Sqrt(1.5), 0, math.Sqrt(1.5)}},
		"Conv1D":       {convolve(3), []float64{210, 321, 32}},
		"even Conv1D":  {convolve(2), []float64{21, 32, 3}},
		"Clip":         {func(_ *nn.Scope, x node) node { return nn.Clip(x, 1.5, 2.5) }, []float64{1.5, 2, 2.5}},
		"clamped":      {layer(func(_ *nn.Scope, x node) node { return nn.Clip(x, 1.5, 2.5) }).gradient(), []float64{0, 1, 0}},
		"tied Max":     {layer(func(_ *nn.Scope, x node) node { return nn.Max(nn.Abs(nn.Shift(x, -2)), 0) }).gradient(), []float64{-0.5, 0, 0.5}},
		"SequenceMask": {func(_ *nn.Scope, x node) node { return nn.SequenceMask(ids(x), 2) }, []float64{1, 0, 1, 1, 1, 1}},
		"OneHot":       {func(s *nn.Scope, x node) node { return nn.OneHot(ids(x), 3, s.Dtype()) }, []float64{0, 1, 0, 0, 0, 1, 0, 0, 0}},
		"logic": {func(_ *nn.Scope, x node) node {
			low, high := nn.Less(x, nn.Scalar(x, 3)), nn.Less(nn.Scalar(x, 1), x)
			return nn.Concat(0, nn.And(low, high), nn.Not(low), nn.Stack(0, nn.All(low), nn.All(nn.Or(low, high))))
		}, []float64{0, 1, 0, 0, 0, 1, 0, 1}},
	} {
		t.Run(name, func(t *testing.T) { wantNear(t, run(t, test.on(newStore()), floats(1, 2, 3)), test.want...) })
	}
}

func TestLayerGradients(t *testing.T) {
	for _, shape := range [][]int{{2, 5, 3}, {1, 1, 1}, {0, 2, 3}, {2, 0, 3}} {
		graphtest.Case{Inputs: []graphtest.Input{graphtest.Floats(shape...)}, Build: func(s *nn.Scope, in nodes) nodes {
			return nodes{nn.LayerNorm(s, in[0]), nn.Conv1D(s.In("odd"), 4, 3, in[0]), nn.Conv1D(s.In("even"), 1, 4, in[0])}
		}}.Run(t, shape)
	}
}
