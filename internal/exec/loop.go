package exec

import "github.com/gorgoseq/gorgoseq/internal/op"

// loopCode runs a loop. Between steps it points the step's slots at the right memory.
type loopCode struct {
	capacity          int
	reverse           bool
	count             view
	step, done, steps *view // nil if nothing needs them
	states            []stateCode
	elements, stacks  []sequenceCode
	sums              []sequenceCode
	body              []routine
}

// stateCode alternates between two buffers, since a step reads a state while it writes the next.
type stateCode struct {
	initial, current, next view
	buffers                [2]view
	final                  *view
	size                   int
}

// sequenceCode is memory outside the loop, size bytes a step, and the slot that the step sees it through.
type sequenceCode struct {
	memory, inStep view
	size           int
}

// lowerLoop emits a loop with all the results that are needed of it.
func (c *compiler) lowerLoop(l *loop) {
	for _, v := range c.outside[l] {
		c.lower(v)
	}
	code := &loopCode{capacity: l.capacity, reverse: l.reverse}
	in := &instruction{run: code.run, items: 1, serial: true}
	b := &loopBuilder{compiler: c, l: l, code: code, in: in, finals: map[*value]*view{}}
	code.count = b.reads(l.count)
	for _, v := range c.inside[l] {
		if r, isResult := v.def.(result); isResult && r.loop == l && v.Size() > 0 {
			b.bindResult(v, r)
		}
	}
	for _, v := range c.inside[l] {
		if v.owner == l && v.Size() > 0 {
			b.bindInput(v)
		}
	}
	if l.done != nil {
		code.done = new(b.scratch(l.done.Type))
		b.deliveries = append(b.deliveries, delivery{l.done, *code.done})
	}

	outer := c.code
	c.loop, c.code = l, nil
	c.deliver(b.deliveries)
	for i, v := range b.summed {
		c.lower(v)
		c.emitAccumulate(code.sums[i].memory, v)
	}
	for _, inner := range c.code {
		for _, r := range inner.reads {
			if r.depth < l.depth {
				in.reads = append(in.reads, read{buffer: r.buffer})
			}
		}
	}
	in.body = schedule(c.code)
	code.body = assemble(in.body)
	c.loop, c.code = l.parent, outer
	c.emit(in)
}

// loopBuilder collects what a loop's instruction reads, writes and asks of its step.
type loopBuilder struct {
	*compiler
	l          *loop
	code       *loopCode
	in         *instruction
	deliveries []delivery
	summed     []*value
	finals     map[*value]*view
}

func (b *loopBuilder) reads(v *value) view {
	located := b.flat(v)
	b.in.reads = append(b.in.reads, whole(located))
	return located
}

func (b *loopBuilder) writes(v view) view {
	b.in.writes = append(b.in.writes, v.buffer)
	return v
}

func (b *loopBuilder) scratch(t op.Type) view { return b.writes(b.temporary(byteSize(t))) }

func (b *loopBuilder) bindResult(v *value, r result) {
	memory := b.writes(b.output(v))
	switch r.kind {
	case op.Steps:
		b.code.steps = &memory
	case op.Final:
		b.finals[r.of] = &memory
	case op.Stacked:
		stack := sequenceCode{memory, b.pointer(), byteSize(r.of.Type)}
		b.code.stacks, b.deliveries = append(b.code.stacks, stack), append(b.deliveries, delivery{r.of, stack.inStep})
	case op.Summed:
		b.code.sums, b.summed = append(b.code.sums, sequenceCode{memory: memory, size: byteSize(v.Type)}), append(b.summed, r.of)
	}
}

func (b *loopBuilder) bindInput(v *value) {
	switch def := v.def.(type) {
	case stepIndex:
		b.views[v] = b.scratch(v.Type)
		b.code.step = new(b.views[v])
	case element:
		b.views[v] = b.pointer()
		b.code.elements = append(b.code.elements, sequenceCode{b.reads(v.in[0]), b.views[v], byteSize(v.Type)})
	case *state:
		s := stateCode{
			initial: b.reads(def.initial), current: b.pointer(), next: b.pointer(),
			buffers: [2]view{b.scratch(v.Type), b.scratch(v.Type)}, final: b.finals[v], size: byteSize(v.Type),
		}
		b.views[v] = s.current
		b.code.states, b.deliveries = append(b.code.states, s), append(b.deliveries, delivery{def.next, s.next})
	}
}

func (l *loopCode) run(f *frame, _, _ int) {
	for _, s := range l.states {
		f.slots[s.current.slot] = f.bytes(s.initial.origin)
	}
	for _, sum := range l.sums {
		clear(f.bytes(sum.memory.origin)[:sum.size])
	}
	limit, steps := min(max(elements[int](f, l.count.origin)[0], 0), l.capacity), 0
	for done := false; steps < limit && !done; steps++ {
		t := steps
		if l.reverse {
			t = limit - 1 - steps
		}
		l.runStep(f, t)
		done = l.done != nil && elements[bool](f, l.done.origin)[0]
	}
	for _, s := range l.states {
		if s.final != nil {
			copy(f.bytes(s.final.origin)[:s.size], f.bytes(s.current.origin))
		}
	}
	for _, stack := range l.stacks {
		clear(f.bytes(stack.memory.origin)[steps*stack.size : l.capacity*stack.size])
	}
	if l.steps != nil {
		elements[int](f, l.steps.origin)[0] = steps
	}
}

func (l *loopCode) runStep(f *frame, t int) {
	f.checkContext()
	if l.step != nil {
		elements[int](f, l.step.origin)[0] = t
	}
	for _, sequences := range [][]sequenceCode{l.elements, l.stacks} {
		for _, s := range sequences {
			f.slots[s.inStep.slot] = f.bytes(s.memory.origin)[t*s.size:][:s.size]
		}
	}
	for _, s := range l.states {
		f.slots[s.next.slot] = f.bytes(s.buffers[t%2].origin)
	}
	for _, run := range l.body {
		run(f)
	}
	for _, s := range l.states {
		f.slots[s.current.slot] = f.slots[s.next.slot]
	}
}
