package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Clean returns s in NFC, without white space at its ends and with each run of
// spaces reduced to one. It never removes a tab. Readers and tokenisers apply
// it, so text gives the same result from a file as from a Go string.
func Clean(s string) string {
	s = strings.TrimFunc(s, isStray)
	for strings.Contains(s, "  ") {
		s = strings.ReplaceAll(s, "  ", " ")
	}
	return norm.NFC.String(s)
}

// isStray includes the byte-order mark, which joining files leaves at the start of a line.
func isStray(r rune) bool {
	return r == '\uFEFF' || r != '\t' && unicode.IsSpace(r)
}

func isBlank(s string) bool {
	return strings.TrimFunc(s, func(r rune) bool { return r == '\t' || isStray(r) }) == ""
}
