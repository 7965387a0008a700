package exec_test

import (
	"context"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

func TestEachRunHasItsOwnPrecision(t *testing.T) {
	const fine = 1 + 1.0/1024 // bfloat16 rounds it to 1
	for name, c := range map[string]struct {
		rows    int
		product func(s *nn.Scope, x, w *gorgonia.Node) *gorgonia.Node
		want    float32 // in bfloat16
	}{
		"kept weights":    {2, func(_ *nn.Scope, x, w *gorgonia.Node) *gorgonia.Node { return nn.MatMul(x, w) }, 3},
		"a whole batch":   {300, func(_ *nn.Scope, x, w *gorgonia.Node) *gorgonia.Node { return nn.MatMul(x, w) }, 3},
		"a computed one":  {2, func(_ *nn.Scope, x, w *gorgonia.Node) *gorgonia.Node { return nn.MatMul(x, nn.Relu(w)) }, 3},
		"inside a loop":   {2, inLoop, 3},
		"a table of rows": {2, ofEmbedding, 3 * fine},
	} {
		f := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
			return nn.Leaf(c.product(s, s.Input("x"), s.Param("w", nn.InitConstant(fine), 3, 2)))
		})
		x := nn.NewTensor(slices.Repeat([]float32{1}, 3*c.rows), c.rows, 3)
		expect := func(ctx context.Context, want float32) {
			got, err := f.Run(ctx, nn.Feed{"x": x})
			if err != nil {
				t.Fatal(name, err)
			}
			if values := nn.Data[float32](got.Leaf()); slices.Min(values) != want || slices.Max(values) != want {
				t.Errorf("%s: got %v, want %v", name, values[0], want)
			}
		}
		if !kernel.OffersBF16() {
			c.want = 3 * fine
		}
		for range 2 {
			expect(exec.WithPrecision(t.Context(), "bf16"), c.want)
			expect(t.Context(), 3*fine)
		}
	}
}

func ofEmbedding(s *nn.Scope, _, w *gorgonia.Node) *gorgonia.Node {
	return nn.MatMul(nn.Gather(s.Param("embedding", nn.InitConstant(1), 4, 3), s.Constant(nn.NewTensor([]int{2, 0}, 2))), w)
}

// inLoop multiplies by a computed matrix, which is packed before the loop.
func inLoop(s *nn.Scope, x, w *gorgonia.Node) *gorgonia.Node {
	matrix := nn.Relu(w)
	return nn.Loop{Steps: 2, State: nn.Leaf(x), Step: func(_ *nn.Scope, _ *gorgonia.Node, _, state nn.Tree) nn.Next {
		return nn.Next{Output: nn.Leaf(nn.MatMul(state.Leaf(), matrix)), State: nn.Leaf(nn.Relu(state.Leaf()))}
	}}.Run(s).Outputs.Leaf()
}
