package search

// Constraint is the state of an automaton that reads ids. seq2seq.Constraint has the contract.
type Constraint interface {
	Next(id int) (next Constraint, ok bool)
	CanEnd() bool
}

// lister is a constraint that may know its few next ids, so that a search need not try the others.
type lister interface {
	// choices returns, in rising order, every id that Next accepts and perhaps more. listed is false if it cannot.
	choices() (ids []int, listed bool)
}

func choicesOf(c Constraint) (ids []int, listed bool) {
	if l, ok := c.(lister); ok {
		return l.choices()
	}
	return nil, false
}

func canEnd(c Constraint) bool { return c == nil || c.CanEnd() }

func AllOf(constraints ...Constraint) (all Constraint) {
	for _, c := range constraints {
		switch {
		case all == nil:
			all = c
		case c != nil:
			all = both{all, c}
		}
	}
	return all
}

type both struct{ first, second Constraint }

func (b both) Next(id int) (Constraint, bool) {
	first, ok := b.first.Next(id)
	if !ok {
		return nil, false
	}
	second, ok := b.second.Next(id)
	if !ok {
		return nil, false
	}
	return AllOf(first, second), true
}

func (b both) CanEnd() bool { return b.first.CanEnd() && b.second.CanEnd() }

func (b both) choices() ([]int, bool) {
	if ids, listed := choicesOf(b.first); listed {
		return ids, true
	}
	return choicesOf(b.second)
}

func StartWith(ids []int, then Constraint) Constraint {
	if len(ids) == 0 {
		return then
	}
	return forced{ids, then}
}

type forced struct {
	ids  []int
	then Constraint
}

func (f forced) Next(id int) (Constraint, bool) {
	if id != f.ids[0] {
		return nil, false
	}
	return StartWith(f.ids[1:], f.then), true
}

func (forced) CanEnd() bool             { return false }
func (f forced) choices() ([]int, bool) { return f.ids[:1], true }

func MinLength(n int) Constraint {
	if n <= 0 {
		return nil
	}
	return tokensDue(n)
}

type tokensDue int

func (n tokensDue) Next(int) (Constraint, bool) { return MinLength(int(n) - 1), true }
func (tokensDue) CanEnd() bool                  { return false }

func NoRepeat(n int) Constraint {
	if n <= 0 {
		return nil
	}
	return &unrepeated{n: n}
}

// unrepeated is the output so far, linked from its last id back to a state that has none.
type unrepeated struct {
	n, id    int
	previous *unrepeated
}

func (u *unrepeated) Next(id int) (Constraint, bool) {
	for earlier := u; earlier.previous != nil; earlier = earlier.previous {
		if earlier.id == id && endAlike(earlier.previous, u, u.n-1) {
			return nil, false
		}
	}
	return &unrepeated{n: u.n, id: id, previous: u}, true
}

func (*unrepeated) CanEnd() bool { return true }

// endAlike reports whether the last n ids of two outputs are the same.
func endAlike(shorter, longer *unrepeated, n int) bool {
	for range n {
		if shorter.previous == nil || shorter.id != longer.id {
			return false
		}
		shorter, longer = shorter.previous, longer.previous
	}
	return true
}

// closing is a constraint at the last step before the limit. It allows only the tokens after which the output may stop.
type closing struct{ Constraint }

func (c closing) Next(id int) (Constraint, bool) {
	next, ok := c.Constraint.Next(id)
	return next, ok && canBeCut(next)
}

// canBeCut is canEnd for an output that reaches the limit, where no End is written that could finish a banned run.
func canBeCut(c Constraint) bool {
	switch c := c.(type) {
	case withoutRuns:
		return true
	case both:
		return canBeCut(c.first) && canBeCut(c.second)
	}
	return canEnd(c)
}

func (c closing) choices() ([]int, bool) { return choicesOf(c.Constraint) }
