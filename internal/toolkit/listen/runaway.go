package listen

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/seq2seq"
)

// A text has run away once it ends in a block of up to longestBlock tokens that it has said mostRepeats times in a row,
// over at least shortestRun tokens. Whisper would go on to its limit, and the more it repeats the surer it is.
const longestBlock, mostRepeats, shortestRun = 32, 4, 24

// withoutRunaway returns the number of ids up to the end of the block's first time, which is all of them if there is no such block.
func withoutRunaway(ids []int) int {
	for block := 1; block <= longestBlock; block++ {
		run := max(block*mostRepeats, shortestRun)
		if from := len(ids) - run; from >= 0 && slices.Equal(ids[from+block:], ids[from:len(ids)-block]) {
			return from + block
		}
	}
	return len(ids)
}

// leash is the constraint that ends a text as soon as it has run away. In a beam, the others then overtake it.
type leash struct {
	ids    []int
	isTaut bool
}

func (l *leash) Next(id int) (seq2seq.Constraint, bool) {
	if l.isTaut {
		return nil, false
	}
	ids := append(slices.Clip(l.ids), id)
	return &leash{ids, withoutRunaway(ids) < len(ids)}, true
}

func (*leash) CanEnd() bool { return true }
