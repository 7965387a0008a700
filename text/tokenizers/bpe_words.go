package tokenizers

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

var contractions = []string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"}

// wordLength returns the bytes in the first word of a text, as GPT-2's pattern finds it. Package
// regexp lacks its look-ahead:
//
//	's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
func wordLength(text string) int {
	for _, contraction := range contractions {
		if strings.HasPrefix(text, contraction) {
			return len(contraction)
		}
	}
	word := strings.TrimPrefix(text, " ")
	if first, _ := utf8.DecodeRuneInString(word); word != "" && classOf(first) != spaceClass {
		return len(text) - len(word) + runLength(word, classOf(first))
	}
	// A run of white space leaves its last character for the next word, unless it has no other.
	spaces := runLength(text, spaceClass)
	if _, last := utf8.DecodeLastRuneInString(text[:spaces]); spaces < len(text) && spaces > last {
		return spaces - last
	}
	return spaces
}

const (
	letterClass = iota
	numberClass
	spaceClass
	otherClass
)

func classOf(r rune) int {
	switch {
	case unicode.IsLetter(r):
		return letterClass
	case unicode.IsNumber(r):
		return numberClass
	case unicode.IsSpace(r):
		return spaceClass
	}
	return otherClass
}

// runLength counts the bytes of the characters of a class at the start of a text.
func runLength(text string, class int) int {
	return len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool { return classOf(r) == class }))
}
