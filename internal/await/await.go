// Package await lets a cancelled context end a wait for input.
package await

import (
	"context"

	"github.com/pkg/errors"
)

// Call returns the error of read or, as soon as ctx is cancelled, that of ctx. Go cannot interrupt
// every read, so read may then still be running: leave alone whatever it writes to.
func Call(ctx context.Context, read func() error) error {
	if err := ctx.Err(); err != nil {
		return errors.WithStack(err)
	}
	done := make(chan error, 1)
	go func() { done <- read() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return errors.WithStack(ctx.Err())
	}
}
