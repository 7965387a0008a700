package exec

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/kernel"
)

// stage is one serial instruction, or a chain of instructions over the same items. A chain runs
// block of items by block, so that its values stay in the cache and threads meet once.
type stage struct {
	code   []*instruction
	serial bool
	items  int
	live   bool
}

// schedule orders a block's instructions so that chains are as long as possible.
func schedule(code []*instruction) []*stage {
	var stages []*stage
	writer := map[*buffer]int{} // the stage that writes a buffer
	for _, in := range code {
		earliest := 0
		for _, r := range in.reads {
			if at, ok := writer[r.buffer]; ok {
				if !r.byItem && in.items > 1 {
					at++
				}
				earliest = max(earliest, at)
			}
		}
		// An instruction with no operand in the block goes last, to keep its buffer's life short.
		if !slices.ContainsFunc(in.reads, func(r read) bool { _, ok := writer[r.buffer]; return ok }) {
			earliest = max(len(stages)-1, 0)
		}
		at := earliest + slices.IndexFunc(stages[earliest:], func(s *stage) bool {
			return !s.serial && !in.serial && s.items == in.items && s.live == in.live
		})
		if at < earliest {
			at = len(stages)
			stages = append(stages, &stage{serial: in.serial, items: in.items, live: in.live})
		}
		stages[at].code = append(stages[at].code, in)
		for _, b := range in.writes {
			writer[b] = at
		}
	}
	return stages
}

const (
	// blockCost is the work of a block of items whose values fit in the second-level cache.
	blockCost = 24 << 10
	// sharedCost is the least work that is worth a second thread: a few microseconds.
	sharedCost = 16 << 10
)

// routine is a stage, ready to run.
type routine func(f *frame)

func assemble(stages []*stage) []routine {
	routines := make([]routine, len(stages))
	for i, s := range stages {
		routines[i] = s.assemble()
	}
	return routines
}

func (s *stage) assemble() routine {
	var runs []func(f *frame, from, to int)
	cost := 0
	for _, in := range s.code {
		runs, cost = append(runs, in.run), cost+in.cost/in.items
	}
	serial, capacity, live := s.serial, s.items, s.live
	return func(f *frame) {
		items := f.itemsOf(capacity, live)
		if serial || items == 1 || items*cost < sharedCost {
			for _, run := range runs {
				run(f, 0, items)
			}
			return
		}
		blocks := min(items, (items*cost/blockCost/f.threads+1)*f.threads)
		kernel.Parallel(f.threads, blocks, func(block int) {
			for _, run := range runs {
				run(f, block*items/blocks, (block+1)*items/blocks)
			}
		})
	}
}
