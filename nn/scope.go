package nn

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Scope is a place in a graph that is being traced. It gives a part its parameters, constants,
// inputs and noise. A scope is immutable, and is valid only until its trace ends.
type Scope struct {
	trace       *trace
	graph       *gorgonia.ExprGraph // a step's own graph, inside a loop
	path        string
	reuse       bool
	frozen      bool
	initializer Initializer
	adapter     Adapter
	steps       []*gorgonia.Node // the indices of the enclosing loops, outermost first
	steady      bool
	tokens      *gorgonia.Node // what noise knows the rows by, if they are packed tokens
}

// In returns the scope one level down, whose parameters have the prefix name + "/".
func (s *Scope) In(name string) *Scope {
	s.trace.store.countUse()
	inner := *s
	inner.path = joinPath(s.path, name)
	s.trace.recorder.Scope = inner.path
	return &inner
}

// Reuse returns the same scope, in which parameters that the graph already uses may be asked for
// again. That is how two layers share weights, and how a cell is stepped more than once by hand.
func (s *Scope) Reuse() *Scope {
	shared := *s
	shared.reuse = true
	return &shared
}

// Frozen returns the same scope, in which a parameter that the store lacks is an error. Use it to run
// a trained model, where a wrong path would otherwise give random weights.
func (s *Scope) Frozen() *Scope {
	strict := *s
	strict.frozen = true
	return &strict
}

// WithInitializer returns the same scope with another default for new parameters.
func (s *Scope) WithInitializer(initializer Initializer) *Scope {
	changed := *s
	changed.initializer = initializer
	return &changed
}

// Training reports whether dropout and other training noise are on.
func (s *Scope) Training() bool { return s.trace.training }

// Dtype is the float type of the parameters, and of the constants and noise that the scope makes.
func (s *Scope) Dtype() tensor.Dtype { return s.trace.store.Dtype() }

// Param returns a trainable parameter, which the store creates on first use. A nil initializer
// means the scope's default. Asking twice for one path is an error, except through [Scope.Reuse].
func (s *Scope) Param(name string, initializer Initializer, shape ...int) *gorgonia.Node {
	t, path := s.trace, joinPath(s.path, name)
	t.recorder.Scope = s.path
	if t.nodes[path] != nil && !s.reuse {
		Failf("two layers are both named %q; give each a scope of its own with In, or share the weights with Reuse", path)
	}
	if s.frozen {
		if _, exists := t.store.Shape(path); !exists {
			Failf("the store has no parameter %q; a trained model must be run in the scopes that it was trained in", path)
		}
	}
	if initializer == nil {
		if initializer = s.initializer; initializer == nil {
			initializer = InitGlorot()
		}
	}
	p := t.store.provide(path, initializer, shape)
	if t.nodes[path] == nil {
		n := op.Input(t.graph, path, p.Type())
		t.nodes[path], t.parameters[n] = n, p
		if t.attached {
			if err := gorgonia.UnsafeLet(n, p.Read().Clone().Value()); err != nil {
				Failf("binding %q: %v", path, err)
			}
		}
	}
	return s.Capture(t.nodes[path])
}

// Parameters returns every parameter that the trace has used so far, as fields named by their full paths.
func (s *Scope) Parameters() Tree { return Named(s.trace.nodes) }

// Capture makes a node from outside a loop usable by stock ops inside its step. nn's ops do this themselves.
func (s *Scope) Capture(n *gorgonia.Node) *gorgonia.Node { return op.Capture(s.graph, n) }

// CaptureTree is [Scope.Capture] for every leaf.
func (s *Scope) CaptureTree(t Tree) Tree {
	return Map(t, func(_ Kind, n *gorgonia.Node) *gorgonia.Node { return s.Capture(n) })
}

// Zeros returns floats that are all zero. No shape means a scalar.
func (s *Scope) Zeros(shape ...int) *gorgonia.Node { return s.Fill(s.Dtype(), 0, shape...) }

// Fill returns numbers that all have one value, or bools that are true unless it is zero.
func (s *Scope) Fill(dtype tensor.Dtype, value float64, shape ...int) *gorgonia.Node {
	if dtype == tensor.String && value != 0 {
		Failf("Fill cannot make strings of %v", value)
	}
	return op.ApplyIn(s.graph, op.Fill{Of: op.Type{Dtype: dtype, Shape: slices.Clone(shape)}, Value: value})
}

// Constant returns a copy of a tensor as a node.
func (s *Scope) Constant(value *tensor.Dense) *gorgonia.Node {
	constant := array(value).Clone()
	s.trace.constantBytes += int64(constant.Size()) * int64(constant.Dtype.Size())
	return op.ApplyIn(s.graph, &op.Constant{Of: constant})
}

// Range returns the int vector 0, 1, ..., n-1.
func (s *Scope) Range(n int) *gorgonia.Node { return intRange(s.graph, n) }

func intRange(graph *gorgonia.ExprGraph, n int) *gorgonia.Node {
	op.CheckType(op.Type{Dtype: tensor.Int, Shape: []int{n}})
	return op.ApplyIn(graph, &op.Constant{Of: op.ArrayOf(xslices.Range(0, n), n)})
}
