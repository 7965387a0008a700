package text

import (
	"cmp"
	"io"
	"os"

	"github.com/pkg/errors"
)

// Example is one row of a corpus. Fields that the file lacks are empty.
type Example struct {
	Source, Target string
	// Features are tags such as "V;PST;3;SG". See [SplitFeatures].
	Features string
	// Line is the row's line in its file, from 1.
	Line int
}

// Format describes a file's rows.
type Format struct {
	// Header says that the first line that is not blank holds titles.
	Header bool
	// Columns lists the tab-separated columns in the file's order, such as
	// "source,target,features"; "-" skips one. If it is empty, a header made of
	// those names serves.
	Columns string
	// DefaultColumns serves if neither Columns nor the header names any. If it is
	// empty, [ReadTSV] assumes "source,target" and the other readers take the
	// whole line, tabs included, as the source.
	DefaultColumns string
}

// Reader reads a stream row by row, in constant memory. It keeps every line: a
// blank one gives an Example with no text.
type Reader struct {
	lines         lineReader
	columns       columns // nil: the whole line is the source
	headerPending bool
	headerNames   bool // the header may name the columns
}

// NewReader returns a Reader of r, whose errors call it name. It fails only if
// the format is wrong, and reads nothing yet.
func NewReader(r io.Reader, name string, format Format) (*Reader, error) {
	reader := &Reader{
		lines:         lineReader{name: name, source: r},
		headerPending: format.Header,
		headerNames:   format.Columns == "",
	}
	if list := cmp.Or(format.Columns, format.DefaultColumns); list != "" {
		var err error
		if reader.columns, err = parseColumns(list); err != nil {
			return nil, err
		}
	}
	return reader, nil
}

// Read returns the next row as soon as its line has arrived, or io.EOF. A
// *[LineError] stands for exactly one line, and Read may be called again.
func (r *Reader) Read() (Example, error) {
	row, err := r.readRow()
	var e Example
	switch {
	case err != nil || isBlank(row):
	case r.columns == nil:
		e.Source = Clean(row)
	default:
		var reason string
		if e, reason = r.columns.split(row); reason != "" {
			err = r.lines.errorf("%s", reason)
		}
	}
	e.Line = r.lines.number
	return e, err
}

// Ready reports whether Read can return a row without waiting for input. To
// answer a pipe promptly, add to a batch only while Ready is true.
func (r *Reader) Ready() bool { return !r.headerPending && r.lines.ready() }

// readRow returns the next line after the header.
func (r *Reader) readRow() (string, error) {
	if err := r.readHeader(); err != nil {
		return "", err
	}
	return r.lines.read()
}

// readHeader reads up to the end of the header, if that is still to come.
func (r *Reader) readHeader() error {
	for r.headerPending {
		header, err := r.lines.read()
		if bad := (*LineError)(nil); errors.As(err, &bad) {
			// Not a LineError, because no row corresponds to this line.
			r.headerPending = false
			return errors.New(bad.Error())
		}
		if errors.Is(err, io.EOF) {
			r.headerPending = false
			return nil
		}
		if err != nil {
			return err
		}
		r.headerPending = isBlank(header)
		if named := headerColumns(header); named != nil && r.headerNames {
			r.columns = named
		}
	}
	return nil
}

// ReadFile returns every row of a file, blank ones included, as scoring needs.
func ReadFile(path string, format Format) ([]Example, error) {
	var rows []Example
	err := withFile(path, format, func(r *Reader) error {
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

func withFile(path string, format Format, use func(*Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return errors.WithStack(err)
	}
	defer func() { _ = file.Close() }()
	r, err := NewReader(file, path, format)
	if err != nil {
		return err
	}
	return use(r)
}
