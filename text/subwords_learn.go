package text

import (
	"container/heap"
	"context"
	"maps"
	"slices"

	"github.com/pkg/errors"
)

// learnSubwords merges the commonest pair until there are size symbols or no
// pair occurs twice. Ties go to the pair of lower indices. counts has the
// frequency of each piece.
func learnSubwords(ctx context.Context, counts map[string]int, size int) (*subwords, error) {
	characters := map[rune]bool{' ': true}
	for piece := range counts {
		for _, r := range piece {
			characters[r] = true
		}
	}
	s := newSubwords(string(slices.Sorted(maps.Keys(characters))))

	l := learner{counts: map[pair]int{}, holders: map[pair][]*countedPiece{}, risen: map[pair]bool{}}
	for text, count := range counts {
		if ctx.Err() != nil {
			break
		}
		piece := &countedPiece{count: count}
		for _, character := range s.appendCharacters(nil, text) {
			piece.ids = append(piece.ids, character.id)
		}
		l.enter(piece, func(pair) bool { return true })
	}
	for len(s.symbols) < size && ctx.Err() == nil {
		best := l.commonest()
		if best.count < 2 {
			break
		}
		l.merge(best.pair, s.addMerge(best.pair))
	}
	return s, errors.WithStack(ctx.Err())
}

type countedPiece struct {
	ids   []int32
	count int
}

// learner keeps the counts of pairs up to date, visiting for each merge only
// the pieces that it changes.
type learner struct {
	counts  map[pair]int
	holders map[pair][]*countedPiece // the pieces that have, or once had, a pair
	risen   map[pair]bool            // pairs whose counts grew since they were queued
	queue   pairQueue                // its counts may be too high, never too low
}

// enter counts the pairs of a piece, and indexes those that are new in it.
func (l *learner) enter(piece *countedPiece, isNew func(pair) bool) {
	for i := 1; i < len(piece.ids); i++ {
		p := pair(piece.ids[i-1:])
		l.counts[p] += piece.count
		if isNew(p) {
			l.holders[p] = append(l.holders[p], piece)
			l.risen[p] = true
		}
	}
}

func (l *learner) commonest() countedPair {
	for p := range l.risen {
		heap.Push(&l.queue, countedPair{p, l.counts[p]})
	}
	l.risen = map[pair]bool{}
	for len(l.queue) > 0 {
		top := &l.queue[0]
		if top.count == l.counts[top.pair] {
			return heap.Pop(&l.queue).(countedPair)
		}
		top.count = l.counts[top.pair]
		heap.Fix(&l.queue, 0)
	}
	return countedPair{}
}

func (l *learner) merge(p pair, result int32) {
	holders := l.holders[p]
	delete(l.holders, p)
	for _, piece := range holders {
		for i := 1; i < len(piece.ids); i++ {
			l.counts[pair(piece.ids[i-1:])] -= piece.count
		}
		piece.ids = replacePair(piece.ids, p, result)
		l.enter(piece, func(q pair) bool { return q[0] == result || q[1] == result })
	}
}

// replacePair replaces p by result from left to right, in place.
func replacePair(ids []int32, p pair, result int32) []int32 {
	merged := ids[:0]
	for i := 0; i < len(ids); i++ {
		if i+1 < len(ids) && pair(ids[i:]) == p {
			merged = append(merged, result)
			i++
		} else {
			merged = append(merged, ids[i])
		}
	}
	return merged
}

type countedPair struct {
	pair  pair
	count int
}

// pairQueue is a heap with the commonest pair on top.
type pairQueue []countedPair

func (q pairQueue) Len() int      { return len(q) }
func (q pairQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *pairQueue) Push(x any)   { *q = append(*q, x.(countedPair)) }

func (q pairQueue) Less(i, j int) bool {
	if q[i].count != q[j].count {
		return q[i].count > q[j].count
	}
	return slices.Compare(q[i].pair[:], q[j].pair[:]) < 0
}

func (q *pairQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
