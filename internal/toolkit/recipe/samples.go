package recipe

import (
	"context"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/train"
)

const (
	sampleCount = 4
	// sampleEvery is the epochs between samples, after so many first ones that all have them. Small corpora have hundreds of quick epochs.
	sampleEvery = 10
)

// Sampler translates a few examples with a model in training, for translate.TrainOptions.OnSamples.
type Sampler func(ctx context.Context, model *modelfile.Model, updates int, examples []text.Example) error

// withSamples returns a function that calls onEpoch, if that is set, and then the caller's OnSamples if it is due.
func (r *run) withSamples(ctx context.Context, onEpoch func(train.Result) error) func(train.Result) error {
	if r.options.OnSamples == nil || r.clips != nil {
		return onEpoch
	}
	ctx = context.WithoutCancel(ctx) // a finished epoch is reported whole, since a resumed run does not return to it
	return func(result train.Result) error {
		if onEpoch != nil {
			if err := onEpoch(result); err != nil {
				return err
			}
		}
		epoch := result.Epochs[len(result.Epochs)-1]
		isLast := result.Stopped || epoch.Number == r.epochs
		if isDue := epoch.Number <= sampleEvery || epoch.Number%sampleEvery == 0 || isLast; !isDue {
			return nil
		}
		return r.options.OnSamples(ctx, r.model, epoch.Updates, r.samples())
	}
}

// samples returns pairs that are evenly spaced in the dev set, which is in order of length, or else in the training set.
func (r *run) samples() []text.Example {
	data := r.data
	if r.dev != nil {
		data = r.dev.data
	}
	examples := make([]text.Example, min(sampleCount, len(data.rows)))
	for i := range examples {
		middle := (2*i + 1) * len(data.rows) / (2 * len(examples))
		examples[i] = data.corpus.At(int(data.rows[middle].index))
	}
	return examples
}
