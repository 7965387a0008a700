package nn_test

import (
	"math"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

func TestLoopGradientOfAPower(t *testing.T) {
	store := nn.NewStore(nn.StoreOptions{Float64: true})
	f := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		result := nn.Loop{
			Steps: 5,
			State: nn.Leaf(s.Input("x")),
			Step: func(s *nn.Scope, step *gorgonia.Node, _, state nn.Tree) nn.Next {
				next := nn.Mul(state.Leaf(), s.Param("w", nn.InitConstant(2)))
				return nn.Next{State: nn.Leaf(next), Done: nn.Equal(step, nn.Scalar(step, 2))}
			},
		}.Run(s)
		return nn.Gradients(nn.SumAll(result.State.Leaf()), s.Parameters())
	})
	out, err := f.Run(t.Context(), nn.Feed{"x": nn.NewTensor([]float64{1, 4}, 2)})
	if err != nil {
		t.Fatal(err)
	}
	// Three steps run, so the cost is 5w³.
	if got := nn.Data[float64](out.Get("w"))[0]; math.Abs(got-60) > 1e-12 {
		t.Errorf("gradient = %v, want 60", got)
	}
}
