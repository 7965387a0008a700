package nn_test

import (
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/graphtest"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// A cache is stepped twice by hand and then in a loop. Subtracting the parallel pass must leave nothing.
func TestStepsWithACacheMatchTheParallelPass(t *testing.T) {
	const batch, steps, byHand, width = 2, 5, 2, 4
	stepped := func(s *nn.Scope, in graphtest.Nodes) *gorgonia.Node {
		a, x, cache := nn.Attention{Heads: 2, Bias: in[1]}, nn.SwapLeading(in[0]), nn.NewCache(s, batch, width)
		outputs := make([]*gorgonia.Node, byHand)
		for i := range outputs {
			token := nn.Squeeze(nn.Slice(x, 0, i, i+1), 0)
			outputs[i], cache = a.Step(s, token, nn.Tanh(token), nn.Neg(token), cache)
		}
		rest := nn.Loop{
			Steps: steps - byHand, Inputs: nn.Leaf(nn.Slice(x, 0, byHand, steps)), State: cache,
			Step: func(s *nn.Scope, _ *gorgonia.Node, input, cache nn.Tree) nn.Next {
				y, cache := a.Step(s, input.Leaf(), nn.Tanh(input.Leaf()), nn.Neg(input.Leaf()), cache)
				return nn.Next{State: cache, Output: nn.Leaf(y)}
			},
		}.Run(s)
		return nn.Concat(-1, nn.SwapLeading(nn.Concat(0, nn.Stack(0, outputs...), rest.Outputs.Leaf())), nn.SwapLeading(rest.State.Leaf()))
	}
	c := graphtest.Case{Inputs: []graphtest.Input{graphtest.Floats(batch, steps, width), graphtest.Floats(2, 5)}, NoTape: true}
	c.Build = func(s *nn.Scope, in graphtest.Nodes) graphtest.Nodes { return graphtest.Nodes{stepped(s, in)} }
	c.Run(t, "gradients")
	c.Build = func(s *nn.Scope, in graphtest.Nodes) graphtest.Nodes {
		keys, values := nn.Tanh(in[0]), nn.Neg(in[0])
		parallel := nn.Attention{Heads: 2, Bias: in[1], Causal: true}.Apply(s, in[0], keys, values, nil)
		return graphtest.Nodes{nn.Sub(stepped(s, in), nn.Concat(-1, parallel, keys, values))}
	}
	c.Want = func([][]float64) [][]float64 { return [][]float64{make([]float64, batch*steps*3*width)} }
	c.Run(t, "values")
}

func TestALoopRefusesAnyOtherUseOfACache(t *testing.T) {
	for name, step := range map[string]func(s *nn.Scope, x *gorgonia.Node, cache nn.Tree) nn.Next{
		"kept as it is": func(_ *nn.Scope, _ *gorgonia.Node, cache nn.Tree) nn.Next { return nn.Next{State: cache} },
		"stepped twice": func(s *nn.Scope, x *gorgonia.Node, cache nn.Tree) nn.Next {
			_, cache = nn.Attention{}.Step(s, x, x, x, cache)
			_, cache = nn.Attention{}.Step(s, x, x, x, cache)
			return nn.Next{State: cache}
		},
		"read": func(s *nn.Scope, x *gorgonia.Node, cache nn.Tree) nn.Next {
			_, next := nn.Attention{}.Step(s, x, x, x, cache)
			return nn.Next{State: next, Output: nn.Leaf(nn.Sum(cache.Leaf(), 0))}
		},
	} {
		_, err := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
			return nn.Loop{Steps: 2, State: nn.NewCache(s, 1, 2), Step: func(s *nn.Scope, _ *gorgonia.Node, _, cache nn.Tree) nn.Next {
				return step(s, s.Zeros(1, 2), cache)
			}}.Run(s).Outputs
		}).Run(t.Context(), nil)
		if err == nil || !strings.Contains(err.Error(), "give each cache to Attention.Step once") {
			t.Errorf("a cache that is %s gave %v", name, err)
		}
	}
}

func TestAttentionNeedsMemoryLinearInTheLength(t *testing.T) {
	f := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		x := s.Input("x")
		a := nn.Attention{Heads: 2, Causal: true, Dropout: 0.1, Bias: s.Param("bias", nil, 2, 9)}
		return nn.Gradients(nn.SumAll(a.Apply(s, x, x, x, nil)), nn.List(nn.Leaf(x), s.Parameters()))
	})
	workspace := func(length int) int64 {
		bytes, err := f.Workspace(nn.Call{Feed: nn.Feed{"x": nn.NewTensor(make([]float32, length*8), 1, length, 8)}, Training: true})
		check(t, err)
		return bytes
	}
	if short, long := workspace(100), workspace(1000); long > 11*short {
		t.Errorf("100 positions take %d bytes, and 1,000 take %d", short, long)
	}
}
