package search

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/engine/rows"
	"github.com/gorgoseq/gorgoseq/nn"
)

// These are functions because package seq2seq exports the methods of a Search, and only a scheduler needs them.

// Renumber makes a new search report its sentences as first, first+1 and so on.
func Renumber(s *Search, first int) {
	for i, b := range s.beams {
		b.index = first + i
	}
}

// FillGaps lets the search of a model move its last sentence into the place of one that has ended, where it
// would move up the memory of all that follow. It is for a model whose rows no caller sees.
func FillGaps(model Stepper) {
	for _, d := range decodingsOf(model) {
		d.fillsGaps = true
	}
}

// Drop takes a sentence out of a search, with no report.
func Drop(s *Search, sentence int) {
	for _, b := range s.beams {
		if b.index == sentence && len(b.live) > 0 {
			b.live = nil
			s.running--
		}
	}
}

// Running is the number of sentences that have not ended.
func Running(s *Search) int { return s.running }

// Shrink moves what is left of a search into memory of that size, so that another batch can have the rest.
// The search must be one that [CanJoin], and has not.
func Shrink(s *Search) (err error) {
	defer op.Catch(&err)
	if err := s.widen(); err != nil {
		return err
	}
	for _, d := range decodingsOf(s.model) {
		large := *d
		d.memory, d.state, d.left = d.memory.shrunk(), d.state.shrunk(), &leftovers{isSmall: true}
		d.feed, d.capacity, d.resultRows, d.result = map[string]nn.Values{}, 0, 0, nn.Values{}
		large.finish()
	}
	return nil
}

// SetThreads limits the cores that the coming steps use.
func SetThreads(s *Search, threads int) {
	s.options.Threads = threads
	for _, d := range decodingsOf(s.model) {
		d.threads = threads
	}
}

// CanJoin reports whether two searches can go on as one. They may have taken different numbers of steps, and
// have different options apart from the width.
func CanJoin(s, other *Search) bool {
	isReady := func(s *Search) bool { return s.err == nil && !s.Done() && len(s.opening) == 0 }
	own := decodingsOf(s.model)
	return isReady(s) && isReady(other) && s.options.Width == other.options.Width &&
		len(own) > 0 && slices.EqualFunc(own, decodingsOf(other.model), (*Decoding).canJoin)
}

// Join moves the sentences of other, which keep their numbers, into s. Each ends as it would have alone.
func Join(s, other *Search) (err error) {
	defer op.Catch(&err)
	for _, search := range []*Search{s, other} {
		if err := search.widen(); err != nil {
			return err
		}
	}
	more := decodingsOf(other.model)
	for i, d := range decodingsOf(s.model) {
		d.join(more[i])
	}
	if e, ok := s.model.(*ensemble); ok {
		for i, width := range other.model.(*ensemble).widths {
			e.widths[i] = max(e.widths[i], width)
		}
	}
	s.beams, s.running = append(s.beams, other.beams...), s.running+other.running
	other.beams, other.running = nil, 0
	return nil
}

// widen gives every hypothesis its own row at the full width, so that the coming step has none to move.
func (s *Search) widen() error {
	s.isWide = true
	s.collect(s.options.Width)
	for _, b := range s.beams {
		for row := range b.live {
			b.live[row].parent = row
		}
	}
	return s.model.Keep(s.rows, s.width)
}

// decodingsOf returns those that a model consists of, or nil if it has a part of another type.
func decodingsOf(model Stepper) (all []*Decoding) {
	members := []Stepper{model}
	if e, ok := model.(*ensemble); ok {
		members = e.models
	}
	for _, member := range members {
		d, ok := member.(*Decoding)
		if !ok {
			return nil
		}
		all = append(all, d)
	}
	return all
}

// ZeroPadder is a network that is built in, and known to allow more than its contract says. Zeros stand for
// padding in its memory and its state, and nothing reads the step counter of its attention wrapper.
// So batches can be joined whatever their sources' lengths and their steps.
type ZeroPadder interface{ PadsWithZeros() bool }

// PadsWithZeros reports whether a network makes the promise of a [ZeroPadder].
func PadsWithZeros(network Network) bool {
	padder, ok := network.(ZeroPadder)
	return ok && padder.PadsWithZeros()
}

// stepCounter is the field of the attention wrapper's state that counts its steps.
const stepCounter = "time"

func (d *Decoding) canJoin(more *Decoding) bool {
	if d.predictor != more.predictor || len(d.state.leaves) != len(more.state.leaves) || len(d.memory.leaves) != len(more.memory.leaves) {
		return false
	}
	mayPad, counter := d.predictor.padsWithZeros, rowHolder(nil)
	if mayPad && d.state.tree.Has(stepCounter) {
		counter = d.state.tree.Get(stepCounter)
	}
	fits := func(own, other rowHolder) bool {
		buffer, isBuffer := own.(*rows.Buffer)
		return !isBuffer || own == counter || buffer.Fits(other.(*rows.Buffer), mayPad)
	}
	return slices.EqualFunc(d.memory.leaves, more.memory.leaves, fits) && slices.EqualFunc(d.state.leaves, more.state.leaves, fits)
}

func (d *Decoding) join(more *Decoding) {
	others := slices.Concat(more.memory.leaves, more.state.leaves)
	for i, leaf := range slices.Concat(d.memory.leaves, d.state.leaves) {
		switch leaf := leaf.(type) {
		case *rows.Buffer:
			leaf.Append(others[i].(*rows.Buffer))
		case *rows.Cache:
			leaf.Append(others[i].(*rows.Cache))
		}
	}
	d.positions, d.joinedRows = max(d.positions, more.positions), 0
	more.finish()
}
