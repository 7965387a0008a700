package conformance

import (
	"context"
	"path"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// nodes are a graph's outputs, under the names that a case gives them.
type nodes map[string]*gorgonia.Node

// add flattens a tree into names that start with prefix, and returns n.
func (n nodes) add(prefix string, tree nn.Tree) nodes {
	for name, leaf := range tree.All() {
		n[path.Join(prefix, name)] = leaf.Leaf()
	}
	return n
}

// add flattens computed values into names that start with prefix, and returns ts.
func (ts tensors) add(prefix string, values nn.Values) tensors {
	for name, leaf := range values.All() {
		ts[path.Join(prefix, name)] = leaf.Leaf()
	}
	return ts
}

// store holds the case's weights. It is frozen, so a parameter at the wrong path is an error.
func (c *testCase) store() (*nn.Store, error) {
	store := nn.NewStore(nn.StoreOptions{Float64: c.Dtype == tensor.Float64})
	for name, value := range c.Weights {
		if err := store.Set(name, value); err != nil {
			return nil, err
		}
	}
	store.Freeze()
	return store, nil
}

// feed has all of the case's inputs, with integers as tensor.Int.
func (c *testCase) feed() nn.Feed {
	feed := nn.Feed{}
	for name, value := range c.Inputs {
		if isInteger(value) {
			value = asInt(value)
		}
		feed[name] = value
	}
	return feed
}

// runGraph computes the outputs that build returns, and the gradients that the case records.
// build reads the case's inputs with Scope.Input, and finds its weights at their paths.
func runGraph(c *testCase, build func(s *nn.Scope) nodes) (results, error) {
	store, err := c.store()
	if err != nil {
		return results{}, err
	}
	values, err := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		outputs := build(s)
		return nn.List(nn.Named(outputs), c.gradients(s, outputs))
	}).Run(context.Background(), c.feed())
	if err != nil {
		return results{}, err
	}
	return results{Outputs: tensors{}.add("", values.At(0)), Grads: tensors{}.add("", values.At(1))}, nil
}

// gradients differentiates the sum of the outputs times their cotangents.
func (c *testCase) gradients(s *nn.Scope, outputs nodes) nn.Tree {
	if len(c.Grads) == 0 {
		return nn.Tree{}
	}
	cost := s.Zeros()
	for name, output := range nn.Named(outputs).All() {
		if cotangent := optionalInput(s, "cotangent/"+name); cotangent != nil {
			cost = nn.Add(cost, nn.SumAll(nn.Mul(output.Leaf(), cotangent)))
		}
	}
	wrt := nodes{}
	for name := range c.Grads {
		if weight := c.Weights[name]; weight != nil {
			// TensorFlow makes some weights that it never uses; their gradients are zero.
			wrt[name] = s.Reuse().Param(name, nil, weight.Shape()...)
		} else {
			wrt[name] = s.Input(name)
		}
	}
	return nn.Gradients(cost, nn.Named(wrt))
}

// optionalInput is nil if the case lacks the input.
func optionalInput(s *nn.Scope, name string) *gorgonia.Node {
	if !s.Fed(name) {
		return nil
	}
	return s.Input(name)
}

// givenState replaces each leaf of a zero state for which the case has an input under prefix.
func givenState(s *nn.Scope, prefix string, zero nn.Tree) nn.Tree {
	var leaves []*gorgonia.Node
	for name, leaf := range zero.All() {
		given := optionalInput(s, path.Join(prefix, name))
		if given == nil {
			given = leaf.Leaf()
		}
		leaves = append(leaves, given)
	}
	return withLeaves(zero, leaves)
}

// withLeaves puts nodes, in order, into the structure of a tree.
func withLeaves(structure nn.Tree, leaves []*gorgonia.Node) nn.Tree {
	return nn.Map(structure, func(nn.Kind, *gorgonia.Node) *gorgonia.Node {
		leaf := leaves[0]
		leaves = leaves[1:]
		return leaf
	})
}
