package exec_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

func waves(shape ...int) []float32 {
	values := make([]float32, shape[0]*shape[1]*shape[2])
	for i := range values {
		values[i] = float32(math.Sin(float64(i * i % 1009)))
	}
	return values
}

// Of the two rows, only the first is long. The result and the gradient are held to the same sums in plain ops.
func TestALongRowAttendsAsAShortOneDoes(t *testing.T) {
	const keys, width = 300, 40
	for _, queries := range []int{3, 70} {
		store := nn.NewStore(nn.StoreOptions{})
		f := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
			q, x, lengths := s.Input("q"), s.Input("x"), s.Input("lengths")
			k, fed := nn.Linear(s.In("key"), width, x), q
			if queries < 5 { // a step
				fed = nn.Reshape(q, -1, width)
			}
			got := nn.Reshape(nn.Attention{Heads: 2, Scale: 0.3}.Apply(s, fed, k, x, lengths), 2, queries, width)
			heads := nn.Split(q, 2, 2)
			for i := range heads {
				scores := nn.Scale(nn.MatMulTransposed(heads[i], nn.Split(k, 2, 2)[i]), 0.3)
				weights := nn.Softmax(nn.Where(nn.ExpandDims(nn.SequenceMask(lengths, keys), 1), scores, nn.Scalar(scores, -1e30)))
				heads[i] = nn.MatMul(weights, nn.Split(x, 2, 2)[i])
			}
			want := nn.Concat(2, heads...)
			largest := func(x *gorgonia.Node) nn.Tree { return nn.Leaf(nn.Max(nn.Reshape(nn.Abs(x), 2, -1), 1)) }
			if store.Quantized() {
				return nn.List(largest(nn.Sub(got, want)))
			}
			slopes := nn.Gradients(nn.SumAll(nn.Mul(nn.Sub(got, want), nn.StopGradient(q))), nn.List(nn.Leaf(q), nn.Leaf(x)))
			return nn.List(largest(nn.Sub(got, want)), largest(slopes.At(0).Leaf()), largest(slopes.At(1).Leaf()))
		})
		feed := nn.Feed{
			"q": nn.NewTensor(waves(2, queries, width), 2, queries, width), "x": nn.NewTensor(waves(2, keys, width), 2, keys, width),
			"lengths": nn.NewTensor([]int{keys - 7, 100}, 2),
		}
		for _, how := range []string{"float32", "bf16", "int8"} {
			if how == "int8" && store.Quantize() != nil {
				t.Fatal("it cannot be quantised")
			}
			result, err := f.Run(exec.WithPrecision(t.Context(), how), feed)
			if err != nil {
				t.Fatal(err)
			}
			isRounded := queries > 4 && (how == "bf16" && kernel.OffersBF16() || how == "int8" && kernel.HasBF16())
			for i, leaf := range result.Leaves() {
				errors := nn.Float64s(leaf)
				if slices.Max(errors) > 0.1 || (errors[0] > 1e-4) != isRounded && (how != "bf16" || i == 0) || errors[1] > 1e-4 && i == 0 {
					t.Errorf("%d queries in %s: part %d is off by %v", queries, how, i, errors)
				}
			}
		}
	}
}

func TestAStepReadsNarrowValuesWhereTheyLie(t *testing.T) {
	f := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		x := s.Input("x")
		query, values := nn.Reshape(nn.Slice(x, 1, 0, 2), 4, 64), nn.Sin(x)
		narrow, attention := op.Apply(op.Narrow{}, x, values), nn.Attention{Heads: 2}
		got := attention.Apply(s, query, narrow, op.Apply(op.NarrowValues{}, narrow), nil)
		return nn.Leaf(nn.Abs(nn.Sub(got, attention.Apply(s, query, x, values, nil))))
	})
	result, err := f.Run(t.Context(), nn.Feed{"x": nn.NewTensor(waves(2, 70, 64), 2, 70, 64)})
	if err != nil {
		t.Fatal(err)
	}
	if off := slices.Max(nn.Float64s(result.Leaf())); off == 0 || off > 0.01 || len(f.Stats().Fallbacks) > 0 {
		t.Errorf("it is off by %v, with the fallbacks %v", off, f.Stats().Fallbacks)
	}
}
