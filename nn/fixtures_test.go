package nn_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/graphtest"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

type (
	node  = *gorgonia.Node
	nodes = graphtest.Nodes
	// layer builds a graph of the feed "x".
	layer func(s *nn.Scope, x node) node
)

func must(n node, err error) node { return gorgonia.Must(n, err) }

func newStore() *nn.Store { return nn.NewStore(nn.StoreOptions{Seed: 1}) }

func (l layer) on(store *nn.Store) *nn.Function {
	return nn.NewFunction(store, func(s *nn.Scope) nn.Tree { return nn.Leaf(l(s, s.Input("x"))) })
}

// gradient is that of the sum of the layer's result.
func (l layer) gradient() layer {
	return func(s *nn.Scope, x node) node { return nn.Gradients(nn.SumAll(l(s, x)), nn.Leaf(x)).Leaf() }
}

func dense(units int) layer {
	return func(s *nn.Scope, x node) node { return nn.Dense(s.In("layer"), units, x) }
}

func random(shape ...int) *tensor.Dense {
	return graphtest.Floats(shape...).Draw(tensor.Float32, 1).Dense()
}

func floats(values ...float32) *tensor.Dense { return nn.NewTensor(values, len(values)) }

func feeding(x *tensor.Dense) nn.Call { return nn.Call{Feed: nn.Feed{"x": x}} }

func call(t *testing.T, f *nn.Function, c nn.Call) []float64 {
	t.Helper()
	out, err := f.Call(t.Context(), c)
	check(t, err)
	return nn.Float64s(out.Leaf())
}

func run(t *testing.T, f *nn.Function, x *tensor.Dense) []float64 {
	t.Helper()
	return call(t, f, feeding(x))
}

func failure(t *testing.T, f *nn.Function, x *tensor.Dense) error {
	_, err := f.Call(t.Context(), feeding(x))
	return err
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func wantNear(t *testing.T, got []float64, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-5*(1+math.Abs(b)) }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantEqual[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantDifferent(t *testing.T, what string, a, b []float64) {
	t.Helper()
	if slices.Equal(a, b) {
		t.Errorf("%s made no difference to %v", what, a)
	}
}
