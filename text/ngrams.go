package text

import (
	"strings"
	"unicode"
)

// ngrams counts the runs of one length in a sequence.
type ngrams map[string]int

// countNgrams returns the counts for each length from 1 to order. The tokens
// must contain no space.
func countNgrams(tokens []string, order int) []ngrams {
	joined, starts := strings.Join(tokens, " "), make([]int, len(tokens)+1)
	for i, token := range tokens {
		starts[i+1] = starts[i] + len(token) + 1
	}
	counts := make([]ngrams, order)
	for n := range counts {
		counts[n] = make(ngrams, len(tokens))
		for i := 0; i+n < len(tokens); i++ {
			counts[n][joined[starts[i]:starts[i+n+1]-1]]++
		}
	}
	return counts
}

func (g ngrams) total() (count int) {
	for _, n := range g {
		count += n
	}
	return count
}

// shared returns the size of the intersection of two multisets.
func (g ngrams) shared(other ngrams) (count int) {
	for gram, n := range g {
		count += min(n, other[gram])
	}
	return count
}

// scoredWords splits at white space as sacreBLEU does: Python counts the four
// ASCII information separators too.
func scoredWords(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f })
}

// scoredCharacters returns the characters that are not white space.
func scoredCharacters(s string) []string {
	return strings.Split(strings.Join(scoredWords(s), ""), "")
}
