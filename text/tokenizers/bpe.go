package tokenizers

import (
	"container/heap"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pkg/errors"
	"golang.org/x/text/encoding/unicode"
)

// merge joins two neighbouring tokens into a third. All three are ids.
type merge struct{ left, right, result int32 }

// byteBPE is BART's scheme, which is GPT-2's: byte-pair encoding over the bytes of each word.
type byteBPE struct {
	tokens      []string
	byteIDs     [256]int32 // -1 for a byte that the vocabulary lacks, which is dropped
	merges      []merge    // the earlier applies first
	ranks       map[[2]int32]int32
	prefixSpace bool
}

// byteNames has the character by which tokens show each byte, and namedBytes is its inverse. A byte that
// is visible in Latin-1 is shown as that character, and the others in order from U+0100: a space is Ġ.
var byteNames, namedBytes = func() (names [256]rune, bytes map[rune]byte) {
	bytes, spare := map[rune]byte{}, rune(0x100)
	for b := range rune(256) {
		if names[b] = b; b <= ' ' || b >= 0x7f && b <= 0xa0 || b == 0xad {
			names[b], spare = spare, spare+1
		}
		bytes[names[b]] = byte(b)
	}
	return names, bytes
}()

func newByteBPE(tokens []string, ids map[string]int, merges []merge, prefixSpace bool) (*byteBPE, error) {
	b := &byteBPE{tokens: tokens, merges: merges, ranks: make(map[[2]int32]int32, len(merges)), prefixSpace: prefixSpace}
	for value, name := range byteNames {
		id, known := ids[string(name)]
		if b.byteIDs[value] = int32(id); !known {
			b.byteIDs[value] = -1
		}
	}
	for rank, m := range merges {
		if min(m.left, m.right, m.result) < 0 || int(max(m.left, m.right, m.result)) >= len(tokens) {
			return nil, errors.Errorf("merge %d has an id outside the vocabulary", rank+1)
		}
		b.ranks[[2]int32{m.left, m.right}] = int32(rank)
	}
	return b, nil
}

func (*byteBPE) normalize(text string) string { return text }

func (b *byteBPE) cut(tokens []string, text string) []string {
	if b.prefixSpace && !strings.HasPrefix(text, " ") {
		text = " " + text
	}
	for text != "" {
		length := wordLength(text)
		tokens, text = b.cutWord(tokens, text[:length]), text[length:]
	}
	return tokens
}

// symbol is a token of a word, in a linked list.
type symbol struct {
	id             int32 // -1 once it is merged into the one before
	previous, next int
}

// cutWord applies the earliest merge, leftmost first, until none applies. The queue keeps a long word quick.
func (b *byteBPE) cutWord(tokens []string, word string) []string {
	symbols := make([]symbol, 0, len(word))
	for _, value := range []byte(word) {
		if id := b.byteIDs[value]; id >= 0 {
			symbols = append(symbols, symbol{id, len(symbols) - 1, len(symbols) + 1})
		}
	}
	rankAt := func(at int) (rank int32, merges bool) {
		if at < 0 || symbols[at].next == len(symbols) {
			return 0, false
		}
		rank, merges = b.ranks[[2]int32{symbols[at].id, symbols[symbols[at].next].id}]
		return rank, merges
	}
	var queue candidates
	consider := func(at int) {
		if rank, merges := rankAt(at); merges {
			heap.Push(&queue, candidate{rank, at})
		}
	}
	for at := range symbols {
		consider(at)
	}
	for len(queue) > 0 {
		c := heap.Pop(&queue).(candidate)
		if rank, merges := rankAt(c.at); !merges || rank != c.rank { // one of the pair has been merged since
			continue
		}
		left, right := &symbols[c.at], &symbols[symbols[c.at].next]
		if left.id, left.next, right.id = b.merges[c.rank].result, right.next, -1; left.next < len(symbols) {
			symbols[left.next].previous = c.at
		}
		consider(left.previous)
		consider(c.at)
	}
	for _, s := range slices.DeleteFunc(symbols, func(s symbol) bool { return s.id < 0 }) {
		tokens = append(tokens, b.tokens[s.id])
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

func (*byteBPE) piece(token string) string {
	bytes := make([]byte, 0, len(token))
	for _, r := range token {
		b, isName := namedBytes[r]
		if !isName {
			return token // an added one
		}
		bytes = append(bytes, b)
	}
	return string(bytes)
}

func (b *byteBPE) join(tokens []string) string { return joinPieces(b, tokens) }

// mend writes one U+FFFD for each broken character, where package strings would write one for each run of them.
func (*byteBPE) mend(text string) string {
	if !utf8.ValidString(text) {
		text, _ = unicode.UTF8.NewDecoder().String(text) // it replaces, and never fails
	}
	return text
}
