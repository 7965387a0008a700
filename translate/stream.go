package translate

import (
	"context"
	"io"

	"github.com/gorgoseq/gorgoseq/internal/await"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// A stream is read ahead by at most this many lines and bytes, which are then sorted into batches.
const (
	windowLines = 4096
	windowBytes = 1 << 20
)

// Stream translates rows as they arrive, in constant memory, and passes one result for each to
// emit, in order and several at a time. It never waits for input while it holds a row that it has
// not answered. A bad line gives a result whose Err is a *[text.LineError], and the stream goes
// on; an error from emit ends it. So does a cancelled context, even while no input arrives: a
// read may then still be waiting, so do not use rows again.
func (m *Model) Stream(ctx context.Context, rows *text.Reader, options Options, emit func([]Result) error) error {
	return Ensemble{m}.Stream(ctx, rows, options, emit)
}

// Stream is [Model.Stream] with all the models.
func (e Ensemble) Stream(ctx context.Context, rows *text.Reader, options Options, emit func([]Result) error) error {
	options, err := e.prepare(options)
	if err != nil {
		return err
	}
	if rows == nil || emit == nil {
		return errors.New("a stream needs a reader and a function to emit results")
	}
	for {
		var results []Result
		var readErr error
		if err := await.Call(ctx, func() error {
			results, readErr = readWindow(rows, max(1, windowLines/options.NBest))
			return nil
		}); err != nil {
			return err
		}
		if len(results) > 0 {
			if err := e.answer(ctx, results, options); err != nil {
				return err
			}
			if err := emit(results); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}

// readWindow waits for one row, and adds those that have already arrived.
func readWindow(rows *text.Reader, lines int) (results []Result, err error) {
	for size := 0; len(results) == 0 || len(results) < lines && size < windowBytes && rows.Ready(); {
		row, err := rows.Read()
		if bad := (*text.LineError)(nil); err != nil && !errors.As(err, &bad) {
			return results, err
		}
		results = append(results, Result{Input: Input{Text: row.Source, Features: row.Features, Prefix: row.Prefix}, Line: row.Line, Err: err})
		size += len(row.Source) + len(row.Features) + len(row.Prefix)
	}
	return results, nil
}
