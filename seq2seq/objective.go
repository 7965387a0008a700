package seq2seq

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/search"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

// The inputs of a network, all but the last of them ints unless the source is frames.
const (
	feedSource        = search.FeedSource        // [batch, positions], padded with 0
	feedSourceLengths = search.FeedSourceLengths // [batch]
	feedSourceCopies  = "source_copies"          // for a Copier, [batch, positions]
	feedSourceTokens  = "source_tokens"          // for a packingTeacher, [tokens]: row*positions + position, for each real token
	feedPrevious      = "previous"               // [batch, steps]: Start and the target, padded with 0
	feedTargets       = "targets"                // what is to be predicted: [tokens] for a Teacher, or else [steps, batch]
	feedPositions     = "target_positions"       // for a Teacher, [tokens]: step*batch + row, for each real token
	feedTargetLengths = "target_lengths"         // unless the network is a plain Teacher, [batch], with End
	feedCounted       = "targets_counted"        // for a Teacher's padded feed, bools [tokens]: true for the real ones
)

// Pair is one training example. Target has neither Start nor End, which the model adds. Source is
// encoded as it is; models learn better if it has an end token of its own.
type Pair struct {
	Source, Target []int
	// Copies is only for a [Copier]. It has the target id that copying each of the source's tokens writes. For a token
	// that the target's vocabulary lacks, that is the vocabulary's size plus the token's first position, and Target
	// may have that id too. For a token that is not to be copied, it is 0.
	Copies []int
	// Frames, if it has a Width, is the source.
	Frames Frames
}

// SourceFeed is the input with which the predictor of a [Model] is started. It has the ints "source"
// [batch, positions], padded with 0, and "source_lengths" [batch], which any [Network] may read.
// A [Copier] also needs the copies of each source, as in a [Pair], and reads them as "source_copies" [batch, positions].
func SourceFeed(sources [][]int, copies ...[]int) nn.Feed {
	lengths, positions := make([]int, len(sources)), 1
	for row, source := range sources {
		lengths[row], positions = len(source), max(positions, len(source))
	}
	feed := nn.Feed{feedSource: padded(sources, positions), feedSourceLengths: nn.NewTensor(lengths, len(sources))}
	if slices.ContainsFunc(copies, func(ids []int) bool { return ids != nil }) {
		feed[feedSourceCopies] = padded(copies, positions)
	}
	return feed
}

// padded returns rows as a matrix, filled up with 0.
func padded(rows [][]int, columns int) *tensor.Dense {
	ids := make([]int, len(rows)*columns)
	for i, row := range rows {
		copy(ids[i*columns:(i+1)*columns], row)
	}
	return nn.NewTensor(ids, len(rows), columns)
}

// Objective is what any [Network] is trained to minimise: the cross-entropy of each target token,
// given the source and the right tokens before it (teacher forcing).
type Objective struct {
	Network Network
	// Start and End are the target ids that begin and end an output.
	Start, End int
	// LabelSmoothing is the share of each target that training spreads over the whole vocabulary.
	LabelSmoothing float64
}

// Feed is the input of [Objective.Loss] for a batch: a [SourceFeed], and the targets. Its shapes
// follow from the pairs' lengths alone.
func (o Objective) Feed(pairs []Pair) nn.Feed {
	batch, steps := len(pairs), 1
	sources, copies, lengths := make([][]int, batch), make([][]int, batch), make([]int, batch)
	for row, pair := range pairs {
		sources[row], copies[row], lengths[row] = pair.Source, pair.Copies, len(pair.Target)+1
		steps = max(steps, lengths[row])
	}
	previous := make([]int, batch*steps)
	for row, pair := range pairs {
		previous[row*steps] = o.Start
		copy(previous[row*steps+1:], pair.Target)
	}
	_, skipsPadding := withoutCopying(o.Network).(Teacher)
	positions, targets := make([]int, 0, batch*steps), make([]int, 0, batch*steps)
	for step := range steps {
		for row, pair := range pairs {
			if skipsPadding && step >= lengths[row] {
				continue
			}
			target := o.End
			if step < len(pair.Target) {
				target = pair.Target[step]
			}
			positions, targets = append(positions, step*batch+row), append(targets, target)
		}
	}
	feed, hasFrames := SourceFeed(sources, copies...), batch > 0 && pairs[0].Frames.Width > 0
	if hasFrames {
		feed = FrameFeed(xslices.Map(pairs, func(p Pair) Frames { return p.Frames }))
		feed[feedTargetLengths] = nn.NewTensor(lengths, batch)
	}
	feed[feedPrevious] = nn.NewTensor(previous, batch, steps)
	if skipsPadding {
		feed[feedTargets], feed[feedPositions] = nn.NewTensor(targets, len(targets)), nn.NewTensor(positions, len(positions))
	} else {
		feed[feedTargets], feed[feedTargetLengths] = nn.NewTensor(targets, steps, batch), nn.NewTensor(lengths, batch)
	}
	if _, packs := withoutCopying(o.Network).(packingTeacher); packs && !hasFrames {
		feed[feedSourceTokens], feed[feedTargetLengths] = realTokens(sources, feed[feedSource].Shape()[1]), nn.NewTensor(lengths, batch)
	}
	return feed
}

func realTokens(rows [][]int, columns int) *tensor.Dense {
	tokens := make([]int, 0, len(rows)*columns)
	for i, row := range rows {
		for position := range row {
			tokens = append(tokens, i*columns+position)
		}
	}
	return nn.NewTensor(tokens, len(tokens))
}
