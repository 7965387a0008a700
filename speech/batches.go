package speech

import (
	"context"
	"io"
	"iter"

	"github.com/pkg/errors"
)

// batch is some windows, and the error that ended the reading after them, if one did.
type batch struct {
	windows []window
	err     error
}

// batches yields all the windows. The first batches are small, so that the first words come soon. The next is read while
// one is in use, because decoding an MP3 file takes one core nearly as long as a small model takes.
func (c *cutter) batches(ctx context.Context, largest int) iter.Seq[batch] {
	return func(yield func(batch) bool) {
		reading, stop := context.WithCancel(ctx)
		ready := make(chan batch)
		go func() {
			defer close(ready)
			var b batch
			for size := 1; b.err == nil; size = min(2*size, largest) {
				b = c.nextBatch(reading, size)
				ready <- b
			}
		}()
		defer func() {
			stop()
			for range ready { // until the goroutine has ended
			}
		}()
		for b := range ready {
			if b.err == io.EOF { //nolint:errorlint // a failure that wraps io.EOF is not the end
				b.err = nil
			}
			if !yield(b) {
				return
			}
		}
	}
}

func (c *cutter) nextBatch(ctx context.Context, size int) (b batch) {
	defer func() { // no caller is above this goroutine
		if cause := recover(); cause != nil {
			b.err = errors.Errorf("reading the sound panicked: %v", cause)
		}
	}()
	for len(b.windows) < size && b.err == nil {
		var w window
		if w, b.err = c.next(ctx); b.err == nil {
			b.windows = append(b.windows, w)
		}
	}
	return b
}
