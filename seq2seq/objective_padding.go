package seq2seq

import (
	"maps"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

// Padding pads the feeds of an [Objective]. Embed it in a dataset of such feeds to make
// that a train.Padder, which a device can train on without compiling every shape of batch.
type Padding struct{}

// Measure returns the lengths of a feed's longest target, with End, and of its longest source.
func (Padding) Measure(feed nn.Feed) (steps, positions int) {
	return feed[feedPrevious].Shape()[1], feed[feedSource].Shape()[1]
}

// Pad returns a feed with the same loss, whose shapes follow from the three sizes alone. None may be less than the
// feed's own. The further rows are copies of the first. A [Teacher] is then asked for every token, padding too.
func (Padding) Pad(feed nn.Feed, rows, steps, positions int) nn.Feed {
	out := maps.Clone(feed)
	for name, columns := range map[string]int{feedSource: positions, feedSourceCopies: positions, feedPrevious: steps} {
		if ids := feed[name]; ids != nil && ids.Dims() == 3 {
			out[name] = paddedFrames(ids, rows, columns)
		} else if ids != nil {
			out[name] = padded(withRows(slices.Collect(slices.Chunk(nn.Data[int](ids), ids.Shape()[1])), rows), columns)
		}
	}
	for _, name := range []string{feedSourceLengths, feedTargetLengths} {
		if lengths := feed[name]; lengths != nil {
			out[name] = nn.NewTensor(withRows(nn.Data[int](lengths), rows), rows)
		}
	}
	targets, counted := paddedTargets(feed, rows, steps)
	if feed[feedPositions] == nil {
		out[feedTargets] = nn.NewTensor(targets, steps, rows)
		clear(nn.Data[int](out[feedTargetLengths])[feed[feedSource].Shape()[0]:])
		return out
	}
	out[feedTargets], out[feedCounted], out[feedPositions] = nn.NewTensor(targets, len(targets)), nn.NewTensor(counted, len(counted)), everyToken(len(targets))
	if feed[feedSourceTokens] != nil {
		out[feedSourceTokens] = everyToken(rows * positions)
	}
	return out
}

func paddedFrames(frames *tensor.Dense, rows, time int) *tensor.Dense {
	width := frames.Shape()[2]
	values := make([]float32, rows*time*width)
	for row, own := range withRows(slices.Collect(slices.Chunk(nn.Data[float32](frames), frames.Shape()[1]*width)), rows) {
		copy(values[row*time*width:], own)
	}
	return nn.NewTensor(values, rows, time, width)
}

func withRows[T any](own []T, rows int) []T {
	return slices.Concat(own, slices.Repeat(own[:1], rows-len(own)))
}

// paddedTargets returns the feed's targets as [steps, rows], filled up with End, and which of them it had.
func paddedTargets(feed nn.Feed, rows, steps int) (targets []int, had []bool) {
	own, batch := nn.Data[int](feed[feedTargets]), feed[feedSource].Shape()[0]
	positions := feed[feedPositions]
	if positions == nil {
		positions = everyToken(len(own))
	}
	targets, had = slices.Repeat(own[len(own)-1:], steps*rows), make([]bool, steps*rows)
	for i, position := range nn.Data[int](positions) {
		at := position/batch*rows + position%batch
		targets[at], had[at] = own[i], true
	}
	return targets, had
}

func everyToken(n int) *tensor.Dense { return nn.NewTensor(xslices.Range(0, n), n) }
