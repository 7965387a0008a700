package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

// columns names the tab-separated fields of a row.
type columns []string

const (
	sourceColumn   = "source"
	targetColumn   = "target"
	featuresColumn = "features"
	skippedColumn  = "-"
)

func parseColumns(list string) (columns, error) {
	var names columns
	for name := range strings.SplitSeq(list, ",") {
		name = strings.ToLower(strings.TrimSpace(name))
		switch {
		case name == skippedColumn:
		case name != sourceColumn && name != targetColumn && name != featuresColumn:
			return nil, errors.Errorf("columns %q: %q is not source, target, features or -", list, name)
		case slices.Contains(names, name):
			return nil, errors.Errorf("columns %q: %s is named twice", list, name)
		}
		names = append(names, name)
	}
	return names, nil
}

// headerColumns returns the columns that a row names, or nil unless it
// consists of two or more of our own names, source among them.
func headerColumns(row string) columns {
	names, err := parseColumns(strings.ReplaceAll(strings.TrimSpace(row), "\t", ","))
	if err != nil || !strings.Contains(row, "\t") || !slices.Contains(names, sourceColumn) {
		return nil
	}
	return names
}

func (c columns) hasPair() bool {
	return slices.Contains(c, sourceColumn) && slices.Contains(c, targetColumn)
}

// split returns the example in a row, or the reason why the row does not fit.
// Surplus fields that are empty, as spreadsheets write them, are ignored.
func (c columns) split(row string) (e Example, reason string) {
	fields := strings.Split(row, "\t")
	for len(fields) > len(c) && isBlank(fields[len(fields)-1]) {
		fields = fields[:len(fields)-1]
	}
	if len(fields) != len(c) {
		return e, fmt.Sprintf("expected %d tab-separated columns (%s), found %d: %s",
			len(c), strings.Join(c, ","), len(fields), c.likelyCause(fields))
	}
	for i, name := range c {
		switch name {
		case sourceColumn:
			e.Source = Clean(fields[i])
		case targetColumn:
			e.Target = Clean(fields[i])
		case featuresColumn:
			e.Features = Clean(fields[i])
		}
	}
	return e, ""
}

func (c columns) likelyCause(fields []string) string {
	if len(fields) > len(c) {
		return "a field contains a tab, or the columns setting (--columns) must name every column (- skips one)"
	}
	if len(fields) == 1 {
		for _, separator := range []struct{ text, name string }{
			{";", "semicolons"}, {",", "commas"}, {"|", "bars"}, {" ", "spaces"},
		} {
			if strings.Contains(Clean(fields[0]), separator.text) {
				return "the line has no tab; are its columns separated by " + separator.name + "?"
			}
		}
	}
	return "a tab is missing; an empty field needs one too"
}
