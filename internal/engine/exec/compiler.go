package exec

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"gorgonia.org/tensor"
)

// compiler lowers values to instructions, one block at a time. A block is the step of a loop,
// or all that is outside loops.
type compiler struct {
	views  map[*value]view // where the values lowered so far are
	places map[*value]view // where values that are still to be lowered should be written
	slots  [][]byte
	nesting

	capacity  int
	exactOnly bool // some instruction would read past the live rows
	fallbacks []string
	scalarOps []string
	checks    bool // every value is checked for NaNs

	loop *loop          // whose step is being lowered; nil at the top level
	code []*instruction // of the current block
	task task           // of the instructions being added

	unread map[*value]int // see [unreadProducts]
}

// task says what instructions are for, in listings and errors.
type task struct {
	value *value
	verb  string // empty if they compute the value
}

// doing labels the instructions that emit adds.
func (c *compiler) doing(verb string, v *value, emit func()) {
	outer := c.task
	c.task = task{v, verb}
	emit()
	c.task = outer
}

// instruction is one step of a plan, with what the scheduler needs to know of it.
type instruction struct {
	// run computes items from to to-1, the items being the first axis of the result.
	run   func(f *frame, from, to int)
	items int
	// serial is set if run must be called once, for all the items, and so cannot join a chain.
	// It may use threads itself.
	serial bool
	// threaded is set for a matrix product that can join a chain. It is called in place of run when
	// there are too few rows to give each thread its own, and leaves the threads to the product's kernel.
	threaded func(f *frame, items int)
	cost     int  // of all the items; adding two numbers costs 1
	live     bool // only the items of the live rows are computed
	reads    []read
	writes   []*buffer
	// loop and body are set for a whole loop.
	loop *loop
	body []*stage
	task
}

// read is an instruction's use of a buffer.
type read struct {
	*buffer
	byItem  bool // item i of the result needs only item i of the buffer
	checked bool // it may read any item, but never one past the live rows, as a Gather checks its ids
}

func newCompiler(outputs []*value, capacity int) *compiler {
	return &compiler{
		views: map[*value]view{}, places: map[*value]view{}, slots: make([][]byte, arenaSlot+1),
		nesting: nestingOf(outputs), capacity: capacity,
	}
}

// delivery asks for a value to end up at a place that someone else reads: a call's output,
// a loop's next state, or the step's row of a stacked result.
type delivery struct {
	*value
	to view
}

// deliver lowers the values and all that they need. A value is computed straight into its place,
// and copied there only if it is elsewhere already, as an input is, or is wanted in two places.
func (c *compiler) deliver(deliveries []delivery) {
	for _, d := range deliveries {
		root := d.value
		for is[op.Reshape](root) {
			root = root.in[0]
		}
		for root.overwrites != nil {
			root = root.overwrites
		}
		if _, isPlaced := c.places[root]; !isPlaced && root.owner == c.loop {
			c.places[root] = d.to
		}
	}
	for _, d := range deliveries {
		if c.lower(d.value); d.Size() > 0 && c.view(d.value) != d.to {
			c.doing("copy", d.value, func() { c.emitCopy(d.to, d.value) })
		}
	}
}

// lower emits the code of a value of the current block, after that of its operands.
func (c *compiler) lower(v *value) {
	if _, done := c.views[v]; done || v.owner != c.loop || v.Size() == 0 {
		return
	}
	if r, isResult := v.def.(result); isResult {
		c.lowerLoop(r.loop)
		return
	}
	for i := range v.in {
		c.lower(operandOf(v, i))
	}
	c.doing("", v, func() { c.emitValue(v) })
	c.emitCheck(v)
}

// operandOf returns the value that v's instruction reads for its operand i.
func operandOf(v *value, i int) *value {
	if i == op.AttentionValues && readsNarrowValues(v) {
		return v.in[i].in[0]
	}
	return v.in[i]
}

// emitValue picks the first way of computing v that fits: none, a kernel, scalar code or the reference.
func (c *compiler) emitValue(v *value) {
	switch {
	case needsNoCode(v), c.lowerMovement(v):
	case computesIn(v, tensor.Float32) && lowerFloats[float32](c, v):
	case computesIn(v, tensor.Float64) && lowerFloats[float64](c, v):
	case c.lowerDiscrete(v):
	default:
		c.lowerFallback(v)
	}
}

// computesIn reports whether the result, or else the first operand, has a dtype.
func computesIn(v *value, dtype tensor.Dtype) bool {
	if v.IsFloat() || len(v.in) == 0 {
		return v.Dtype == dtype
	}
	return v.in[0].Dtype == dtype
}

// byItem is a read of an operand that has as many items as the result.
func byItem(v view, items int) read { return read{buffer: v.buffer, byItem: v.splitsInto(items)} }

// whole is a read of any part of an operand.
func whole(v view) read { return read{buffer: v.buffer} }

// emitRows adds an instruction whose items are independent.
func (c *compiler) emitRows(out view, items, cost int, run func(f *frame, from, to int), reads ...read) {
	c.emit(&instruction{run: run, items: items, cost: cost, reads: reads, writes: []*buffer{out.buffer}})
}

// emitWhole adds an instruction that runs in one piece.
func (c *compiler) emitWhole(out view, run func(f *frame), operands ...view) {
	in := &instruction{run: func(f *frame, _, _ int) { run(f) }, items: 1, serial: true, writes: []*buffer{out.buffer}}
	for _, operand := range operands {
		in.reads = append(in.reads, whole(operand))
	}
	c.emit(in)
}

// emit adds an instruction. One that reads live rows has live rows itself. If it reads them in any
// way but item by item, as a sum over the batch does, the unused rows would reach its result,
// and so the graph must be compiled for exact shapes.
func (c *compiler) emit(in *instruction) {
	for _, r := range in.reads {
		if r.live {
			in.live = true
			staysInLiveRows := (r.byItem || r.checked) && in.items%c.capacity == 0
			c.exactOnly = c.exactOnly || !staysInLiveRows
		}
	}
	for _, b := range in.writes {
		b.live = in.live
	}
	in.task = c.task
	c.code = append(c.code, in)
}

func (c *compiler) noteFallback(name string) {
	if !slices.Contains(c.fallbacks, name) {
		c.fallbacks = append(c.fallbacks, name)
	}
}
