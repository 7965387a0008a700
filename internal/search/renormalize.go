package search

import (
	"math"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
)

// excluder is a constraint whose refusals count for [Options.Renormalize].
type excluder interface {
	// excluded calls visit with each id that may not come next, perhaps more than once.
	excluded(end int, visit func(id int))
}

func excludedBy(c Constraint, end int, visit func(id int)) {
	if e, ok := c.(excluder); ok {
		e.excluded(end, visit)
	}
}

func (tokensDue) excluded(end int, visit func(int)) { visit(end) }

func (u *unrepeated) excluded(_ int, visit func(int)) {
	for earlier := u; earlier.previous != nil; earlier = earlier.previous {
		if endAlike(earlier.previous, u, u.n-1) {
			visit(earlier.id)
		}
	}
}

func (b both) excluded(end int, visit func(int)) {
	excludedBy(b.first, end, visit)
	excludedBy(b.second, end, visit)
}

func (c closing) excluded(end int, visit func(int)) { excludedBy(c.Constraint, end, visit) }

// renormalize rules out the banned and the excluded ids. It returns what each of the others gains in
// log-probability when they share the whole: -log(1 - the probability that was ruled out).
func (l logitRow[T]) renormalize(o *Options, logTotal float64, isPenalized bool) (gain float64) {
	removed := 0.0
	remove := func(id int) {
		removed += math.Exp(float64(l.logits[id]) - logTotal)
		l.ruleOut(id)
	}
	for _, id := range o.Banned {
		remove(id)
	}
	excludedBy(l.constraint, l.end, remove)
	for _, end := range o.OtherEnds {
		excludedBy(l.constraint, end, remove)
	}
	if removed < 0.5 && !isPenalized {
		return -math.Log1p(-removed)
	}
	// The difference would lose its digits, or lack what the penalty took, so what is left is summed again.
	if gain = logTotal - float64(kernel.For[T]().LogSumExp(l.logits)); isFinite(gain) {
		return gain
	}
	return 0 // no token is left
}
