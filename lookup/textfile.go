package lookup

import (
	"bufio"
	"cmp"
	"os"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pkg/errors"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Column selects a part of a line: a field, counted from 1, or one of the constants.
type Column int

const (
	// LineNumber is the number of the line, counted from 0. It needs an integer type.
	LineNumber Column = -1
	// WholeLine is the line without its ending.
	WholeLine Column = -2
)

// TextFile describes a file with one entry a line, in UTF-8 or, with its
// byte-order mark, UTF-16. LF or CRLF ends a line. Strings are neither trimmed
// nor normalised, because a space may be a key. An empty line is an error, and
// so is one of 1 MiB or more.
type TextFile struct {
	Path string
	// Key defaults to WholeLine and Value to LineNumber; the other way round
	// in [ReadIndexToString].
	Key, Value Column
	// Delimiter separates fields. It is one byte, by default a tab.
	Delimiter string
	// Lines, if positive, is how many lines to read; a shorter file is an error.
	Lines int
}

const maxLineBytes = 1 << 20

// ReadStatic makes a table from a file. A key may be repeated only with an equal value.
func ReadStatic[K Key, V Value](file TextFile, fallback V) (*Static[K, V], error) {
	keys, values, err := readEntries[K, V](file)
	if err != nil {
		return nil, err
	}
	t := new(Static[K, V])
	if err := t.fill(keys, values, fallback, "lines", 1); err != nil {
		return nil, errors.Wrap(err, file.Path)
	}
	return t, nil
}

// ReadIndex makes an index from a file.
func ReadIndex[K Key](file TextFile, options IndexOptions) (*Index[K], error) {
	keys, ids, err := readEntries[K, int](file)
	if err != nil {
		return nil, err
	}
	t, err := newIndex(keys, ids, options, "lines", 1)
	return t, errors.Wrap(err, file.Path)
}

// ReadIndexToString makes the inverse of [ReadIndex]'s table.
func ReadIndexToString(file TextFile, fallback string) (*Static[int, string], error) {
	file.Key, file.Value = cmp.Or(file.Key, LineNumber), cmp.Or(file.Value, WholeLine)
	return ReadStatic[int](file, fallback)
}

// ReadVocabulary makes a vocabulary of the file's keys, in order. It ignores file.Value.
func ReadVocabulary(file TextFile, options VocabularyOptions) (*Vocabulary, error) {
	file.Value = LineNumber
	tokens, _, err := readEntries[string, int](file)
	if err != nil {
		return nil, err
	}
	v := new(Vocabulary)
	if err := v.fill(tokens, options, "lines", 1); err != nil {
		return nil, errors.Wrap(err, file.Path)
	}
	return v, nil
}

func readEntries[K Key, V Value](file TextFile) (keys []K, values []V, err error) {
	file.Key, file.Value = cmp.Or(file.Key, WholeLine), cmp.Or(file.Value, LineNumber)
	file.Delimiter = cmp.Or(file.Delimiter, "\t")
	if err := file.check(); err != nil {
		return nil, nil, errors.Wrap(err, file.Path)
	}
	opened, err := os.Open(file.Path)
	if err != nil {
		return nil, nil, errors.WithStack(err)
	}
	defer func() { _ = opened.Close() }()

	lines := bufio.NewScanner(transform.NewReader(opened, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	for (file.Lines == 0 || len(keys) < file.Lines) && lines.Scan() {
		line, number := lines.Text(), len(keys)
		key, keyErr := parse[K](line, number, file.Key, file.Delimiter)
		value, valueErr := parse[V](line, number, file.Value, file.Delimiter)
		if err := cmp.Or(checkLine(line), keyErr, valueErr); err != nil {
			return nil, nil, errors.Wrapf(err, "%s: line %d", file.Path, number+1)
		}
		keys, values = append(keys, key), append(values, value)
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, nil, errors.Errorf("%s: line %d: over the limit of %d bytes", file.Path, len(keys)+1, maxLineBytes)
	case err != nil:
		return nil, nil, errors.WithStack(err)
	case len(keys) < file.Lines:
		return nil, nil, errors.Errorf("%s has %d lines, not the %d asked for", file.Path, len(keys), file.Lines)
	}
	return keys, values, nil
}

func (f TextFile) check() error {
	switch {
	case len(f.Delimiter) != 1:
		return errors.Errorf("the delimiter %q is not one byte", f.Delimiter)
	case f.Lines < 0:
		return errors.Errorf("cannot read %d lines", f.Lines)
	case min(f.Key, f.Value) < WholeLine:
		return errors.Errorf("there is no column %d", min(f.Key, f.Value))
	}
	return nil
}

func checkLine(line string) error {
	switch {
	case line == "":
		return errors.New("the line is empty")
	case !utf8.ValidString(line) || len(line) > 1 && strings.Contains(line, "\x00"):
		return errors.New("not UTF-8 text; save the file as UTF-8")
	case strings.Contains(strings.Trim(line, "\r"), "\r"):
		return errors.New("a CR inside the line; save the file with LF or CRLF line endings")
	}
	return nil
}

// parse returns one column of a line as a T.
func parse[T Value](line string, number int, column Column, delimiter string) (result T, err error) {
	target, field := reflect.ValueOf(&result).Elem(), line
	if column == LineNumber {
		if !target.CanInt() {
			return result, errors.Errorf("a line number needs an integer type, not %T", result)
		}
		field = strconv.Itoa(number)
	} else if column != WholeLine {
		fields := strings.Split(line, delimiter)
		if int(column) > len(fields) {
			return result, errors.Errorf("no field %d: splitting at %q gives %d", column, delimiter, len(fields))
		}
		field = fields[column-1]
	}

	switch trimmed := strings.TrimSpace(field); {
	case target.CanInt():
		var n int64
		n, err = strconv.ParseInt(trimmed, 10, target.Type().Bits())
		target.SetInt(n)
	case target.CanFloat():
		var x float64
		x, err = strconv.ParseFloat(trimmed, target.Type().Bits())
		target.SetFloat(x)
	case target.Kind() == reflect.Bool:
		var b bool
		b, err = strconv.ParseBool(trimmed)
		target.SetBool(b)
	default:
		target.SetString(field)
	}
	if err != nil {
		return result, errors.Errorf("%.80q is not a valid %T", field, result)
	}
	return result, nil
}
