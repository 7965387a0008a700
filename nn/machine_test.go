package nn_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

func TestMachineRunsAStockGraphAndItsGradient(t *testing.T) {
	g := gorgonia.NewGraph()
	x := gorgonia.NewVector(g, gorgonia.Float64, gorgonia.WithShape(2), gorgonia.WithName("x"))
	gorgonia.NewScalar(g, gorgonia.Float64, gorgonia.WithName("unrelated"))
	cost := gorgonia.Must(gorgonia.Sum(gorgonia.Must(gorgonia.Square(x))))
	grads, err := gorgonia.Grad(cost, x)
	if err != nil {
		t.Fatal(err)
	}
	machine, err := nn.NewMachine(cost, grads[0])
	if err != nil {
		t.Fatal(err)
	}
	if err := machine.RunAll(); err == nil || !strings.Contains(err.Error(), `"x"`) {
		t.Errorf("an unbound input gave %v", err)
	}
	if _, err := machine.Value(cost); err == nil {
		t.Error("a failed run has a value")
	}
	for _, v := range [][]float64{{1, 2}, {3, -4}} { // with no Reset between them
		if err := gorgonia.Let(x, nn.NewTensor(v, 2)); err != nil {
			t.Fatal(err)
		}
		if err := machine.RunAll(); err != nil {
			t.Fatal(err)
		}
		for n, want := range map[*gorgonia.Node][]float64{cost: {v[0]*v[0] + v[1]*v[1]}, grads[0]: {2 * v[0], 2 * v[1]}} {
			if got, err := machine.Value(n); err != nil || !slices.Equal(nn.Float64s(got), want) {
				t.Errorf("at %v got %v, %v; want %v", v, got, err, want)
			}
		}
	}
}
