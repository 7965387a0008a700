package nn

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"gorgonia.org/gorgonia"
)

// AppendOnly traces one step for code that joins the entries of histories itself, as a [Loop] and a
// search do. step returns its next state and anything else that it computed. In the trees that
// AppendOnly returns, each history holds only the entries that this step appended.
//
// The earlier entries are not in the graph, so it panics with an [*Error] if a result depends on them
// in any other way. It also does if the next state has another structure than the given one.
func AppendOnly(s *Scope, state Tree, step func(state Tree) (next, output Tree)) (next, output Tree) {
	// A stand-in takes the place of each history's earlier entries. It is not empty, so that a step
	// that reads a history only when there is something in it is found out too.
	var standIns []*gorgonia.Node
	given := Map(state, func(kind Kind, n *gorgonia.Node) *gorgonia.Node {
		if kind == KindHistory {
			n = op.Zeros(s.graph, rowType(n).Stacked(1))
			standIns = append(standIns, n)
		}
		return n
	})
	next, output = step(given)
	if !sameStructure(&given, &next) {
		Failf("a step was given the state %v, but returned %v", given, next)
	}
	if len(standIns) == 0 {
		return next, output
	}
	next = Zip(given, s.CaptureTree(next), func(kind Kind, standIn, n *gorgonia.Node) *gorgonia.Node {
		return newEntries(kind, n, standIn)
	})
	output = Map(s.CaptureTree(output), func(kind Kind, n *gorgonia.Node) *gorgonia.Node {
		return newEntries(kind, n, standIns...)
	})
	results := List(next, output).Leaves()
	for _, watch := range s.trace.recorder.Watches {
		results = append(results, watch.Value)
	}
	used := ancestors(results)
	for path, leaf := range given.All() {
		if leaf.kind == KindHistory && used[leaf.leaf] {
			Failf("a step reads or changes the history %q, but may only append to it, with Concat(0, history, entries); "+
				"keep what it needs of earlier steps in an ordinary Leaf, such as a running sum or a window of fixed size", path)
		}
	}
	return next, output
}

// newEntries rebuilds a history without the stand-in that it starts with: Concat(0, standIn, x)
// becomes x. Any other node is returned as it is.
func newEntries(kind Kind, n *gorgonia.Node, standIns ...*gorgonia.Node) *gorgonia.Node {
	if kind != KindHistory {
		return n
	}
	if slices.Contains(standIns, n) {
		return op.Zeros(n.Graph(), rowType(n).Stacked(0))
	}
	form := op.Resolve(n)
	if !keepsFirstEntries(n, form) {
		return n
	}
	first := newEntries(kind, form.Operands[0], standIns...)
	if first == form.Operands[0] {
		return n
	}
	if _, isReshape := form.Def.(op.Reshape); isReshape {
		return Reshape(first, rowType(n).Stacked(Dim(first, 0)).Shape...)
	}
	return op.Apply(form.Def, append([]*gorgonia.Node{first}, form.Operands[1:]...)...)
}

// keepsFirstEntries reports whether n starts with the entries of its first operand, unchanged.
func keepsFirstEntries(n *gorgonia.Node, form op.Form) bool {
	switch def := form.Def.(type) {
	case op.Concat:
		return def.Axis == 0
	case op.Reshape:
		from := dims(form.Operands[0])
		return min(len(from), n.Dims()) > 0 && from[0] == Dim(n, 0)
	case op.StopGradient:
		return true
	}
	return false
}

// ancestors is the set of the nodes and of all that they are computed from.
func ancestors(nodes []*gorgonia.Node) map[*gorgonia.Node]bool {
	found := map[*gorgonia.Node]bool{}
	for len(nodes) > 0 {
		n := nodes[0]
		if nodes = nodes[1:]; !found[n] {
			found[n], nodes = true, append(nodes, op.Children(n)...)
		}
	}
	return found
}
