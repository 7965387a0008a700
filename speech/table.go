package speech

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// ReadTable reads pairs of a sound file and its text, in any format of [text.ReadPairs]. A relative path starts from the
// table's folder, and the result has it joined to that. A file that is missing, or does not start
// as sound, is a [*text.LineError]. [Train] reads the rest of each before its first update.
func ReadTable(ctx context.Context, path string, format text.Format) (*text.Corpus, error) {
	format.Verbatim = true // cleaning would change the names of some files
	table, err := text.ReadPairs(ctx, path, format)
	if err != nil {
		return nil, err
	}
	pairs := &text.Corpus{Skipped: table.Skipped, UnreadTitles: table.UnreadTitles, Verbatim: true}
	for e := range table.All() {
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
	if extension := strings.ToLower(filepath.Ext(path)); format.Kind == "" && slices.Contains([]string{"", ".txt", ".lst"}, extension) {
		format.Kind = "tsv" // and not prose
	}
	format.Verbatim = true
	rows, err := text.ReadFile(path, format)
	return xslices.Map(rows, func(e text.Example) string { return pathIn(path, e.Source) }), err
}

func pathIn(table, cell string) string {
	if cell = strings.TrimSpace(cell); cell == "" || filepath.IsAbs(cell) {
		return cell
	}
	return filepath.Join(filepath.Dir(table), strings.ReplaceAll(cell, `\`, "/")) // as a table from Windows has it
}
