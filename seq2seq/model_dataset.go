package seq2seq

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
)

// Dataset is pairs in memory, in the form that train.Fit reads.
type Dataset struct {
	Padding
	model Model
	pairs []Pair
}

// Dataset keeps the pairs without copying them.
func (m Model) Dataset(pairs []Pair) Dataset { return Dataset{model: m, pairs: pairs} }

// Len counts the pairs.
func (d Dataset) Len() int { return len(d.pairs) }

// Lengths are those of a pair, by which batches are formed.
func (d Dataset) Lengths(example int) (target, source int) {
	return len(d.pairs[example].Target), max(len(d.pairs[example].Source), d.pairs[example].Frames.Len())
}

// Feed is [Model.Feed] for some of the pairs. It is the same in every epoch.
func (d Dataset) Feed(examples []int, _ int) (nn.Feed, error) {
	pairs := make([]Pair, len(examples))
	for row, example := range examples {
		if example < 0 || example >= len(d.pairs) {
			return nil, errors.Errorf("there is no pair %d among %d", example, len(d.pairs))
		}
		pairs[row] = d.pairs[example]
	}
	return d.model.Feed(pairs), nil
}
