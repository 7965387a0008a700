package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
)

// spellings makes one sign of the apostrophes, and keeps Turkish İ from folding to an i with a second dot.
var spellings = strings.NewReplacer("’", "'", "‘", "'", "ʼ", "'", "İ", "i")

// fold takes case and punctuation out of a cleaned line, as [ScoreOptions] describes.
func fold(line string) string {
	runes := []rune(" " + cases.Fold().String(spellings.Replace(line)) + " ")
	var folded strings.Builder
	var last rune // that was written
	for i := 1; i < len(runes)-1; i++ {
		r := runes[i]
		if unicode.IsPunct(r) && !isPartOfWord(runes[i-1], r, runes[i+1]) {
			if unicode.In(last, unspacedScripts...) && (unicode.In(runes[i+1], unspacedScripts...) || unicode.IsPunct(runes[i+1])) {
				continue // a space would be a character that the script does not have
			}
			r = ' '
		}
		folded.WriteRune(r)
		last = r
	}
	return Clean(folded.String())
}

// isPartOfWord reports whether a punctuation mark belongs to the spelling of a word or a number.
func isPartOfWord(before, mark, after rune) bool {
	followsWord := unicode.In(before, unicode.Letter, unicode.Mark, unicode.Digit)
	switch mark {
	case '%', '‰', '&', '#', '@', '§': // these are spoken
		return true
	case '\'', '·', '׳', '״': // don't, Catalan col·legi, and Hebrew abbreviations
		return followsWord && unicode.IsLetter(after) && !unicode.In(after, unspacedScripts...)
	case '.', ',', ':', '/', '٫', '٬': // 3.5 and .5, 1,000, 10:30, 1/2
		return unicode.IsDigit(after) && (unicode.IsDigit(before) || mark == '.' && before == ' ')
	case '-': // a minus
		return before == ' ' && unicode.IsDigit(after)
	}
	return false
}

// foldAll folds the hypotheses and references of some segments in place.
func foldAll(segments []segment) {
	for i := range segments {
		s := &segments[i]
		s.hypothesis = fold(s.hypothesis)
		for j, choice := range s.choices {
			s.choices[j] = fold(choice)
		}
	}
}
