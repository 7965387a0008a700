package speech

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// ReadTable reads pairs of a sound file and its text, in any format of [text.ReadPairs]. A relative path starts from the
// table's folder, and the result has it joined to that. A file that is missing, or does not start
// as sound, is a [*text.LineError]. [Train] reads the rest of each before its first update.
func ReadTable(ctx context.Context, path string, format text.Format) (*text.Corpus, error) {
	format, hasTitles := forPaths(path, format)
	table, err := text.ReadPairs(ctx, path, format)
	if err != nil {
		return nil, err
	}
	pairs := &text.Corpus{Skipped: table.Skipped, UnreadTitles: table.UnreadTitles, Verbatim: true}
	for e := range table.All() {
		if hasTitles && e == table.At(0) {
			continue
		}
		e.Source = pathIn(path, e.Source)
		if _, err := startOf(e.Source); err != nil {
			return nil, errors.WithStack(&text.LineError{File: path, Line: e.Line, Reason: err.Error()})
		}
		if err := ctx.Err(); err != nil {
			return nil, errors.WithStack(err)
		}
		if err := pairs.Add(e); err != nil {
			return nil, errors.Wrap(err, path)
		}
	}
	return pairs, nil
}

// ReadPaths returns that of the sound file in each row of a table, which need have no text. A blank row gives "".
func ReadPaths(path string, format text.Format) ([]string, error) {
	format.DefaultColumns = "source,target"
	format, hasTitles := forPaths(path, format)
	rows, err := text.ReadFile(path, format)
	if hasTitles && len(rows) > 0 {
		rows = rows[1:]
	}
	return xslices.Map(rows, func(e text.Example) string { return pathIn(path, e.Source) }), err
}

var fileTitle = regexp.MustCompile(`(?i)^\s*((audio|sound|clip|wav|file|path|name)s?[ _-]?)+\s*$`)

// forPaths returns the format in which to read a table, and whether its first row then has titles such as "file_name" and
// "text". Package text would take those for a pair, or the second for the source.
func forPaths(table string, format text.Format) (_ text.Format, hasTitles bool) {
	format.Verbatim = true // cleaning would change the names of some files
	plain := format
	plain.Header, plain.NoHeader, plain.DefaultColumns = false, true, "source,target"
	if rows, _ := text.ReadFile(table, plain); !format.NoHeader && len(rows) > 0 && fileTitle.MatchString(rows[0].Source) {
		if info, err := os.Stat(pathIn(table, rows[0].Source)); err != nil || info.IsDir() {
			return plain, true
		}
	}
	return format, false
}

func pathIn(table, cell string) string {
	if cell = strings.TrimSpace(cell); cell == "" || filepath.IsAbs(cell) {
		return cell
	}
	return filepath.Join(filepath.Dir(table), strings.ReplaceAll(cell, `\`, "/")) // as a table from Windows has it
}
