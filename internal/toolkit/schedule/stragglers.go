package schedule

import (
	"context"

	"github.com/gorgoseq/gorgoseq/internal/search"
)

// A batch is left when one sentence in thinShare still runs, and the stragglers go on when they are one in crowdShare.
const thinShare, crowdShare = 6, 2

// stragglers keeps the batches of a large model full. A step takes as long to read the weights for a few sentences
// as for many, and a third of a batch's steps are for its last few. So those of several batches are collected, and end together.
type stragglers struct {
	sentences []*Sentence // by the numbers that the searches report
	search    *search.Search
}

// run steps a batch of some size until it is thin, and takes over what is left of it.
func (l *stragglers) run(ctx context.Context, s *search.Search, size int, isLast bool) error {
	if err := l.stepDown(ctx, s, size/thinShare); err != nil {
		return err
	}
	isWaiting := l.search != nil && !l.search.Done()
	switch {
	case isWaiting && search.CanJoin(l.search, s):
		if err := search.Join(l.search, s); err != nil {
			return err
		}
	case !isWaiting && !isLast && search.CanJoin(s, s):
		l.search = s
		return search.Shrink(s)
	default:
		if err := l.stepDown(ctx, s, 0); err != nil {
			return err
		}
	}
	if isWaiting && (isLast || search.Running(l.search) >= size/crowdShare) {
		return l.stepDown(ctx, l.search, 0)
	}
	return nil
}

// stepDown steps a search until no more than so many of its sentences are running.
func (l *stragglers) stepDown(ctx context.Context, s *search.Search, running int) error {
	for search.Running(s) > running {
		progress, err := s.Step(ctx)
		if err != nil {
			return err
		}
		for _, p := range progress {
			l.sentences[p.Sentence].Found = p.Hypotheses
		}
	}
	return nil
}
