package nn_test

import (
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/graphtest"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

// carry runs a loop whose state is one array.
func carry(s *nn.Scope, steps int, array nn.LoopArray, step func(t node, array nn.LoopArray) nn.LoopArray) nn.LoopArray {
	return nn.LoopArrayOf(nn.Loop{Steps: steps, State: array.Tree(), Step: func(_ *nn.Scope, t node, _, state nn.Tree) nn.Next {
		return nn.Next{State: step(t, nn.LoopArrayOf(state)).Tree()}
	}}.Run(s).State)
}

func TestLoopArrayReadsItsOwnWrites(t *testing.T) {
	graphtest.Case{
		Inputs: []graphtest.Input{graphtest.Floats(2)},
		Build: func(s *nn.Scope, in nodes) nodes {
			start := nn.NewTensorArray(s, nn.TensorArrayOptions{Size: 5})
			start.Unstack(in[0])
			array := carry(s, 2, start.ForLoop(), func(t node, a nn.LoopArray) nn.LoopArray {
				return a.Write(nn.Shift(t, 2), nn.Mul(a.Read(t), a.Read(nn.Shift(t, 1))))
			})
			return nodes{array.Stack(), array.Lengths()}
		},
		Want: func(in [][]float64) [][]float64 {
			a, b := in[0][0], in[0][1]
			return [][]float64{{a, b, a * b, a * b * b, 0}, {1, 1, 1, 1, 0}}
		},
	}.Run(t, "products")
}

func TestLoopArrayConcatDropsPadding(t *testing.T) {
	concat := func(a nn.LoopArray) nodes {
		values, lengths := a.Concat()
		return nodes{values, lengths}
	}
	x := graphtest.Input{Shape: []int{2, 2}, Values: []float64{1, 2, 3, 4}}
	for name, test := range map[string]struct {
		build           func(s *nn.Scope, x node) nn.LoopArray
		values, lengths []float64
	}{
		"lengths computed in the loop": {func(s *nn.Scope, x node) nn.LoopArray {
			rows := s.Constant(nn.NewTensor([]int32{2, 0, 1}, 3))
			return carry(s, 3, nn.NewLoopArray(s, 3, s.Dtype(), 2, 2), func(t node, a nn.LoopArray) nn.LoopArray {
				return a.WriteRows(nn.Sub(nn.Scalar(t, 2), t), nn.Add(x, nn.Cast(t, s.Dtype())), nn.Gather(rows, t))
			})
		}, []float64{3, 4, 1, 2, 3, 4, 0, 0, 0, 0, 0, 0}, []float64{1, 0, 2}},
		"ragged before the loop": {func(s *nn.Scope, x node) nn.LoopArray {
			start := nn.NewTensorArray(s, nn.TensorArrayOptions{Size: 3, Ragged: true})
			start.Write(0, nn.Slice(x, 0, 1, 2))
			start.Write(2, x)
			return carry(s, 1, start.ForLoop(), func(t node, a nn.LoopArray) nn.LoopArray {
				return a.Write(nn.Shift(t, 1), nn.Neg(nn.Slice(x, 0, 0, 1)))
			})
		}, []float64{3, 4, -1, -2, 1, 2, 3, 4, 0, 0, 0, 0}, []float64{1, 1, 2}},
		"ints, written twice": {func(s *nn.Scope, x node) nn.LoopArray {
			last := s.Fill(tensor.Int, 1)
			return nn.NewLoopArray(s, 2, tensor.Int, 3).Write(last, s.Range(3)).Write(last, nn.Shift(s.Range(2), 7))
		}, []float64{7, 8, 0, 0, 0, 0}, []float64{0, 2}},
		"empty": {func(s *nn.Scope, _ node) nn.LoopArray {
			return nn.NewTensorArray(s, nn.TensorArrayOptions{ElementShape: nn.Shape(2, 2)}).ForLoop()
		}, nil, nil},
	} {
		graphtest.Case{
			Inputs: []graphtest.Input{x},
			Build:  func(s *nn.Scope, in nodes) nodes { return concat(test.build(s, in[0])) },
			Want:   func([][]float64) [][]float64 { return [][]float64{test.values, test.lengths} },
		}.Run(t, name)
	}
}

func TestATensorArrayMayLiveWithinAStep(t *testing.T) {
	twice := func(s *nn.Scope, step func(s *nn.Scope, t node) node) node {
		return nn.Loop{Steps: 2, Step: func(s *nn.Scope, t node, _, _ nn.Tree) nn.Next {
			return nn.Next{Output: nn.Leaf(step(s, t))}
		}}.Run(s).Outputs.Leaf()
	}
	wantEqual(t, run(t, layer(func(s *nn.Scope, _ node) node {
		return twice(s, func(s *nn.Scope, outer node) node {
			return twice(s, func(s *nn.Scope, inner node) node {
				array := nn.NewTensorArray(s, nn.TensorArrayOptions{Size: 2, Dtype: tensor.Int})
				array.Write(0, outer)
				array.Write(1, inner)
				return array.Stack()
			})
		})
	}).on(newStore()), floats()), 0, 0, 0, 1, 1, 0, 1, 1)
}

func TestLoopArrayRefusals(t *testing.T) {
	for want, step := range map[string]func(t, x node, a nn.LoopArray) nn.LoopArray{
		"index 3 is outside [0, 3)":  func(t, x node, a nn.LoopArray) nn.LoopArray { return a.Write(nn.Shift(t, 2), x) },
		"index -1 is outside [0, 3)": func(t, _ node, a nn.LoopArray) nn.LoopArray { return a.Write(t, a.Read(nn.Shift(t, -1))) },
		"index 5 is outside":         func(t, x node, a nn.LoopArray) nn.LoopArray { return a.WriteRows(t, x, nn.Scalar(t, 5)) },
		"cannot hold float32[4]":     func(t, x node, a nn.LoopArray) nn.LoopArray { return a.Write(t, nn.Concat(0, x, x)) },
		"scalar index":               func(t, x node, a nn.LoopArray) nn.LoopArray { return a.Write(nn.Reshape(t, 1), x) },
	} {
		wantError(t, failure(t, layer(func(s *nn.Scope, x node) node {
			return carry(s, 2, nn.NewLoopArray(s, 3, s.Dtype(), 2), func(t node, a nn.LoopArray) nn.LoopArray { return step(t, x, a) }).Stack()
		}).on(newStore()), floats(1, 2)), want)
	}
}
