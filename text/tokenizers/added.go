package tokenizers

import (
	"slices"
	"strings"
	"unicode"
)

// addedToken is a token that is found in the text before the rest is cut.
type addedToken struct {
	ID int `json:"id"`
	// Special tokens are left out of joined text.
	Special bool `json:"special,omitempty"`
	// Normalized tokens are looked for after the normaliser has run.
	Normalized bool `json:"normalized,omitempty"`
	// LStrip and RStrip make the token take the white space on its left and on its right.
	LStrip bool `json:"lstrip,omitempty"`
	RStrip bool `json:"rstrip,omitempty"`
}

// finder finds added tokens in a text: the leftmost, and of those the longest.
type finder struct {
	byFirstByte [256][]pattern  // the longest first
	isSpace     func(rune) bool // what LStrip and RStrip remove
}

type pattern struct {
	text, token    string
	lStrip, rStrip bool
}

func (f *finder) add(text, token string, a addedToken) {
	if text == "" {
		return
	}
	list := &f.byFirstByte[text[0]]
	at, _ := slices.BinarySearchFunc(*list, len(text), func(p pattern, length int) int { return length - len(p.text) })
	*list = slices.Insert(*list, at, pattern{text, token, a.LStrip, a.RStrip})
}

// split appends the tokens of a text. cut appends those of each stretch between added tokens that is not empty.
func (f *finder) split(tokens []string, text string, cut func([]string, string) []string) []string {
	for text != "" {
		before, found, after := f.next(text)
		if found.lStrip {
			before = strings.TrimRightFunc(before, f.isSpace)
		}
		if text = after; found.rStrip {
			text = strings.TrimLeftFunc(text, f.isSpace)
		}
		if before != "" {
			tokens = cut(tokens, before)
		}
		if found.token != "" {
			tokens = append(tokens, found.token)
		}
	}
	return tokens
}

// next cuts a text at its first added token. If it has none, all of it comes before a zero pattern.
func (f *finder) next(text string) (before string, found pattern, after string) {
	for i := range len(text) {
		for _, p := range f.byFirstByte[text[i]] {
			if after, ok := strings.CutPrefix(text[i:], p.text); ok {
				return text[:i], p, after
			}
		}
	}
	return text, pattern{}, ""
}

// isPythonSpace is what str.strip removes: white space, and the four separators among ASCII's controls.
func isPythonSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }
