package seq2seq

// Constraint limits the outputs of a search. It is the state of an automaton that reads ids, and
// each hypothesis has its own. A constraint only rules tokens out: the others keep the probabilities
// that the model gave them.
//
// A search asks about tokens that it does not take, and asks from several goroutines, so neither
// method may change anything. It does not look ahead: a hypothesis that can neither go on nor end is lost.
type Constraint interface {
	// Next reports whether id, which is never End, may come next, and returns the state after it.
	// A nil state allows everything from there on.
	Next(id int) (next Constraint, ok bool)
	// CanEnd reports whether the output may stop here, by End or by being cut off.
	CanEnd() bool
}

// lister is a constraint that may know its few next ids, so that a search need not try the others.
type lister interface {
	// choices has, in rising order, every id that Next accepts and perhaps more, if listed.
	choices() (ids []int, listed bool)
}

func choicesOf(c Constraint) (ids []int, listed bool) {
	if l, ok := c.(lister); ok {
		return l.choices()
	}
	return nil, false
}

func canEnd(c Constraint) bool { return c == nil || c.CanEnd() }

// AllOf allows what all of the constraints allow. It ignores those that are nil.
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

// StartWith allows the outputs that begin with ids, and whose rest then allows. then may be nil.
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

// MinLength allows the outputs that have at least n tokens before End.
func MinLength(n int) Constraint {
	if n <= 0 {
		return nil
	}
	return tokensDue(n)
}

type tokensDue int

func (n tokensDue) Next(int) (Constraint, bool) { return MinLength(int(n) - 1), true }
func (tokensDue) CanEnd() bool                  { return false }

// NoRepeat allows the outputs in which no n tokens in a row (an n-gram) occur twice. Zero allows all.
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

// closing allows only those tokens of a constraint after which an output may be cut off.
type closing struct{ Constraint }

func (c closing) Next(id int) (Constraint, bool) {
	next, ok := c.Constraint.Next(id)
	return next, ok && canEnd(next)
}

func (c closing) choices() ([]int, bool) { return choicesOf(c.Constraint) }
