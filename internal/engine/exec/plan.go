package exec

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"unsafe"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/engine/weights"
	"gorgonia.org/tensor"
)

// Graph is what a plan computes.
type Graph struct {
	Inputs     []*op.Node
	Parameters map[*op.Node]*weights.Parameter
	Outputs    []*op.Node
	// Capacity, if set, asks for live rows: it is the number of rows that the graph was traced for.
	// Live marks the inputs whose first axis is a multiple of it, and shrinks with the Rows of a [Call].
	Capacity int
	Live     []bool

	// Check makes a plan that fails at the first NaN. Its ops stay in their loops, so that each has a step.
	Check bool
	// FiniteOutputs makes such a plan fail too if an output holds an infinity.
	FiniteOutputs bool
	// Listing makes a plan that can print itself.
	Listing bool
	// Names says what checks and listings call the inputs and parameters.
	Names map[*op.Node]string
}

// Call is one run of a plan.
type Call struct {
	// Inputs have no gaps in their memory (see [op.Plain]). They have the types of the graph's inputs,
	// except that a live one has only its live rows.
	Inputs []*tensor.Dense
	// Into offers tensors, also with no gaps, whose memory the outputs may take.
	Into []*tensor.Dense
	// Rows is how many of the graph's Capacity are live.
	Rows int
	// Threads limits the cores used. Zero means all.
	Threads int
	// Lean gives old arenas back to the system before a large one is allocated, so that they never add up.
	Lean bool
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
	scalarOps []string
	listing   string
}

type output struct {
	op.Type
	slot int
	live bool
}

// Compile makes the plan of a graph. It returns nil if the graph has a Capacity but cannot run on fewer
// rows, and panics with an [*op.Error] on a graph that it refuses.
func Compile(g Graph) *Plan {
	outputs := importGraph(g)
	if !g.Check {
		moveOutOfLoops(outputs)
		foldTransposedWeights(outputs)
		tabulateEmbeddings(outputs)
		packFixedOperands(outputs)
	}
	if !g.Check && g.Capacity == 0 { // a check reads the operands again, and an output may have only its live rows
		cutOutputLayers(outputs)
		recomputeCheapValues(outputs)
		overwriteOperands(outputs)
	}

	c := newCompiler(outputs, g.Capacity)
	if c.checks = g.Check; !g.Check {
		c.unread = unreadProducts(outputs)
	}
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
			c.emitCheck(v)
		}
	}
	deliveries := make([]delivery, len(outputs))
	for i, v := range outputs {
		deliveries[i] = delivery{v, c.pointer()}
	}
	c.deliver(shallowFirst(deliveries, outputs))
	for _, d := range deliveries {
		if g.FiniteOutputs {
			c.emitFiniteCheck(d.value)
		}
		p.outputs = append(p.outputs, output{d.Type, d.to.slot, d.to.live})
		if g.Capacity > 0 && !d.suitsLiveRows(g.Capacity) {
			return nil
		}
	}
	if c.exactOnly {
		return nil
	}
	stages := schedule(c.code)
	p.arenaSize, p.code, p.slots, p.fallbacks = layOut(stages), assemble(stages), c.slots, c.fallbacks
	p.scalarOps = c.scalarOps
	if g.Listing {
		p.listing = list(stages, outputs, p.arenaSize)
	}
	return p
}

// suitsLiveRows reports whether an output has the right shape for any number of live rows. One that is
// not live must be a scalar: an axis of its might have taken its length from the capacity.
func (d delivery) suitsLiveRows(capacity int) bool {
	if d.to.live {
		return d.Lead()%capacity == 0
	}
	return d.Rank() == 0
}

// Fallbacks names the ops that have no kernel, and run through their reference evaluation.
func (p *Plan) Fallbacks() []string { return slices.Clone(p.fallbacks) }

// ScalarOps names the other ops that are computed one element at a time.
func (p *Plan) ScalarOps() []string { return slices.Clone(p.scalarOps) }

// Run computes the outputs. It checks the context between instructions, and within products and attention.
func (p *Plan) Run(ctx context.Context, call Call) (results []*tensor.Dense, err error) {
	defer op.Catch(&err)
	if err := CheckMemory(p.Workspace()); err != nil {
		return nil, err
	}
	f := borrowFrame(p.arenaSize, call.Lean)
	defer f.release()
	f.ctx, f.done, f.precision, f.rows, f.capacity = ctx, ctx.Done(), precisionOf(ctx), call.Rows, p.capacity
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
	pause := pauseOf(ctx)
	for _, run := range p.code {
		if pause != nil {
			pause()
		}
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
