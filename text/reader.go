package text

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/await"
	"github.com/pkg/errors"
)

// Example is one row of a corpus. Fields that the file lacks are empty.
type Example struct {
	Source, Target string
	// Features are tags such as "V;PST;3;SG". See [SplitFeatures].
	Features string
	// Line is the row's line in its file, from 1.
	Line int
	// Prefix is how a translation must start. It keeps one space at its end, if it had any, because
	// "the " ends a word and "the" may go on as "there". A [Corpus] does not hold it.
	Prefix string
}

// Reader reads a stream row by row, in constant memory. It keeps every row: a
// blank one gives an Example with no text. A comment is not a row.
type Reader struct {
	lines   lineReader
	format  Format
	kind    string
	columns columns // nil if none are named
	csv     csvCutter

	unreadTitles []string // of the columns that the header's names leave out

	line          int  // on which the last row starts
	started       bool // a row that is not blank has been read
	headerPending bool
	headerNames   bool // the header may name the columns
	uniform       bool // every row has a target, or none has
}

// NewReader returns a Reader of r. Its errors use the name, whose extension may
// give the kind of file. It fails only if the format is wrong, and reads nothing yet.
func NewReader(r io.Reader, name string, format Format) (*Reader, error) {
	kind, err := format.kindOf(name)
	if err != nil {
		return nil, err
	}
	reader := &Reader{
		lines:  lineReader{name: name, source: r},
		format: format, kind: kind, uniform: kind == csvKind,
		headerPending: format.Header, headerNames: format.Columns == "",
	}
	if list := cmp.Or(format.Columns, format.DefaultColumns); list != "" {
		if reader.columns, err = parseColumns(list); err != nil {
			return nil, err
		}
	}
	return reader, nil
}

// Read returns the next row as soon as it has arrived, or io.EOF. A
// *[LineError] stands for exactly one row, and Read may be called again.
func (r *Reader) Read() (Example, error) {
	row, err := r.readRow()
	for r.headerPending && err == nil {
		if err = r.readHeader(row); err == nil {
			row, err = r.readRow()
		}
	}
	if bad := (*LineError)(nil); r.headerPending && errors.As(err, &bad) {
		// Not a LineError, because no row corresponds to this line.
		r.headerPending, err = false, errors.New(bad.Error())
	}
	var e Example
	if err == nil && !isBlank(row) {
		e, err = r.example(row)
		err = r.rowError(err)
	}
	e.Line = r.line
	return e, err
}

// Ready reports whether Read can return a row without waiting for input. To
// answer a pipe promptly, add to a batch only while Ready is true.
func (r *Reader) Ready() bool {
	line, arrived := r.lines.peek()
	if !arrived || r.headerPending || r.kind == tsvKind {
		return arrived && !r.headerPending
	}
	mayGoOn := r.kind == csvKind && hasOddQuotes(string(line))
	return !mayGoOn && !r.isComment(string(line))
}

// readRow returns the text of the next row. That is one line, unless a quoted CSV cell has line breaks.
func (r *Reader) readRow() (string, error) {
	row, err := r.lines.read()
	for ; err == nil && r.isComment(row); row, err = r.lines.read() {
		if named := separatorLine.FindStringSubmatch(Clean(row)); named != nil {
			r.csv.separator, r.started = rune(named[1][0]), true
		}
	}
	if r.line = r.lines.number; err != nil {
		return "", err
	}
	if !r.started && !isBlank(row) {
		r.started = true
		if r.format.Kind == "" && strings.Contains(row, "\t") {
			r.kind = tsvKind
		}
		r.headerPending = r.headerPending && r.kind != jsonKind
	}
	if r.kind == csvKind && r.csv.endsInQuotedCell(row) {
		return r.readRestOfCell(row)
	}
	return row, nil
}

func (r *Reader) isComment(line string) bool {
	return r.kind == lexiconKind && commentLine.MatchString(line) ||
		r.kind == csvKind && !r.started && separatorLine.MatchString(Clean(line))
}

// readRestOfCell adds lines to a row, with spaces for their breaks, until its quotes are closed.
func (r *Reader) readRestOfCell(start string) (string, error) {
	row := []byte(start)
	for {
		line, err := r.lines.read()
		row = append(append(row, ' '), line...)
		switch {
		case errors.Is(err, io.EOF) || len(row) > MaxLineBytes:
			return "", r.rowError(errors.New("a quote opens a cell, and none closes it"))
		case err != nil || hasOddQuotes(line):
			return string(row), err
		}
	}
}

// readHeader takes a row for the header, unless it is blank.
func (r *Reader) readHeader(row string) error {
	titles, err := r.cells(row)
	if err != nil {
		return r.rowError(err)
	}
	r.headerPending = isBlank(strings.Join(titles, ""))
	if named, unread := headerColumns(titles); named != nil && r.headerNames {
		r.columns, r.unreadTitles = named, unread
	}
	return nil
}

func (r *Reader) example(row string) (Example, error) {
	switch {
	case r.kind == jsonKind:
		return r.jsonExample(row)
	case r.kind == tsvKind && r.columns == nil:
		return Example{Source: r.format.text(row)}, nil
	}
	cells, err := r.cells(row)
	if err != nil || isBlank(strings.Join(cells, "")) {
		return Example{}, err
	}
	names := r.columnsOfRow(len(cells) > 1)
	if r.kind == lexiconKind && len(names) == 1 {
		cells = cells[:1] // the word, without its phones
	}
	return names.example(cells, r.kind, r.format)
}

func (r *Reader) cells(row string) ([]string, error) {
	switch r.kind {
	case csvKind:
		return r.csv.cut(row, r.columns)
	case lexiconKind:
		return lexiconCells(row, max(len(r.columns), len(pairColumns))), nil
	}
	return strings.Split(row, "\t"), nil
}

// columnsOfRow returns the columns that are named or else, for a row with or without a target, the usual ones.
func (r *Reader) columnsOfRow(hasTarget bool) columns {
	if r.columns != nil {
		return r.columns
	}
	names := columns{sourceColumn}
	if hasTarget {
		names = pairColumns
	}
	if r.uniform {
		r.columns = names
	}
	return names
}

// rowError adds the last row's file and line to an error, if there is one.
func (r *Reader) rowError(err error) error {
	if err == nil {
		return nil
	}
	return &LineError{File: r.lines.name, Line: r.line, Reason: err.Error()}
}

// ReadFile returns every row of a file, blank ones included, as scoring needs.
// If the first row has a target, all must.
func ReadFile(path string, format Format) ([]Example, error) {
	var rows []Example
	err := withFile(context.Background(), path, format, func(r *Reader) error {
		r.uniform = true
		return r.each(func(e Example) error {
			rows = append(rows, e)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// each visits the remaining rows, up to the first error.
func (r *Reader) each(visit func(Example) error) error {
	for {
		e, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(e)
		}
		if err != nil {
			return err
		}
	}
}

// withFile returns as soon as the context is cancelled, even from a wait on a pipe. Closing the file then stops use.
func withFile(ctx context.Context, path string, format Format, use func(*Reader) error) error {
	err := await.Call(ctx, func() error {
		file, err := os.Open(path)
		if err != nil {
			return errors.WithStack(err)
		}
		closeFile := func() { _ = file.Close() }
		defer closeFile()
		defer context.AfterFunc(ctx, closeFile)()
		r, err := NewReader(file, path, format)
		if err != nil {
			return err
		}
		return use(r)
	})
	return cmp.Or(errors.WithStack(ctx.Err()), err)
}
