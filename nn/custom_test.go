package nn_test

import (
	"hash"
	"testing"

	"github.com/chewxy/hm"
	"github.com/gorgoseq/gorgoseq/internal/graphtest"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// centre subtracts the mean of all elements, so any padding would show in its result.
// It overwrites its input, as Gorgonia allows.
type centre struct{}

func (centre) Arity() int            { return 1 }
func (centre) Type() hm.Type         { return hm.NewFnType(hm.TypeVariable('a'), hm.TypeVariable('a')) }
func (centre) ReturnsPtr() bool      { return true }
func (centre) CallsExtern() bool     { return false }
func (centre) OverwritesInput() int  { return 0 }
func (centre) WriteHash(h hash.Hash) { _, _ = h.Write([]byte("centre")) }
func (centre) Hashcode() uint32      { return 1 }
func (centre) String() string        { return "centre" }

func (centre) InferShape(in ...gorgonia.DimSizer) (tensor.Shape, error) {
	return in[0].(tensor.Shape).Clone(), nil
}

func (centre) Do(in ...gorgonia.Value) (gorgonia.Value, error) {
	x := in[0].(*tensor.Dense)
	if x.Dtype() == tensor.Float32 {
		subtractMean(nn.Data[float32](x))
	} else {
		subtractMean(nn.Data[float64](x))
	}
	return x, nil
}

func subtractMean[T float32 | float64](values []T) {
	var sum T
	for _, v := range values {
		sum += v
	}
	for i := range values {
		values[i] -= sum / T(len(values))
	}
}

type differentiableCentre struct{ centre }

func (differentiableCentre) DiffWRT(int) []bool { return []bool{true} }

func (o differentiableCentre) SymDiff(_ gorgonia.Nodes, _, g node) (gorgonia.Nodes, error) {
	gradient, err := gorgonia.ApplyOp(o, g)
	return gorgonia.Nodes{gradient}, err
}

func TestStockMeanAndOwnOpSeeNoPadding(t *testing.T) {
	own := layer(func(_ *nn.Scope, x node) node { return must(gorgonia.ApplyOp(centre{}, x)) }).on(newStore())
	for name, f := range map[string]*nn.Function{
		"own op":     own,
		"stock Mean": layer(func(_ *nn.Scope, x node) node { return nn.Sub(x, must(gorgonia.Mean(x))) }).on(newStore()),
		"by axis": layer(func(_ *nn.Scope, x node) node {
			return nn.Sub(x, must(gorgonia.Mean(must(gorgonia.Mean(x, 1)), 0)))
		}).on(newStore()),
	} {
		t.Run(name, func(t *testing.T) {
			for _, size := range [][3]int{{5, 3, 0}, {5, 5, 0}, {5, 3, 8}, {5, 5, 8}, {5, 8, 8}, {8, 8, 8}, {1, 1, 8}} {
				c := feeding(random(size[0], size[1]))
				c.Rows, c.Capacity = size[0], size[2]
				got, want := call(t, f, c), nn.Float64s(c.Feed["x"])
				subtractMean(want)
				wantNear(t, got, want...)
			}
		})
	}
	wantEqual(t, own.Stats().Fallbacks, "centre")
}

func TestOwnOpsGradient(t *testing.T) {
	for _, batch := range []int{3, 5} {
		graphtest.Case{Inputs: []graphtest.Input{graphtest.Floats(2, batch, 3)}, NoTape: true, Build: func(s *nn.Scope, in nodes) nodes {
			return nn.Loop{Steps: 2, Inputs: nn.Leaf(in[0]), State: nn.Leaf(s.Zeros(batch, 3)), Step: func(_ *nn.Scope, _ node, x, h nn.Tree) nn.Next {
				return nn.Next{State: nn.Leaf(nn.Tanh(must(gorgonia.ApplyOp(differentiableCentre{}, nn.Add(x.Leaf(), h.Leaf())))))}
			}}.Run(s).State.Leaves()
		}}.Run(t, "batch ", batch)
	}
	plain := layer(func(_ *nn.Scope, x node) node { return must(gorgonia.ApplyOp(centre{}, x)) })
	wantError(t, failure(t, plain.gradient().on(newStore()), floats(1, 3)), "centre has no gradient")
	stopped := layer(func(s *nn.Scope, x node) node { return nn.Mul(x, nn.StopGradient(plain(s, x))) })
	wantEqual(t, run(t, stopped.gradient().on(newStore()), floats(1, 3)), -1, 1)
}

func TestFuncThatFails(t *testing.T) {
	for want, do := range map[string]func(...*tensor.Dense) (*tensor.Dense, error){
		"mine: broken":        func(...*tensor.Dense) (*tensor.Dense, error) { return nil, errors.New("broken") },
		"gave up":             func(...*tensor.Dense) (*tensor.Dense, error) { panic("gave up") },
		"missing":             func(...*tensor.Dense) (*tensor.Dense, error) { return nil, nil },
		"returned float32[1]": func(...*tensor.Dense) (*tensor.Dense, error) { return floats(1), nil },
		"has no Do":           nil,
	} {
		wantError(t, failure(t, layer(func(s *nn.Scope, x node) node {
			return nn.Func{Name: "mine", Dtype: s.Dtype(), Shape: []int{2}, Do: do}.Apply(x)
		}).on(newStore()), floats(1, 2)), want)
	}
}
