package nn_test

import (
	"fmt"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

func TestNest(t *testing.T) {
	cell := nn.Named(map[string]int{"h": 2, "c": 1})
	tree := nn.List(cell, nn.List[int](), cell.With("time", nn.LeafOf(nn.KindShared, 3)))
	wantEqual(t, []string{tree.String()}, "[{c:rows h:rows} [] {c:rows h:rows time:shared}]")
	var leaves []string
	for path, leaf := range nn.Zip(tree, tree, func(_ nn.Kind, a, b int) int { return 10*a + b }).All() {
		leaves = append(leaves, fmt.Sprint(path, "=", leaf.Leaf()))
	}
	wantEqual(t, leaves, "0/c=11", "0/h=22", "2/c=11", "2/h=22", "2/time=33")

	for name, misuse := range map[string]func(){
		"Leaf": func() { tree.Leaf() }, "At": func() { tree.At(3) }, "Field": func() { cell.Field("time") },
		"With": func() { tree.With("c", cell) },
		"Zip":  func() { nn.Zip(nn.Leaf(1), nn.LeafOf(nn.KindShared, 1), func(nn.Kind, int, int) int { return 0 }) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if _, ok := recover().(*nn.Error); !ok {
					t.Error("no *nn.Error")
				}
			}()
			misuse()
		})
	}
}

// All three leaves are [2 2], so only their kinds can tell them apart.
func TestRowsGoByKind(t *testing.T) {
	x := nn.NewTensor([]float32{1, 2, 3, 4}, 2, 2)
	state := nn.List(nn.Leaf(x), nn.LeafOf(nn.KindShared, x), nn.LeafOf(nn.KindHistory, x))
	out, err := nn.NewFunction(newStore(), func(s *nn.Scope) nn.Tree {
		previous, rows := s.InputTree("state"), s.Input("rows")
		next := nn.Map(previous, func(_ nn.Kind, n node) node { return nn.Neg(n) })
		return nn.List(nn.GatherRows(previous, rows), nn.Advance(nn.Cast(rows, tensor.Bool), next, previous))
	}).Call(t.Context(), nn.Call{Feed: nn.Feed{"rows": nn.NewTensor([]int{1, 0}, 2)}, Trees: map[string]nn.Values{"state": state}})
	check(t, err)
	for i, want := range [][]float64{{3, 4, 1, 2}, {1, 2, 3, 4}, {2, 1, 4, 3}, {-1, -2, 3, 4}, {-1, -2, -3, -4}, {-1, -2, -3, -4}} {
		wantEqual(t, nn.Float64s(out.Leaves()[i]), want...)
	}
	wantEqual(t, []string{out.At(0).String()}, state.String())
}
