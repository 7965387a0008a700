package schedule

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/internal/search"
	"github.com/pkg/errors"
)

const (
	// A batch of fewer rows than these waits for the weights more than it computes, so it gains by joining another.
	thinRows, thinCachedRows = 64, 16
	// shortSource is a length to which any source may be padded in a joined batch. A longer one may be doubled.
	shortSource = 64
)

// batch is a search, and the goroutine that steps it. It ends with its last sentence, or when another has taken them.
type batch struct {
	lane   *lane
	ctx    context.Context
	cancel func()
	turn   *turn

	// The scheduler's lock guards these.
	entries   map[int]*entry // by the numbers that the search reports
	isResting bool           // between two steps, when another batch may take the search
	search    *search.Search
	positions int  // of the longest source that it has had
	owner     *job // if that must be alone
}

func newBatch(l *lane) *batch {
	b := &batch{lane: l, entries: map[int]*entry{}}
	b.ctx, b.cancel = context.WithCancel(exec.WithPause(context.Background(), func() { b.turn.giveWay() }))
	return b
}

func (b *batch) run() {
	s := b.lane.scheduler
	s.lock.Lock()
	count := b.cores()
	s.lock.Unlock()
	b.turn = s.cores.take(&b.lane.account, count)
	defer b.turn.end()
	defer b.cancel()
	b.close(b.steps())
}

func (b *batch) steps() (err error) {
	// No caller is above this goroutine, so a panic in a custom part would end the process.
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.Errorf("the translation panicked: %v", cause)
		}
	}()
	if err := b.start(); err != nil {
		return err
	}
	for {
		others, isLive := b.wake()
		if !isLive {
			return nil
		}
		for _, other := range others {
			if err := search.Join(b.search, other); err != nil {
				return err
			}
		}
		search.SetThreads(b.search, b.threads())
		progress, err := b.search.Step(b.ctx)
		if err != nil {
			return err
		}
		count := b.report(progress)
		if count == 0 {
			return nil
		}
		if len(progress) > 0 {
			runtime.Gosched() // lets the answers go out
		}
		b.turn.next(count)
	}
}

func (b *batch) threads() int { return min(b.turn.count, cmp.Or(b.lane.model.Threads, b.turn.count)) }

// start takes its sentences only now that it has a turn, so that it gets all that have arrived. It encodes them.
func (b *batch) start() (err error) {
	s := b.lane.scheduler
	s.lock.Lock()
	group, first := b.lane.takeGroup(), s.started
	sentences := make([]*Sentence, len(group))
	for i, e := range group {
		sentences[i], b.entries[first+i], b.positions = e.Sentence, e, max(b.positions, e.length())
		if e.job.isAlone {
			b.owner = e.job
		}
	}
	s.started, b.lane.isStarting = first+len(group), false
	s.dispatch()
	s.lock.Unlock()
	if len(group) == 0 { // their callers have left
		return nil
	}
	if s.onStart != nil {
		s.onStart(len(group))
	}

	options := group[0].job.options.forBatch(sentences, b.threads())
	options.RoundShapes = true
	for _, e := range group {
		e.isAligned = options.Alignments
	}
	b.search, err = b.lane.model.start(b.ctx, sentences, first, options)
	return err
}

// wake begins a turn. It drops the sentences of callers that have left, and takes over the resting batches that are
// worth joining, whose searches it returns.
func (b *batch) wake() (others []*search.Search, isLive bool) {
	s := b.lane.scheduler
	s.lock.Lock()
	defer s.lock.Unlock()
	b.isResting = false
	if b.dropAbandoned(); len(b.entries) == 0 {
		return nil, false
	}
	for _, other := range b.lane.batches {
		if !other.isResting {
			continue
		}
		if other.dropAbandoned(); !b.gainsFrom(other) {
			continue
		}
		if len(other.entries) > len(b.entries) && len(others) == 0 { // the rows of the smaller are copied
			b.search, other.search = other.search, b.search
		}
		maps.Copy(b.entries, other.entries)
		others, b.positions = append(others, other.search), max(b.positions, other.positions)
		other.entries, other.search = nil, nil
	}
	return others, true
}

// report passes on what a step has settled. It returns the cores for the next, or 0 if no sentence is left.
func (b *batch) report(progress []search.Progress) (cores int) {
	s := b.lane.scheduler
	s.lock.Lock()
	defer s.lock.Unlock()
	before := len(b.entries)
	for _, p := range progress {
		switch e := b.entries[p.Sentence]; {
		case e.job.err != nil:
		case p.Ended:
			b.remove(p.Sentence)
			e.Found, e.IsAligned = p.Hypotheses, e.isAligned
			if e.job.left--; e.job.left == 0 {
				e.job.signal()
			}
		case e.job.isWatched:
			e.job.certain = append(e.job.certain, p.IDs...)
			e.job.signal()
		}
	}
	if b.dropAbandoned(); len(b.entries) == 0 {
		return 0
	}
	if len(b.entries) < before {
		s.dispatch()
	}
	b.isResting = true
	return b.cores()
}

// close takes the batch out of its lane. An error goes to the job that has caused it. If it had several, each begins again alone.
func (b *batch) close(err error) {
	s, l := b.lane.scheduler, b.lane
	s.lock.Lock()
	defer s.lock.Unlock()
	jobs := map[*job]bool{}
	for number, e := range b.entries {
		if b.remove(number); e.job.err == nil {
			jobs[e.job], e.job.certain, e.job.waiting = true, nil, slices.Insert(e.job.waiting, 0, e)
		}
	}
	for j := range jobs {
		if j.isAlone {
			j.fail(err)
		}
		j.isAlone = true
	}
	l.batches = slices.DeleteFunc(l.batches, func(other *batch) bool { return other == b })
	s.dispatch()
}

// The caller of these holds the lock.

func (b *batch) cores() int {
	return b.lane.coresFor(len(b.lane.scheduler.lanes) == 1 && len(b.lane.batches) == 1)
}

// gainsFrom reports whether one step of both batches is quicker than a step of each, and may be taken.
func (b *batch) gainsFrom(other *batch) bool {
	l, load := b.lane, 0.0
	rows := min(len(b.entries), len(other.entries)) * l.width
	if rows == 0 || rows >= thinRows || l.isCached() && rows >= thinCachedRows || b.owner != other.owner {
		return false
	}
	for _, entries := range []map[int]*entry{b.entries, other.entries} {
		for _, e := range entries {
			load += e.load
		}
	}
	isLikeLength := max(b.positions, other.positions) <= max(2*min(b.positions, other.positions), shortSource)
	return load <= 1+rounding && isLikeLength && search.CanJoin(b.search, other.search)
}

func (b *batch) remove(number int) {
	b.lane.count(b.entries[number], -1)
	delete(b.entries, number)
}

// dropAbandoned gives the room of callers that have left to those that wait.
func (b *batch) dropAbandoned() {
	before := len(b.entries)
	for number, e := range b.entries {
		if e.job.err != nil {
			b.remove(number)
			search.Drop(b.search, number)
		}
	}
	if len(b.entries) < before {
		b.lane.scheduler.dispatch()
	}
}

// isAbandoned reports whether it has sentences, and nobody waits for any of them.
func (b *batch) isAbandoned() bool {
	for _, e := range b.entries {
		if e.job.err == nil {
			return false
		}
	}
	return len(b.entries) > 0
}
