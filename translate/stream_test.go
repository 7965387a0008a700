package translate_test

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

// idlePipe calls onWait when it is read, and has nothing to give until the test ends.
type idlePipe struct {
	onWait func()
	closed <-chan struct{}
}

func (p idlePipe) Read([]byte) (int, error) {
	p.onWait()
	<-p.closed
	return 0, io.EOF
}

func TestAStreamStopsWaitingWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rows := must(text.NewReader(idlePipe{cancel, t.Context().Done()}, "pipe", text.Format{}))(t)
	err := must(translate.Load(modelPath))(t).Stream(ctx, rows, translate.Options{}, func([]translate.Result) error { return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the stream gave %v", err)
	}
}
