package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Clean returns s in NFC, without white space at its ends and with each run of
// spaces reduced to one. It never removes a tab. Readers and tokenisers apply
// it, so text gives the same result from a file as from a Go string.
func Clean(s string) string { return normalize(norm.NFC, trimSpaces(s)) }

func trimSpaces(s string) string {
	s = strings.TrimFunc(s, isStray)
	for strings.Contains(s, "  ") {
		s = strings.ReplaceAll(s, "  ", " ")
	}
	return s
}

// normalize is form.String without the U+034F that package norm inserts into a
// run of more than 30 characters that could combine, such as accents or ㅠ.
func normalize(form norm.Form, s string) string {
	const joiner = norm.GraphemeJoiner
	if normal := form.String(s); !strings.Contains(normal, joiner) {
		return normal
	}
	parts := strings.Split(s, joiner) // the text's own joiners stay
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(form.String(part), joiner, "")
	}
	return strings.Join(parts, joiner)
}

// isStray includes the byte-order mark, which joining files leaves at the start of a line.
func isStray(r rune) bool {
	return r == '\uFEFF' || r != '\t' && unicode.IsSpace(r)
}

func isBlank(s string) bool {
	return strings.TrimFunc(s, func(r rune) bool { return r == '\t' || isStray(r) }) == ""
}
