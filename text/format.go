package text

import (
	"path/filepath"
	"strings"

	"github.com/pkg/errors"
)

// Format describes a file's rows.
type Format struct {
	// Header says that the first row that is not blank holds titles. JSON lines have none.
	Header bool
	// Columns lists the columns in the file's order, such as
	// "source,target,features"; "-" skips one. If it is empty, a header serves that is made of
	// those names, or has source and target among others. "prefix" is [Example.Prefix].
	// In JSON lines, it lists the keys to read.
	Columns string
	// DefaultColumns serves if neither Columns nor the header names any. If it is
	// empty, [ReadPairs] assumes "source,target". The other readers take a TSV's
	// whole line, tabs included, as the source, and in the other kinds of file
	// they expect a source and perhaps a target.
	DefaultColumns string
	// Kind is "tsv", "csv", "lexicon" or "jsonl". If it is empty, the file's name
	// decides, as the package's comment describes.
	Kind string
	// Verbatim leaves sources and targets as they are written, without [Clean], for a pretrained tokeniser.
	Verbatim bool
}

// text returns a source or a target as the format keeps it.
func (f Format) text(cell string) string {
	if f.Verbatim && !isBlank(cell) {
		return strings.TrimPrefix(cell, "\uFEFF") // joining files leaves their marks at the start of lines
	}
	return Clean(cell)
}

const (
	tsvKind     = "tsv"
	csvKind     = "csv"
	lexiconKind = "lexicon"
	jsonKind    = "jsonl"
)

// kindOf returns the kind of the file with a name.
func (f Format) kindOf(name string) (string, error) {
	switch kind := strings.ToLower(f.Kind); kind {
	case tsvKind, csvKind, lexiconKind, jsonKind:
		return kind, nil
	case "":
	default:
		return "", errors.Errorf("format must be one of tsv, csv, lexicon, jsonl, not %q; gzip needs no setting", f.Kind)
	}
	switch filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")) {
	case ".csv":
		return csvKind, nil
	case ".dict":
		return lexiconKind, nil
	case ".jsonl", ".ndjson":
		return jsonKind, nil
	}
	return tsvKind, nil
}
