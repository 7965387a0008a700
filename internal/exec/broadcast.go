package exec

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/op"
)

// sweep walks the result of an elementwise op in runs, each as long as all operands allow.
type sweep struct {
	runsPerItem, length int
	// unbroken is set if any range of items is a single run.
	unbroken bool
}

// operand is where an operand of a sweep has the elements for each run.
type operand struct {
	view
	// repeated is set if one element stands for a whole run.
	repeated bool
	// runs and ownRuns are the axes that count the result's runs and the operand's, if they differ.
	runs, ownRuns []int
}

// index is the position of the operand's first element for a run.
func (o *operand) index(run int) int {
	if o.runs != nil {
		run = op.BroadcastIndex(run, o.runs, o.ownRuns)
	}
	return run * o.stride
}

// step is the distance between the operand's elements within a run.
func (o *operand) step() int {
	if o.repeated {
		return 0
	}
	return 1
}

// span returns the runs of a range of items, and their length.
func (s sweep) span(from, to int) (first, end, length int) {
	first, end = from*s.runsPerItem, to*s.runsPerItem
	if s.unbroken {
		return first, first + 1, (end - first) * s.length
	}
	return first, end, s.length
}

// planSweep locates operands that broadcast to the type out.
func (c *compiler) planSweep(out op.Type, in ...*value) (sweep, []operand, []read) {
	shape := op.Aligned(out.Shape, max(out.Rank(), 1))
	split := max(len(shape)-1, 1) // a run covers the axes from here on
	for split > 1 && !slices.ContainsFunc(in, func(v *value) bool {
		tail := op.Product(op.Aligned(v.Shape, len(shape))[split-1:])
		return tail != 1 && tail != op.Product(shape[split-1:]) || isSliced(v)
	}) {
		split--
	}
	s := sweep{op.Product(shape[1:split]), op.Product(shape[split:]), true}
	operands, reads := make([]operand, len(in)), make([]read, len(in))
	for i, v := range in {
		own := op.Aligned(v.Shape, len(shape))
		length := op.Product(own[split:])
		o := operand{view: c.matrix(v, length), repeated: length == 1 && v.Size() < out.Size()}
		switch {
		case v.Size() == out.Size():
			s.unbroken = s.unbroken && o.contiguous()
		case v.Size() == length:
			o.stride, s.unbroken = 0, s.unbroken && length == 1
		case op.Product(own[:split]) == op.Product(shape[:split]):
			s.unbroken = false
		default:
			o.runs, o.ownRuns, s.unbroken = shape[:split], own[:split], false
		}
		if operands[i], reads[i] = o, whole(o.view); own[0] == shape[0] {
			reads[i] = byItem(o.view, shape[0])
		}
	}
	return s, operands, reads
}

// isSliced reports whether a value may have gaps.
func isSliced(v *value) bool {
	for is[op.Reshape](v) {
		v = v.in[0]
	}
	return is[op.Slice](v)
}
