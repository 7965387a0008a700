package text

import (
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxPiece bounds a piece's characters, so that splitting takes linear time.
const maxPiece = 64

// pieces yields the parts of words that merges stay within: runs of letters, of
// digits, or of anything else. The first piece of a word starts with a space.
func pieces(words []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		s := " " + strings.Join(words, " ")
		start, length, last := 0, 0, spaceClass
		for i, r := range s {
			class := classOf(r, last)
			if length == maxPiece || class != last && last != spaceClass {
				if !yield(s[start:i]) {
					return
				}
				start, length = i, 0
			}
			length++
			last = class
		}
		if last != spaceClass {
			yield(s[start:])
		}
	}
}

const (
	spaceClass = iota
	letterClass
	digitClass
	otherClass
)

func classOf(r rune, previous int) int {
	switch {
	case r == ' ':
		return spaceClass
	case unicode.IsLetter(r):
		return letterClass
	case unicode.IsDigit(r):
		return digitClass
	case unicode.IsMark(r) && previous != spaceClass:
		return previous
	}
	return otherClass
}

// pair is two adjacent symbols, by index.
type pair [2]int32

// rule says when a pair is merged, and into which symbol.
type rule struct{ rank, result int32 }

var noRule = rule{rank: math.MaxInt32}

// subwords is a byte-pair encoding: an alphabet and an ordered list of merges.
type subwords struct {
	alphabet string
	merges   []pair

	symbols []string
	index   map[string]int32
	rules   map[pair]rule
}

func newSubwords(alphabet string) *subwords {
	s := &subwords{alphabet: alphabet, index: map[string]int32{}, rules: map[pair]rule{}}
	for _, r := range alphabet {
		s.intern(string(r))
	}
	return s
}

func (s *subwords) intern(symbol string) int32 {
	id, ok := s.index[symbol]
	if !ok {
		id = int32(len(s.symbols))
		s.index[symbol] = id
		s.symbols = append(s.symbols, symbol)
	}
	return id
}

// canMerge reports whether p could have been learnt next. The bound on length
// keeps a damaged list from doubling a symbol until memory runs out.
func (s *subwords) canMerge(p pair) bool {
	return min(p[0], p[1]) >= 0 && int(max(p[0], p[1])) < len(s.symbols) &&
		utf8.RuneCountInString(s.symbols[p[0]]+s.symbols[p[1]]) <= maxPiece
}

// addMerge appends a merge unless it is known, and returns its result.
func (s *subwords) addMerge(p pair) int32 {
	if _, known := s.rules[p]; !known {
		s.rules[p] = rule{rank: int32(len(s.merges)), result: s.intern(s.symbols[p[0]] + s.symbols[p[1]])}
		s.merges = append(s.merges, p)
	}
	return s.rules[p].result
}

// span is a symbol within a piece.
type span struct {
	id   int32 // -1 for a character outside the alphabet
	end  int32 // offset in the piece
	next rule  // for merging with the following span
}

// appendCharacters appends one span for each character of piece.
func (s *subwords) appendCharacters(spans []span, piece string) []span {
	for i, r := range piece {
		end := i + utf8.RuneLen(r)
		id, ok := s.index[piece[i:end]]
		if !ok {
			id = -1
		}
		spans = append(spans, span{id: id, end: int32(end)})
	}
	return spans
}

// split cuts words of valid UTF-8 into subwords. If drop is not nil, it is asked
// whether to pass over a merge.
func (s *subwords) split(words []string, drop func() bool) []string {
	tokens := make([]string, 0, 2*len(words))
	var buffer [maxPiece]span
	for piece := range pieces(words) {
		var start int32
		for _, symbol := range s.merge(s.appendCharacters(buffer[:0], piece), drop) {
			tokens = append(tokens, piece[start:symbol.end])
			start = symbol.end
		}
	}
	return tokens
}

// merge applies the earliest-learnt merge, leftmost first, until none applies.
func (s *subwords) merge(spans []span, drop func() bool) []span {
	for i := range spans {
		spans[i].next = s.ruleAt(spans, i)
	}
	for {
		at, best := -1, noRule
		for i, candidate := range spans {
			if candidate.next.rank < best.rank && (drop == nil || !drop()) {
				at, best = i, candidate.next
			}
		}
		if at < 0 {
			return spans
		}
		spans = slices.Delete(spans, at, at+1)
		spans[at].id = best.result
		for i := max(at-1, 0); i <= at; i++ {
			spans[i].next = s.ruleAt(spans, i)
		}
	}
}

func (s *subwords) ruleAt(spans []span, i int) rule {
	if i+1 < len(spans) {
		if r, ok := s.rules[pair{spans[i].id, spans[i+1].id}]; ok {
			return r
		}
	}
	return noRule
}
