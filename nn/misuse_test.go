package nn_test

import (
	"context"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func TestMisuseInAGraphIsAnError(t *testing.T) {
	looping := func(s *nn.Scope, x node, next func(state node) nn.Next) node {
		return nn.Loop{Steps: 2, State: nn.Leaf(x), Step: func(_ *nn.Scope, _ node, _, state nn.Tree) nn.Next {
			return next(state.Leaf())
		}}.Run(s).State.Leaf()
	}
	for want, l := range map[string]layer{ // x is [2 3]
		"a node is nil":             func(_ *nn.Scope, x node) node { return nn.Add(x, nil) },
		"is nil":                    func(*nn.Scope, node) node { return nil },
		"near scope decoder/cell":   func(s *nn.Scope, x node) node { return nn.Add(x, nn.Dense(s.In("decoder").In("cell"), 4, x)) },
		"do not broadcast":          func(s *nn.Scope, x node) node { return nn.Add(x, s.Zeros(2)) },
		"one dtype":                 func(s *nn.Scope, x node) node { return nn.Mul(x, s.Range(3)) },
		"inner dimensions":          func(_ *nn.Scope, x node) node { return nn.MatMul(x, x) },
		"has no axis 2":             func(_ *nn.Scope, x node) node { return nn.Sum(x, 2) },
		"does not have the size":    func(_ *nn.Scope, x node) node { return nn.Reshape(x, 4, -1) },
		"equal parts":               func(_ *nn.Scope, x node) node { return nn.Split(x, 1, 2)[0] },
		"is not an order":           func(_ *nn.Scope, x node) node { return nn.Transpose(x, 1, 1) },
		"at least one node":         func(s *nn.Scope, _ node) node { return nn.Dense(s, 3) },
		"is negative":               func(s *nn.Scope, x node) node { return nn.Dense(s, -1, x) },
		"more than":                 func(s *nn.Scope, _ node) node { return s.Zeros(1<<20, 1<<20) },
		"dropout rate":              func(s *nn.Scope, x node) node { return nn.Dropout(s, x, 1) },
		"unknown activation":        func(_ *nn.Scope, x node) node { return nn.Activation("swish").Apply(x) },
		"float scalar":              func(_ *nn.Scope, x node) node { return nn.Gradients(x, nn.Leaf(x)).Leaf() },
		`nothing is fed as "y"`:     func(s *nn.Scope, _ node) node { return s.Input("y") },
		"not a kind":                func(_ *nn.Scope, x node) node { return nn.LeafOf(7, x).Leaf() },
		"Shape mismatch":            func(s *nn.Scope, x node) node { return must(gorgonia.Add(x, s.Zeros(3, 2))) },
		"index 2 is outside [0, 2)": func(s *nn.Scope, x node) node { return nn.Gather(x, s.Range(3)) },
		"index -1 is outside":       func(s *nn.Scope, x node) node { return nn.CrossEntropy(x, s.Fill(tensor.Int, -1, 2), 0) },
		"length 4 is outside":       func(s *nn.Scope, x node) node { return nn.ReverseSequence(x, s.Fill(tensor.Int, 4, 2), false) },
		"divide by zero":            func(s *nn.Scope, _ node) node { return nn.Div(s.Range(2), s.Range(2)) },
		"must be small":             func(_ *nn.Scope, x node) node { return nn.Assert(x, nn.Less(x, x), "must be small") },
		"needs a Step":              func(s *nn.Scope, _ node) node { return nn.Loop{}.Run(s).Steps },
		"given the state rows":      func(s *nn.Scope, x node) node { return looping(s, x, func(node) nn.Next { return nn.Next{} }) },
		"but returned float32[3]": func(s *nn.Scope, x node) node {
			return looping(s, x, func(h node) nn.Next { return nn.Next{State: nn.Leaf(nn.Sum(h, 0))} })
		},
		"bool scalar": func(s *nn.Scope, x node) node {
			return looping(s, x, func(h node) nn.Next { return nn.Next{State: nn.Leaf(h), Done: h} })
		},
		"whose loop has ended": func(s *nn.Scope, x node) (leaked node) {
			looping(s, x, func(h node) nn.Next { leaked = h; return nn.Next{State: nn.Leaf(h)} })
			return leaked
		},
		"second derivative": layer(func(s *nn.Scope, x node) node {
			return looping(s, x, func(h node) nn.Next { return nn.Next{State: nn.Leaf(nn.Tanh(h))} })
		}).gradient().gradient(),
		"carry a LoopArray": func(s *nn.Scope, x node) node {
			array := nn.NewTensorArray(s, nn.TensorArrayOptions{Size: 1})
			return looping(s, x, func(h node) nn.Next { array.Write(0, h); return nn.Next{State: nn.Leaf(h)} })
		},
	} {
		t.Run(want, func(t *testing.T) { wantError(t, failure(t, l.on(newStore()), random(2, 3)), want) })
	}

	var typed *nn.Error
	if err := failure(t, dense(-1).on(newStore()), random(2, 3)); !errors.As(err, &typed) {
		t.Errorf("%v is not an *nn.Error", err)
	}
}

func TestMissingArgumentsAreErrors(t *testing.T) {
	store, x := newStore(), random(2, 3)
	f := dense(2).on(store)
	run(t, f, x)
	second := func(_ any, err error) error { return err }
	var noContext context.Context
	for name, err := range map[string]error{
		"store":         failure(t, dense(2).on(nil), x),
		"build":         failure(t, nn.NewFunction(store, nil), x),
		"function":      failure(t, nil, x),
		"context":       second(f.Run(noContext, nn.Feed{"x": x})),
		"feed":          failure(t, f, nil),
		"empty tensor":  failure(t, f, new(tensor.Dense)),
		"uint8 feed":    failure(t, f, tensor.New(tensor.WithBacking([]uint8{1, 2}))),
		"fed twice":     second(f.Call(t.Context(), nn.Call{Feed: nn.Feed{"x": x}, Trees: map[string]nn.Values{"x": nn.Leaf(x)}})),
		"Into":          second(f.Call(t.Context(), nn.Call{Feed: nn.Feed{"x": x}, Into: nn.Leaf[*tensor.Dense](nil)})),
		"graph":         nn.Attach(nil, store, nn.AttachOptions{}, func(*nn.Scope) {}),
		"Attach build":  nn.Attach(gorgonia.NewGraph(), store, nn.AttachOptions{}, nil),
		"Set":           store.Set("w", nil),
		"Get":           second(store.Get("w")),
		"Update":        store.Update("layer/bias", nil),
		"Track":         store.Track("table", nil),
		"Write":         store.Write(nil),
		"Save":          store.Save(t.TempDir()),
		"ReadStore":     second(nn.ReadStore(nil)),
		"LoadStore":     second(nn.LoadStore("")),
		"partial shape": new(nn.PartialShape).UnmarshalJSON([]byte("{}")),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	run(t, f, x) // nothing is left locked
}
