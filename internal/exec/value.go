package exec

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/op"
)

// value is a node of the compiler's own graph. Unlike Gorgonia's, that graph is one piece: a value
// in a loop refers directly to values outside it, and belongs to the innermost loop that it varies
// with. So whatever is the same at every step is outside the loop from the start.
type value struct {
	op.Type
	def   any // an op.Def, a *Parameter, or one of the types below
	in    []*value
	owner *loop // nil outside all loops
}

type (
	// input is one of a call's inputs.
	input struct{ index int }
	// stepIndex is the index of the owner's current step.
	stepIndex struct{}
	// state is a state of the owner, as a step finds it.
	state struct{ initial, next *value }
	// element is the row of in[0] that belongs to the owner's current step.
	element struct{}
	// result is something that a loop computed from one of its values.
	result struct {
		loop *loop
		kind op.ResultKind
		of   *value
	}
	// product is in[0]·in[1], added to in[2] if there is one: a bias row or a whole matrix.
	product struct{ op.MatMul }
	// packed is in[0] laid out as the right operand of products.
	packed struct{ transposed bool }
)

type loop struct {
	parent      *loop
	depth       int
	capacity    int
	reverse     bool
	count, done *value
	results     map[result]*value
}

func (l *loop) level() int {
	if l == nil {
		return 0
	}
	return l.depth
}

// runsEveryStep reports whether no stack of the loop has steps that stay zero.
func (l *loop) runsEveryStep() bool {
	count, isConstant := l.count.def.(op.Fill)
	return l.done == nil && isConstant && int(count.Value) >= l.capacity
}

func newValue(t op.Type, def any, in ...*value) *value {
	v := &value{Type: t, def: def, in: in}
	for _, operand := range in {
		if operand.owner.level() > v.owner.level() {
			v.owner = operand.owner
		}
	}
	return v
}

func (l *loop) element(sequence *value) *value {
	return &value{Type: sequence.Shaped(sequence.Shape[1:]...), def: element{}, in: []*value{sequence}, owner: l}
}

// read returns a result of the loop. Equal requests share one value, and so one buffer.
func (l *loop) read(kind op.ResultKind, of *value) *value {
	t := l.count.Type
	if of != nil {
		t = of.Type
	}
	if kind == op.Stacked {
		t = t.Stacked(l.capacity)
	}
	if of != nil && is[op.Reshape](of) {
		return reshape(l.read(kind, of.in[0]), t.Shape...)
	}
	key := result{l, kind, of}
	if l.results[key] == nil {
		l.results[key] = &value{Type: t, def: key, owner: l.parent}
	}
	return l.results[key]
}

// become makes v another name for w, for all who already refer to v.
func (v *value) become(w *value) { v.def, v.in = op.Reshape{Shape: v.Shape}, []*value{w} }

// needs lists what must be computed for v, at this step or an earlier one.
func (v *value) needs() []*value {
	switch def := v.def.(type) {
	case *state:
		return []*value{def.initial, def.next}
	case result:
		all := []*value{def.loop.count, def.loop.done, def.of}
		return slices.DeleteFunc(all, func(v *value) bool { return v == nil })
	}
	return v.in
}

// reachable lists the values that the outputs need, operands first, and counts the uses of each.
func reachable(outputs []*value) (order []*value, uses map[*value]int) {
	uses = map[*value]int{}
	var visit func(v *value)
	visit = func(v *value) {
		if uses[v]++; uses[v] > 1 {
			return
		}
		for _, operand := range v.needs() {
			visit(operand)
		}
		order = append(order, v)
	}
	for _, v := range outputs {
		visit(v)
	}
	return order, uses
}

func is[D any](v *value) bool {
	_, ok := v.def.(D)
	return ok
}
