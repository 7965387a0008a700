package search

import (
	"cmp"
	"context"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
)

const (
	// cachedBytes is the size of the weights that stay in the processor's caches, so that every core can read them all.
	cachedBytes = 8 << 20
	// bandHypotheses is the fewest rows in a band. With fewer, a core waits for the weights more than it computes.
	bandHypotheses = 12
)

// Search starts and runs a search. If the model is small, each thread takes a band of the sentences.
func (p *Predictor) Search(ctx context.Context, feed nn.Feed, sentences []Sentence, options Options) (results [][]Hypothesis, err error) {
	defer op.Catch(&err)
	for name, t := range feed {
		a, err := op.FromValue(t)
		if err != nil {
			return nil, errors.WithMessagef(err, "feed %q", name)
		}
		if a.Rank() == 0 || a.Shape[0] != len(sentences) {
			return nil, errors.Errorf("feed %q is %v, and needs one row for each of the %d sentences", name, a.Type, len(sentences))
		}
	}
	if err := cmp.Or(options.resolve(), checkLimits(sentences)); err != nil {
		return nil, err
	}

	grain := (bandHypotheses + options.Width - 1) / options.Width
	if len(sentences) < 2*grain || !p.staysInCaches() {
		return p.searchTogether(ctx, feed, sentences, options)
	}
	// Each thread searches its own sentences from start to end, and waits for no other.
	results, failures := make([][]Hypothesis, len(sentences)), make([]error, len(sentences))
	kernel.Bands(options.Threads, len(sentences), grain, func(from, to int) {
		band, alone := feedRange(feed, from, to), options
		alone.Threads = 1
		found, err := p.searchTogether(ctx, band, sentences[from:to], alone)
		copy(results[from:], found)
		failures[from] = err
	})
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	return results, nil
}

func (p *Predictor) searchTogether(ctx context.Context, feed nn.Feed, sentences []Sentence, options Options) ([][]Hypothesis, error) {
	decoding, err := p.Start(ctx, feed, options.Threads, options.RoundShapes)
	if err != nil {
		return nil, err
	}
	FillGaps(decoding)
	return Run(ctx, decoding, sentences, options)
}

func (p *Predictor) staysInCaches() bool {
	count := p.weights()
	return 4*count <= cachedBytes || count <= cachedBytes && p.store.Quantized()
}

// weights counts the elements of the store's parameters.
func (p *Predictor) weights() (count int) {
	if p.store == nil {
		return 0
	}
	for _, path := range p.store.Paths() {
		shape, _ := p.store.Shape(path)
		count += op.Product(shape)
	}
	return count
}
