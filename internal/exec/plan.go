// Package exec compiles a Gorgonia graph to kernel calls, and runs it.
//
// The graph is imported as values, and simplified on the way. Products move out of loops, or become
// tables. Each value is lowered to an instruction, or to a view of another's memory.
// Instructions that work row by row are scheduled into chains. Buffers get offsets in one arena,
// by lifetime. docs/architecture.md gives the reasons.
package exec

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"unsafe"

	"github.com/gorgoseq/gorgoseq/internal/op"
	"gorgonia.org/tensor"
)

// Graph is what a plan computes.
type Graph struct {
	Inputs     []*op.Node
	Parameters map[*op.Node]*Parameter
	Outputs    []*op.Node
	// Capacity, if set, is the number of rows that the graph was traced for. The first axis of each
	// input that is Live is a multiple of it, and shrinks with the rows of a [Call].
	Capacity int
	Live     []bool
}

// Call is one run of a plan.
type Call struct {
	// Inputs are plain, as [op.Plain] has it, and have the types of the graph's inputs, but for live rows.
	Inputs []*tensor.Dense
	// Into offers plain tensors for the outputs.
	Into []*tensor.Dense
	// Rows is how many of the graph's Capacity are live.
	Rows int
	// Threads limits the cores used. Zero means all.
	Threads int
}

// Plan is a compiled graph. It is immutable, holds offsets and not memory, and keeps no node alive.
type Plan struct {
	code      []routine
	slots     [][]byte
	inputs    []int // slots
	outputs   []output
	arenaSize int
	capacity  int
	fallbacks []string
}

type output struct {
	op.Type
	slot int
	live bool
}

// Compile returns nil for a graph with a capacity that cannot honour live rows.
// It panics with an [*op.Error] on a graph that it refuses.
func Compile(g Graph) *Plan {
	outputs := importGraph(g)
	moveOutOfLoops(outputs)
	tabulateEmbeddings(outputs)
	packFixedOperands(outputs)

	c := newCompiler(outputs, g.Capacity)
	p := &Plan{capacity: g.Capacity}
	inputs := make([]view, len(g.Inputs))
	for i := range inputs {
		inputs[i] = c.pointer()
		inputs[i].live = g.Capacity > 0 && g.Live[i]
		p.inputs = append(p.inputs, inputs[i].slot)
	}
	for _, v := range c.inside[nil] {
		if in, ok := v.def.(input); ok {
			c.views[v] = inputs[in.index]
		}
	}
	deliveries := make([]delivery, len(outputs))
	for i, v := range outputs {
		deliveries[i] = delivery{v, c.pointer()}
	}
	c.deliver(deliveries)
	for _, d := range deliveries {
		p.outputs = append(p.outputs, output{d.Type, d.to.slot, d.to.live})
		// Any other output with an axis may have taken its length from the capacity.
		if g.Capacity > 0 && (d.to.live || d.Rank() > 0) && (!d.to.live || d.Lead()%g.Capacity != 0) {
			return nil
		}
	}
	if c.exactOnly {
		return nil
	}
	stages := schedule(c.code)
	p.arenaSize, p.code, p.slots, p.fallbacks = layOut(stages), assemble(stages), c.slots, c.fallbacks
	return p
}

// Fallbacks names the ops that have no kernel, and run through their reference evaluation.
func (p *Plan) Fallbacks() []string { return slices.Clone(p.fallbacks) }

// Run computes the outputs. It checks the context at each step of a loop.
func (p *Plan) Run(ctx context.Context, call Call) (results []*tensor.Dense, err error) {
	defer op.Catch(&err)
	f := borrowFrame(p.arenaSize)
	defer f.release()
	f.ctx, f.rows, f.capacity = ctx, call.Rows, p.capacity
	if f.threads = runtime.GOMAXPROCS(0); call.Threads > 0 {
		f.threads = min(f.threads, call.Threads)
	}
	f.checkContext()

	f.slots = append(f.slots[:0], p.slots...)
	f.slots[arenaSlot] = f.arena
	for i, slot := range p.inputs {
		if in := call.Inputs[i]; in.Dtype() == tensor.String {
			f.slots[slot] = f.encode(op.ArrayOf(in.Strings(), len(in.Strings())))
		} else {
			f.slots[slot] = in.Raw
		}
	}
	tensors := make([]*tensor.Dense, len(p.outputs))
	copy(tensors, call.Into)
	for i, out := range p.outputs {
		tensors[i] = reuse(tensors[i], out.heldAs(f))
		f.slots[out.slot] = tensors[i].Raw
	}
	for _, run := range p.code {
		run(f)
	}
	for i, out := range p.outputs {
		if out.Dtype == tensor.String {
			tensors[i] = f.decode(out.Shaped(tensors[i].Shape()...), tensors[i].Raw).Dense()
		}
	}
	return tensors, nil
}

// heldAs is the type of the memory that the instructions write an output to.
func (o output) heldAs(f *frame) op.Type {
	t := o.Type
	if rows := f.itemsOf(o.Lead(), o.live); rows != o.Lead() {
		t.Shape = append([]int{rows}, o.Shape[1:]...)
	}
	if t.Dtype == tensor.String {
		t.Dtype = tensor.Int64
	}
	return t
}

// reuse returns a tensor of the type t, in the memory of the offer if that fits.
func reuse(offer *tensor.Dense, t op.Type) *tensor.Dense {
	if offer != nil && op.DenseType(offer).Equal(t) {
		return offer
	}
	if offer == nil || offer.Dtype() != t.Dtype || op.DenseType(offer).Size() < max(t.Size(), 1) {
		return op.NewArray(t).Dense()
	}
	return op.Array{Type: t, Data: reflect.SliceAt(t.Dtype.Type, unsafe.Pointer(&offer.Raw[0]), t.Size()).Interface()}.Dense()
}
