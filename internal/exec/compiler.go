package exec

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/op"
	"gorgonia.org/tensor"
)

// compiler lowers values to instructions, one block at a time.
type compiler struct {
	views  map[*value]view
	places map[*value]view // where a block's outputs are wanted
	slots  [][]byte

	// inside lists the values and results that a loop computes, and outside what they read from beyond it.
	inside, outside map[*loop][]*value

	capacity  int
	exactOnly bool // some instruction cannot honour live rows
	fallbacks []string

	loop *loop // whose step is being lowered
	code []*instruction
}

// instruction is one step of a plan, with what the scheduler needs to know of it.
type instruction struct {
	// run computes items from to to-1, the items being the first axis of the result.
	run   func(f *frame, from, to int)
	items int
	// serial is set if the items cannot be shared out or fused. run may use threads itself.
	serial bool
	// threaded is set for a product in a chain. It does all the items, and shares them out its own way.
	threaded func(f *frame, items int)
	cost     int // in simple operations on one element
	live     bool
	reads    []read
	writes   []*buffer
	body     []*stage // of a loop
}

// read is an instruction's use of a buffer.
type read struct {
	*buffer
	byItem  bool // item i reads item i alone
	checked bool // it reads any item, but only live ones
}

func newCompiler(outputs []*value, capacity int) *compiler {
	c := &compiler{
		views: map[*value]view{}, places: map[*value]view{}, slots: make([][]byte, arenaSlot+1),
		inside: map[*loop][]*value{}, outside: map[*loop][]*value{}, capacity: capacity,
	}
	order, _ := reachable(outputs)
	for _, v := range order {
		home := v.owner
		if r, isResult := v.def.(result); isResult {
			home = r.loop
			c.inside[v.owner] = append(c.inside[v.owner], v)
		}
		c.inside[home] = append(c.inside[home], v)
		for _, operand := range v.needs() {
			for l := home; l.level() > operand.owner.level(); l = l.parent {
				c.outside[l] = append(c.outside[l], operand)
			}
		}
	}
	return c
}

// delivery asks for a value to end up at a place.
type delivery struct {
	*value
	to view
}

// deliver lowers what the deliveries need. Where it can, it has a value computed in its place.
func (c *compiler) deliver(deliveries []delivery) {
	for _, d := range deliveries {
		root := d.value
		for is[op.Reshape](root) {
			root = root.in[0]
		}
		if _, isPlaced := c.places[root]; !isPlaced && root.owner == c.loop {
			c.places[root] = d.to
		}
	}
	for _, d := range deliveries {
		if c.lower(d.value); d.Size() > 0 && c.view(d.value) != d.to {
			c.emitCopy(d.to, d.value)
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
	for _, operand := range v.in {
		c.lower(operand)
	}
	switch {
	case needsNoCode(v), c.lowerMovement(v):
	case computesIn(v, tensor.Float32) && lowerFloats[float32](c, v):
	case computesIn(v, tensor.Float64) && lowerFloats[float64](c, v):
	case c.lowerScalars(v):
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

// emit adds an instruction, and follows the live rows through it. Padding must never reach a
// result, so an instruction that reads live rows in any way but item by item needs exact shapes.
func (c *compiler) emit(in *instruction) {
	for _, r := range in.reads {
		if r.live {
			in.live = true
			c.exactOnly = c.exactOnly || !r.byItem && !r.checked || in.items%c.capacity != 0
		}
	}
	for _, b := range in.writes {
		b.live = in.live
	}
	c.code = append(c.code, in)
}

func (c *compiler) noteFallback(name string) {
	if !slices.Contains(c.fallbacks, name) {
		c.fallbacks = append(c.fallbacks, name)
	}
}
