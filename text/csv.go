package text

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

// csvSeparators has the tab because spreadsheets quote the cells of a TSV too.
const csvSeparators = ",;\t"

// separatorLine is Excel's way for a file to name its separator, above the first row.
var separatorLine = regexp.MustCompile(`^"?sep=([,;|\t])"?$`)

// csvCutter cuts the rows of one file into cells.
type csvCutter struct {
	separator rune // 0 until a row has shown it
}

func (c *csvCutter) cut(row string, expected columns) ([]string, error) {
	if c.separator == 0 {
		if isBlank(strings.Trim(row, csvSeparators+" ")) {
			return nil, nil
		}
		var err error
		if c.separator, err = findSeparator(row, expected); err != nil {
			return nil, err
		}
	}
	return csvCells(row, c.separator)
}

// endsInQuotedCell reports whether a row's last cell goes on in the next line.
func (c *csvCutter) endsInQuotedCell(row string) bool {
	return hasOddQuotes(row) && strings.ContainsFunc(csvSeparators+string(c.separator), func(separator rune) bool {
		_, err := csvCells(row+`"`, separator)
		return err == nil && (c.separator == 0 || c.separator == separator)
	})
}

func hasOddQuotes(line string) bool { return strings.Count(line, `"`)%2 == 1 }

// isPartOfQuotedCell reports whether some text has the quote that opens or closes a cell, but not both.
func isPartOfQuotedCell(s string) bool {
	return hasOddQuotes(s) && (strings.HasPrefix(s, `"`) || strings.HasSuffix(s, `"`))
}

var errQuote = errors.New(`a quote is out of place: in CSV, a cell with a quote is written "like ""this"" one"`)

func csvCells(row string, separator rune) ([]string, error) {
	if trimmed := strings.TrimRightFunc(row, isStray); strings.HasSuffix(trimmed, `"`) {
		row = trimmed // a space after a closing quote is in no cell
	}
	reader := csv.NewReader(strings.NewReader(strings.TrimLeftFunc(row, isStray)))
	reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t'
	cells, err := reader.Read()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, errQuote
	}
	return cells, nil
}

// findSeparator returns the separator of a file's first row.
func findSeparator(row string, expected columns) (rune, error) {
	if expected == nil {
		expected = pairColumns
	}
	var candidates []rune
	cells := map[rune][]string{}
	for _, separator := range csvSeparators {
		if cut, err := csvCells(row, separator); err == nil {
			candidates, cells[separator] = append(candidates, separator), cut
		}
	}
	// Each test, in turn, drops the candidates that fail it, unless all do.
	for _, likely := range []func(s rune) bool{
		func(s rune) bool { return s == '\t' && len(cells[s]) > 1 },
		func(s rune) bool { return len(expected.withoutSurplus(cells[s])) == len(expected) },
		func(s rune) bool { return len(cells[s]) > 1 },
		func(s rune) bool { return !strings.Contains(row, string(s)+" ") || len(cells[s]) == 1 }, // punctuation has a space after it
		func(s rune) bool { return s == ',' && slices.Contains(expected, featuresColumn) },       // features hold semicolons
	} {
		if slices.ContainsFunc(candidates, likely) {
			candidates = slices.DeleteFunc(candidates, func(s rune) bool { return !likely(s) })
		}
	}
	switch {
	case len(candidates) == 0:
		return 0, errQuote
	case len(candidates) > 1 && len(cells[candidates[0]]) > 1:
		return 0, errors.New(`either commas or semicolons could separate its cells; put a line that reads "sep=," or "sep=;" above it`)
	}
	return candidates[0], nil
}

// quotedCell matches a cell as a spreadsheet quotes it.
var quotedCell = regexp.MustCompile(`^"([^"]|"")*"$`)

// firstQuotedLine returns the first line with a quote, if the corpus's quotes look like a
// spreadsheet's, and otherwise 0. A spreadsheet puts quotes round whole cells only: round those
// that hold a quote or a separator, or round all of a column.
func (c *Corpus) firstQuotedLine() int {
	first, quoted, needed := 0, 0, false
	for e := range c.All() {
		for _, cell := range []string{e.Source, e.Target, e.Features} {
			if !strings.Contains(cell, `"`) {
				continue
			}
			if !quotedCell.MatchString(cell) {
				return 0
			}
			if quoted++; first == 0 {
				first = e.Line
			}
			needed = needed || strings.ContainsAny(cell[1:len(cell)-1], `",;`)
		}
	}
	if needed || quoted >= c.Len() {
		return first
	}
	return 0
}
