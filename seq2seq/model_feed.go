package seq2seq

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
)

// The inputs of a Model, all of them ints.
const (
	feedSource        = "source"           // [batch, positions], padded with 0
	feedSourceLengths = "source_lengths"   // [batch]
	feedPrevious      = "previous"         // [batch, steps]: Start and the target, padded with 0
	feedPositions     = "target_positions" // [tokens]: step*batch + row, for each real token
	feedTargets       = "targets"          // [tokens]: what is to be predicted there
)

// Pair is one training example. Target has neither Start nor End, which the model adds. Source is
// encoded as it is; models learn better if it has an end token of its own.
type Pair struct{ Source, Target []int }

// SourceFeed is the input with which the predictor of a [Model] is started. It has the ints "source"
// [batch, positions], padded with 0, and "source_lengths" [batch], which any [Network] may read.
func SourceFeed(sources [][]int) nn.Feed {
	lengths, positions := make([]int, len(sources)), 1
	for row, source := range sources {
		lengths[row], positions = len(source), max(positions, len(source))
	}
	ids := make([]int, len(sources)*positions)
	for row, source := range sources {
		copy(ids[row*positions:], source)
	}
	return nn.Feed{feedSource: nn.NewTensor(ids, len(sources), positions), feedSourceLengths: nn.NewTensor(lengths, len(sources))}
}

// Feed is the input of [Model.Loss] for a batch. Its shapes follow from the pairs' lengths alone.
func (m Model) Feed(pairs []Pair) nn.Feed {
	batch, steps := len(pairs), 1
	sources := make([][]int, batch)
	for row, pair := range pairs {
		sources[row], steps = pair.Source, max(steps, len(pair.Target)+1)
	}
	previous := make([]int, batch*steps)
	for row, pair := range pairs {
		previous[row*steps] = m.Start
		copy(previous[row*steps+1:], pair.Target)
	}
	positions, targets := make([]int, 0, batch*steps), make([]int, 0, batch*steps)
	for step := range steps {
		for row, pair := range pairs {
			if step > len(pair.Target) {
				continue
			}
			target := m.End
			if step < len(pair.Target) {
				target = pair.Target[step]
			}
			positions, targets = append(positions, step*batch+row), append(targets, target)
		}
	}
	feed := SourceFeed(sources)
	feed[feedPrevious] = nn.NewTensor(previous, batch, steps)
	feed[feedPositions] = nn.NewTensor(positions, len(positions))
	feed[feedTargets] = nn.NewTensor(targets, len(targets))
	return feed
}

// Dataset is pairs in memory, in the form that train.Fit reads.
type Dataset struct {
	model Model
	pairs []Pair
}

// Dataset keeps the pairs without copying them.
func (m Model) Dataset(pairs []Pair) Dataset { return Dataset{m, pairs} }

// Len counts the pairs.
func (d Dataset) Len() int { return len(d.pairs) }

// Lengths are those of a pair, by which batches are formed.
func (d Dataset) Lengths(example int) (target, source int) {
	return len(d.pairs[example].Target), len(d.pairs[example].Source)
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
