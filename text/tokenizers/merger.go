package tokenizers

import (
	"container/heap"
	"slices"

	"github.com/pkg/errors"
)

// merge joins two neighbouring tokens into a third. All three are ids.
type merge struct{ left, right, result int32 }

// merger is byte-pair encoding (Sennrich et al., 2016), whatever its smallest tokens are.
type merger struct {
	tokens []string
	// find returns the merge of two ids, if they have one. That of the lowest rank applies first.
	find func(left, right int32) (rank, result int32, merges bool)
}

// listedMerger ranks merges by their places in a list.
func listedMerger(tokens []string, merges []merge) (merger, error) {
	ranks := make(map[[2]int32]int32, len(merges))
	for rank, m := range merges {
		if min(m.left, m.right, m.result) < 0 || int(max(m.left, m.right, m.result)) >= len(tokens) {
			return merger{}, errors.Errorf("merge %d has an id outside the vocabulary", rank+1)
		}
		ranks[[2]int32{m.left, m.right}] = int32(rank)
	}
	return merger{tokens, func(left, right int32) (rank, result int32, found bool) {
		if rank, found = ranks[[2]int32{left, right}]; found {
			result = merges[rank].result
		}
		return rank, result, found
	}}, nil
}

// symbol is a token of a word, in a linked list.
type symbol struct {
	id             int32 // -1 once it is merged into the one before
	previous, next int
}

// apply appends the tokens that some ids merge into. It takes the earliest merge, leftmost first, until none applies.
// The queue keeps a long word quick.
func (m merger) apply(tokens []string, ids []int32) []string {
	symbols := make([]symbol, len(ids))
	for i, id := range ids {
		symbols[i] = symbol{id, i - 1, i + 1}
	}
	mergeAt := func(at int) (rank, result int32, merges bool) {
		if at < 0 || symbols[at].id < 0 || symbols[at].next == len(symbols) {
			return 0, 0, false
		}
		return m.find(symbols[at].id, symbols[symbols[at].next].id)
	}
	var queue candidates
	consider := func(at int) {
		if rank, _, merges := mergeAt(at); merges {
			heap.Push(&queue, candidate{rank, at})
		}
	}
	for at := range symbols {
		consider(at)
	}
	for len(queue) > 0 {
		c := heap.Pop(&queue).(candidate)
		rank, result, merges := mergeAt(c.at)
		if !merges || rank != c.rank { // one of the pair has been merged since
			continue
		}
		left, right := &symbols[c.at], &symbols[symbols[c.at].next]
		if left.id, left.next, right.id = result, right.next, -1; left.next < len(symbols) {
			symbols[left.next].previous = c.at
		}
		consider(left.previous)
		consider(c.at)
	}
	for _, s := range slices.DeleteFunc(symbols, func(s symbol) bool { return s.id < 0 }) {
		tokens = append(tokens, m.tokens[s.id])
	}
	return tokens
}

// candidate is a merge that applied to the symbol at an index, and the next, when it was queued.
type candidate struct {
	rank int32
	at   int
}

// candidates implements [heap.Interface].
type candidates []candidate

func (c candidates) Len() int      { return len(c) }
func (c candidates) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c *candidates) Push(x any)   { *c = append(*c, x.(candidate)) }

func (c candidates) Less(i, j int) bool {
	return c[i].rank < c[j].rank || c[i].rank == c[j].rank && c[i].at < c[j].at
}

func (c *candidates) Pop() (last any) {
	last, *c = (*c)[len(*c)-1], (*c)[:len(*c)-1]
	return last
}
