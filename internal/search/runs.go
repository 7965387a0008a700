package search

import "slices"

// NoRuns allows the outputs in which none of some runs of ids occurs. A run may begin among the opening ids,
// which the decoder was fed before the output, and may finish with the end id. None may be empty.
func NoRuns(runs [][]int, opening []int, end int) Constraint {
	if len(runs) == 0 {
		return nil
	}
	banned := &bannedRuns{starts: map[int][][]int{}, end: end}
	for _, run := range runs {
		last := len(run) - 1
		if banned.starts[run[last]] == nil {
			banned.finishers = append(banned.finishers, run[last])
		}
		banned.starts[run[last]], banned.longest = append(banned.starts[run[last]], run[:last]), max(banned.longest, last)
	}
	return withoutRuns{banned, opening}
}

type bannedRuns struct {
	starts       map[int][][]int // for each id, the rest of the runs that finish with it
	finishers    []int           // its keys, in an order that does not change
	longest, end int
}

// withoutRuns keeps as many of the latest ids as a run could begin in.
type withoutRuns struct {
	*bannedRuns
	latest []int
}

func (w withoutRuns) finishesRun(id int) bool {
	return slices.ContainsFunc(w.starts[id], func(start []int) bool {
		return len(start) <= len(w.latest) && slices.Equal(start, w.latest[len(w.latest)-len(start):])
	})
}

func (w withoutRuns) Next(id int) (Constraint, bool) {
	if w.finishesRun(id) {
		return nil, false
	}
	w.latest = append(slices.Clip(w.latest[max(len(w.latest)-w.longest, 0):]), id)
	return w, true
}

func (w withoutRuns) CanEnd() bool { return !w.finishesRun(w.end) }

func (w withoutRuns) excluded(_ int, visit func(int)) {
	for _, id := range w.finishers {
		if w.finishesRun(id) {
			visit(id)
		}
	}
}
