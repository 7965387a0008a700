package nn_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// These tests cover the faults of Gorgonia that docs/gorgonia.md lists.

func TestFaultyStockOpsAreRefused(t *testing.T) {
	unary := func(f func(node) (node, error)) layer { return func(_ *nn.Scope, x node) node { return must(f(x)) } }
	for name, test := range map[string]struct {
		build  layer
		advice string
	}{
		"Slice":      {func(_ *nn.Scope, x node) node { return must(gorgonia.Slice(x, nil, gorgonia.S(0, 8))) }, "nn.Slice"},
		"time slice": {func(_ *nn.Scope, x node) node { return must(gorgonia.Slice(nn.SwapLeading(x), gorgonia.S(0))) }, "nn.Slice"},
		"step":       {func(_ *nn.Scope, x node) node { return must(gorgonia.Slice(x, gorgonia.S(0, 4, 2))) }, "nn.Gather"},
		"Concat":     {func(_ *nn.Scope, x node) node { return must(gorgonia.Concat(1, x, nn.Neg(x))) }, "nn.Concat"},
		"SoftMax":    {func(_ *nn.Scope, x node) node { return must(gorgonia.SoftMax(x)) }, "nn.Softmax"},
		"LogSoftMax": {func(_ *nn.Scope, x node) node { return must(gorgonia.LogSoftMax(x)) }, "nn.LogSoftmax"},
		"Dropout":    {func(_ *nn.Scope, x node) node { return must(gorgonia.Dropout(x, 0.2)) }, "nn.Dropout"},
		"Max":        {func(_ *nn.Scope, x node) node { return must(gorgonia.Max(x, 1)) }, "nn.Max"},
		"LogSumExp":  {func(_ *nn.Scope, x node) node { return must(gorgonia.LogSumExp(nn.Reshape(x, -1), 0)) }, "nn.LogSumExp"},
		"ByIndices":  {func(s *nn.Scope, x node) node { return must(gorgonia.ByIndices(x, s.Range(2), 0)) }, "nn.Gather"},
		"random": {func(_ *nn.Scope, x node) node {
			return nn.Add(x, gorgonia.UniformRandomNode(x.Graph(), tensor.Float32, 0, 1, 4, 256))
		}, "Scope.Uniform"},
		"constant": {func(_ *nn.Scope, x node) node { return must(gorgonia.Add(x, gorgonia.NewConstant(random(4, 256)))) }, "Scope.Constant"},
		"input": {func(_ *nn.Scope, x node) node {
			return nn.Add(x, gorgonia.NewVector(x.Graph(), tensor.Float32, gorgonia.WithShape(256), gorgonia.WithName("stray"), gorgonia.WithInit(gorgonia.Ones())))
		}, "stray"},
		"scattered Sum": {func(_ *nn.Scope, x node) node { return must(gorgonia.Sum(nn.Reshape(x, 4, 16, 16), 0, 2)) }, "nn.Sum"},
		"Log2":          {unary(gorgonia.Log2).gradient(), "nn.Log"},
		"InverseSqrt":   {unary(gorgonia.InverseSqrt).gradient(), "nn.Sqrt"},
		"OuterProd": {layer(func(_ *nn.Scope, x node) node {
			return must(gorgonia.OuterProd(nn.Sum(x, 1), nn.Max(x, 1)))
		}).gradient(), "nn.MatMul"},
	} {
		t.Run(name, func(t *testing.T) {
			wantError(t, failure(t, test.build.on(newStore()), random(4, 256)), test.advice)
			inLoop := layer(func(s *nn.Scope, x node) node {
				return nn.Loop{Steps: 1, Step: func(s *nn.Scope, _ node, _, _ nn.Tree) nn.Next {
					return nn.Next{Output: nn.Leaf(test.build(s, s.Capture(x)))}
				}}.Run(s).Outputs.Leaf()
			})
			wantError(t, failure(t, inLoop.on(newStore()), random(4, 256)), test.advice)
		})
	}
}

