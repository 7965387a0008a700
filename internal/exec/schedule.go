package exec

import "slices"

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
