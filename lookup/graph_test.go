package lookup

import (
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func lookupFunction(table Table) *nn.Function {
	return nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		return nn.Leaf(Apply(table, s.Input("keys")))
	})
}

func TestApplyAtEveryRank(t *testing.T) {
	table := must(NewMutable[string](MutableOptions[float32]{ValueShape: []int{2}, Default: []float32{-1, -2}}))
	succeed(t, table.Set("a", 1, 2))
	f := lookupFunction(table)
	run := func(keys []string, shape ...int) *tensor.Dense {
		return must(f.Run(t.Context(), nn.Feed{"keys": toTensor(shape, keys)})).Leaf()
	}
	wantTensor[float32](t, run([]string{"a"}), []int{2}, 1, 2)
	wantTensor[float32](t, run([]string{"a"}, 1), []int{1, 2}, 1, 2)
	wantTensor[float32](t, run([]string{"b", "a", "b"}, 3, 1), []int{3, 1, 2}, -1, -2, 1, 2, -1, -2)
	wantTensor[float32](t, run(nil, 0, 3), []int{0, 3, 2})
	succeed(t, table.Set("a", 3, 4))
	wantTensor[float32](t, run([]string{"a"}), []int{2}, 3, 4)

	names := lookupFunction(NewIndexToString([]string{"x", "y"}, "?"))
	wantTensor(t, must(names.Run(t.Context(), nn.Feed{"keys": toTensor(nil, []int{1})})).Leaf(), nil, "y")
}

// An executor that pads a batch with zeros must not show them to the table.
func TestApplyRefusesOnlyBadKeys(t *testing.T) {
	table := must(NewDense(DenseOptions[int, int]{KeyShape: []int{2}, Default: []int{7}, EmptyKey: []int{0, 0}}))
	f := lookupFunction(table)
	got := must(f.Run(t.Context(), nn.Feed{"keys": toTensor([]int{3, 2}, []int{1, 0, 2, 0, 3, 0})}))
	wantTensor(t, got.Leaf(), []int{3}, 7, 7, 7)
	for want, keys := range map[string]*tensor.Dense{
		"dtype int64":         vector[int64](1, 2),
		"shape [3], which":    vector(1, 2, 3),
		"shape [], which":     toTensor(nil, []int{1}),
		"key 0 0 is reserved": vector(0, 0),
	} {
		_, err := f.Run(t.Context(), nn.Feed{"keys": keys})
		wantError(t, err, want)
	}
}

func TestApplyOnATapeMachine(t *testing.T) {
	table := must(NewStatic([]int{5, 6}, []float32{0.5, 0.25}, 0))
	graph := gorgonia.NewGraph()
	keys := gorgonia.NewVector(graph, tensor.Int, gorgonia.WithName("keys"), gorgonia.WithValue(vector(6, 7, 5)))
	values := Apply(table, keys)
	machine := gorgonia.NewTapeMachine(graph)
	succeed(t, machine.RunAll())
	wantTensor[float32](t, values.Value().(*tensor.Dense), []int{3}, 0.25, 0, 0.5)
	succeed(t, machine.Close())
}

func TestPartialShapes(t *testing.T) {
	dense := must(NewDense(DenseOptions[int, bool]{KeyShape: []int{2}, ValueShape: []int{3, 1}}))
	scalars := new(Mutable[string, int])
	for table, want := range map[Table]string{dense: "[? 2][? 3 1]", scalars: "[?][?]", new(Index[int]): "[?][?]"} {
		if keys, values := ExportShapes(table); keys.String()+values.String() != want {
			t.Errorf("export: got %v%v, want %s", keys, values, want)
		}
	}
	for _, test := range []struct {
		table Table
		keys  nn.PartialShape
		want  string
	}{
		{dense, nn.PartialShape{}, "[...]"},
		{dense, nn.Shape(nn.Unknown), "[3 1]"},
		{dense, nn.Shape(nn.Unknown, 5, 2), "[? 5 3 1]"},
		{scalars, nn.Shape(), "[]"},
		{scalars, nn.Shape(nn.Unknown), "[?]"},
	} {
		if got := must(LookupShape(test.table, test.keys)); got.String() != test.want {
			t.Errorf("keys %v: got %v, want %s", test.keys, got, test.want)
		}
	}
	_, err := LookupShape(dense, nn.Shape(nn.Unknown, 3))
	wantError(t, err, "[? 3]", "[2]")
}
