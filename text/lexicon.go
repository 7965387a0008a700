package text

import (
	"regexp"
	"strings"
)

var (
	// A word may start with ; or #, as CMUdict's ";SEMI-COLON" and "#SHARP-SIGN" do.
	commentLine = regexp.MustCompile(`^\x{FEFF}?(\s*;;;|\s+#|#+(\s|$))`)
	lineComment = regexp.MustCompile(`\s#.*`)
	// variantNumber is the (2) of tava(2).
	variantNumber = regexp.MustCompile(`(.)\(\d+\)$`)
)

// lexiconCells cuts an entry into at most n cells, of which the last has the rest of the line.
func lexiconCells(row string, n int) []string {
	row = lineComment.ReplaceAllString(row, "")
	cells := strings.Fields(row)
	if word, rest, hasTab := strings.Cut(strings.TrimSpace(row), "\t"); hasTab && !strings.Contains(rest, "\t") {
		cells = append([]string{word}, strings.Fields(rest)...) // before a lone tab, a word may have spaces
	}
	if len(cells) > n {
		cells = append(cells[:n-1], strings.Join(cells[n-1:], " "))
	}
	if len(cells) > 0 {
		cells[0] = variantNumber.ReplaceAllString(Clean(cells[0]), "$1")
	}
	return cells
}
