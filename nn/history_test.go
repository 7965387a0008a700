package nn_test

import (
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// historyStep is given a history [steps, 1, 1] and an entry [1, 1, 1]. It returns the next history and an output.
type historyStep func(s *nn.Scope, history, entry node) (next, output node)

// overThreeSteps returns the final history, which starts as a 7 and is offered 1, 10 and 100.
func (step historyStep) overThreeSteps(t *testing.T) (nn.Values, error) {
	return nn.NewFunction(newStore(), func(s *nn.Scope) nn.Tree {
		result := nn.Loop{
			Steps: 3, Inputs: nn.Leaf(s.Constant(nn.NewTensor([]float32{1, 10, 100}, 3, 1, 1, 1))),
			State: nn.Fields(map[string]nn.Tree{"seen": nn.LeafOf(nn.KindHistory, s.Fill(s.Dtype(), 7, 1, 1, 1))}),
			Step: func(s *nn.Scope, _ node, input, state nn.Tree) nn.Next {
				next, output := step(s, state.Get("seen"), input.Leaf())
				return nn.Next{State: state.With("seen", nn.LeafOf(nn.KindHistory, next)), Output: nn.Leaf(output)}
			},
		}.Run(s)
		return result.State.Field("seen")
	}).Run(t.Context(), nil)
}

func TestAStepCannotReadAHistory(t *testing.T) {
	for name, step := range map[string]historyStep{
		"sum before appending": func(_ *nn.Scope, h, x node) (node, node) { return nn.Concat(0, h, x), nn.Sum(h, 0) },
		"sum after appending": func(_ *nn.Scope, h, x node) (node, node) {
			h = nn.Concat(0, h, x)
			return h, nn.Sum(h, 0)
		},
		"last entry, if there is one": func(_ *nn.Scope, h, x node) (node, node) {
			if n := nn.Dim(h, 0); n > 0 {
				x = nn.Add(x, nn.Slice(h, 0, n-1, n))
			}
			return nn.Concat(0, h, x), x
		},
		"stock op": func(_ *nn.Scope, h, x node) (node, node) { return nn.Concat(0, h, x), must(gorgonia.Sum(h)) },
		"in an inner loop": func(s *nn.Scope, h, x node) (node, node) {
			inner := nn.Loop{Steps: 1, Step: func(*nn.Scope, node, nn.Tree, nn.Tree) nn.Next { return nn.Next{Output: nn.Leaf(nn.Sum(h, 0))} }}
			return nn.Concat(0, h, x), inner.Run(s).Outputs.Leaf()
		},
		"watch": func(s *nn.Scope, h, x node) (node, node) {
			s.Watch(h, func(*tensor.Dense, []int) {})
			return nn.Concat(0, h, x), x
		},
		"prepend": func(_ *nn.Scope, h, x node) (node, node) { return nn.Concat(0, x, h), x },
		"repeat":  func(_ *nn.Scope, h, x node) (node, node) { return nn.Concat(0, h, h, x), x },
		"decay":   func(_ *nn.Scope, h, x node) (node, node) { return nn.Concat(0, nn.Scale(h, 0.5), x), x },
		"reorder": func(s *nn.Scope, h, x node) (node, node) {
			return nn.GatherRows(nn.LeafOf(nn.KindHistory, nn.Concat(0, h, x)), s.Range(1)).Leaf(), x
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := step.overThreeSteps(t)
			wantError(t, err, `the history "seen"`, "running sum")
		})
	}
}

func TestWaysToAppendToAHistory(t *testing.T) {
	for name, test := range map[string]struct {
		next func(s *nn.Scope, history, entry node) node
		want []float64
	}{
		"once":        {func(_ *nn.Scope, h, x node) node { return nn.Concat(0, h, x) }, []float64{7, 1, 10, 100}},
		"twice":       {func(_ *nn.Scope, h, x node) node { return nn.Concat(0, nn.Concat(0, h, x), x) }, []float64{7, 1, 1, 10, 10, 100, 100}},
		"never":       {func(_ *nn.Scope, h, _ node) node { return h }, []float64{7}},
		"entry alone": {func(_ *nn.Scope, _, x node) node { return x }, []float64{7, 1, 10, 100}},
		"stock op":    {func(_ *nn.Scope, h, x node) node { return must(gorgonia.Concat(0, h, x)) }, []float64{7, 1, 10, 100}},
		"no gradient": {func(_ *nn.Scope, h, x node) node { return nn.StopGradient(nn.Concat(0, h, x)) }, []float64{7, 1, 10, 100}},
		"in another shape": {func(_ *nn.Scope, h, x node) node {
			return nn.ExpandDims(nn.Concat(0, nn.Reshape(h, nn.Dim(h, 0), 1), nn.Reshape(x, 1, 1)), 2)
		}, []float64{7, 1, 10, 100}},
		"in an inner loop": {func(s *nn.Scope, h, x node) node {
			return nn.Loop{Steps: 2, State: nn.LeafOf(nn.KindHistory, h), Step: func(_ *nn.Scope, _ node, _, state nn.Tree) nn.Next {
				return nn.Next{State: nn.LeafOf(nn.KindHistory, nn.Concat(0, state.Leaf(), x))}
			}}.Run(s).State.Leaf()
		}, []float64{7, 1, 1, 10, 10, 100, 100}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := historyStep(func(s *nn.Scope, h, x node) (node, node) { return test.next(s, h, x), x }).overThreeSteps(t)
			check(t, err)
			wantEqual(t, nn.Float64s(got.Leaf()), test.want...)
		})
	}
}