func TestWhatGorgoniaGetsWrongIsRight(t *testing.T) {
	counting := func(s *nn.Scope, shape ...int) node {
		return nn.Reshape(nn.Cast(s.Range(tensor.ProdInts(shape)), s.Dtype()), shape...)
	}
	for name, test := range map[string]struct {
		build layer // of x = [1 2]
		want  []float64
	}{
		"slices 256 apart": {func(s *nn.Scope, _ node) node {
			return nn.Max(nn.Stack(0, nn.Split(counting(s, 1024), 0, 4)...), 1)
		}, []float64{255, 511, 767, 1023}},
		"gradient of a wide concat": {layer(func(s *nn.Scope, x node) node {
			halves := nn.Split(x, 0, 2)
			return nn.Mul(nn.Concat(0, nn.Broadcast(halves[0], 256), nn.Broadcast(halves[1], 256)), counting(s, 512))
		}).gradient(), []float64{32640, 32640 + 65536}},
		"both softmaxes, rows far apart": {func(_ *nn.Scope, x node) node {
			rows := nn.Broadcast(nn.Scale(nn.ExpandDims(x, 1), 500), 2, 2)
			return nn.Concat(1, nn.Softmax(rows), nn.LogSoftmax(nn.Scale(rows, 0.01)))
		}, []float64{0.5, 0.5, -math.Ln2, -math.Ln2, 0.5, 0.5, -math.Ln2, -math.Ln2}},
		"softmax of one column": {func(_ *nn.Scope, x node) node { return nn.Softmax(nn.ExpandDims(x, 1)) }, []float64{1, 1}},
		"LogSumExp":             {func(s *nn.Scope, _ node) node { return nn.LogSumExp(s.Fill(s.Dtype(), 1, 2)) }, []float64{1 + math.Ln2}},
		"axis 2 of four": {func(s *nn.Scope, _ node) node {
			y := counting(s, 1, 2, 3, 2)
			return nn.Concat(0, must(gorgonia.Sum(y, 2)), nn.Max(y, 2))
		}, []float64{6, 9, 24, 27, 4, 5, 10, 11}},
		"constants that differ in the middle": {func(s *nn.Scope, _ node) node {
			a, b := make([]float32, 1000), make([]float32, 1000)
			b[500] = 1
			return nn.SumAll(nn.Sub(s.Constant(floats(b...)), s.Constant(floats(a...))))
		}, []float64{1}},
		"1 in two dtypes": {func(s *nn.Scope, x node) node {
			return nn.Add(nn.Cast(nn.Shift(x, 1), tensor.Float64), s.Fill(tensor.Float64, 1))
		}, []float64{3, 4}},
		"sum of a reshape": {func(_ *nn.Scope, x node) node {
			column := must(gorgonia.Reshape(x, []int{2, 1}))
			return nn.Concat(0, nn.Reshape(must(gorgonia.Add(column, column)), 2), x)
		}, []float64{2, 4, 1, 2}},
		"second cost": {func(_ *nn.Scope, x node) node {
			shared := must(gorgonia.Square(x))
			first := nn.Gradients(nn.SumAll(shared), nn.Leaf(x)).Leaf()
			return nn.Concat(0, first, nn.Gradients(nn.SumAll(nn.Scale(shared, 3)), nn.Leaf(x)).Leaf())
		}, []float64{2, 4, 6, 12}},
		"unconnected": {layer(func(s *nn.Scope, _ node) node { return s.Zeros(3) }).gradient(), []float64{0, 0}},
		"stopped":     {layer(func(_ *nn.Scope, x node) node { return nn.Mul(x, nn.StopGradient(x)) }).gradient(), []float64{1, 2}},
		"empty":       {func(_ *nn.Scope, x node) node { return nn.SumAll(nn.Exp(nn.Slice(x, 0, 1, 1))) }, []float64{0}},
	} {
		t.Run(name, func(t *testing.T) {
			f, x := test.build.on(newStore()), floats(1, 2)
			for range 2 { // nothing is left over from a run
				wantNear(t, run(t, f, x), test.want...)
			}
			wantEqual(t, nn.Data[float32](x), 1, 2)
		})
	}
}

func TestDropoutsDoNotMergeAndHaveTheRightGradient(t *testing.T) {
	training := nn.Call{Feed: nn.Feed{"x": floats(slices.Repeat([]float32{1}, 200)...)}, Training: true}
	twice := call(t, layer(func(s *nn.Scope, x node) node {
		return nn.Concat(0, nn.Dropout(s, x, 0.2), nn.Dropout(s, x, 0.2))
	}).on(newStore()), training)
	wantDifferent(t, "a second Dropout", twice[:200], twice[200:])
	gradient := call(t, layer(func(s *nn.Scope, x node) node { return nn.Dropout(s, x, 0.2) }).gradient().on(newStore()), training)
	wantEqual(t, gradient, twice[:200]...)
	wantEqual(t, slices.Compact(slices.Sorted(slices.Values(gradient))), 0, 1.25)
}

func TestInputsOfOneShapeStayApart(t *testing.T) {
	out, err := nn.NewFunction(newStore(), func(s *nn.Scope) nn.Tree {
		return nn.Leaf(must(gorgonia.Sub(s.Input("a"), s.Input("b"))))
	}).Run(t.Context(), nn.Feed{"a": floats(5), "b": floats(3), "unused": floats(1)})
	check(t, err)
	wantEqual(t, nn.Float64s(out.Leaf()), 2)
}

func TestALongChainDoesNotMerge(t *testing.T) {
	const length = 5000
	wantEqual(t, run(t, layer(func(_ *nn.Scope, x node) node {
		one := nn.Scalar(x, 1)
		for range length {
			x = nn.Add(x, one)
		}
		return x
	}).on(newStore()), floats(0)), length)
}
