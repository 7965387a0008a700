package modelfile

import (
	"bytes"
	"context"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
)

// Quantized returns a copy of the model with int8 matrices.
func (m *Model) Quantized() (*Model, error) {
	const bytesPerWeight, roomForTokens = 4, 4 << 20
	var file bytes.Buffer
	file.Grow(bytesPerWeight*CountParameters(m.Store) + roomForTokens) // growing would hold a large model several times
	if err := m.Store.Write(&file); err != nil {
		return nil, err
	}
	store, err := nn.ReadStore(bytes.NewReader(file.Bytes()))
	if err != nil {
		return nil, err
	}
	small := *m.Whole()
	small.Store = store
	return &small, m.Network.quantize(store)
}

// quantize first runs one step, which shows the store how each matrix is used, and so decides its int8 layout.
func (n Network) quantize(store *nn.Store) error {
	ctx, source := context.Background(), [][]int{{n.Task.End, n.Task.End}}
	feed := seq2seq.SourceFeed(source, source...)
	if n.Task.FrameWidth > 0 {
		feed = seq2seq.FrameFeed([]seq2seq.Frames{n.leastPair().Frames})
	}
	for _, predictor := range n.Predictors(store) {
		decoding, err := predictor.Start(ctx, feed, seq2seq.StartOptions{Threads: 1})
		if err == nil {
			_, err = decoding.Step(ctx, []int{n.Task.Start})
		}
		if err != nil {
			return err
		}
	}
	return store.Quantize()
}
