package search

import (
	"math/bits"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

// The inputs of a feed that give its shape: ids [sentences, positions] or frames [sentences, positions, width], and [sentences].
const FeedSource, FeedSourceLengths = "source", "source_lengths"

// sourceShape returns the sizes of a feed's source, or zeros if it has none.
func sourceShape(feed nn.Feed) (sentences, positions int) {
	if source := feed[FeedSource]; source != nil && source.Dims() >= 2 {
		return source.Shape()[0], source.Shape()[1]
	}
	return 0, 0
}

// rounded pads a seq2seq.SourceFeed with positions, and with copies of its last sentence. The feed may have
// further ints of the shape of the source or of its lengths. Any other feed is returned as it is.
func rounded(feed nn.Feed) nn.Feed {
	sentences, positions := sourceShape(feed)
	if sentences*positions == 0 || feed[FeedSourceLengths] == nil {
		return feed
	}
	height := RoundedBatch(sentences)
	padded := make(nn.Feed, len(feed))
	for name, t := range feed {
		switch {
		case t == nil || t.Dtype() != tensor.Int:
			return feed
		case slices.Equal(t.Shape(), []int{sentences, positions}):
			padded[name] = padInts(t, height, RoundedSize(positions))
		case slices.Equal(t.Shape(), []int{sentences}):
			padded[name] = padInts(t, height)
		default:
			return feed
		}
	}
	return padded
}

// RoundedBatch is the number of sentences to which rounding pads a batch.
func RoundedBatch(sentences int) int {
	if sentences <= 2 {
		return sentences
	}
	return RoundedSize(sentences)
}

// padInts fills a larger shape with zeros after each row of t, and with copies of its last row.
func padInts(t *tensor.Dense, shape ...int) *tensor.Dense {
	values, count := nn.Data[int](t), t.Shape()[0]
	padded := make([]int, op.Product(shape))
	for row := range shape[0] {
		copy(rowOf(padded, row, shape[0]), rowOf(values, min(row, count-1), count))
	}
	return nn.NewTensor(padded, shape...)
}

// RoundedSize is the first of 4, 8, 12, ..., 32, 40, 48, 56, 64, 80, ... that is at least n. From 16
// on there are four sizes for each doubling, so padding adds at most a quarter.
func RoundedSize(n int) int {
	unit := 1 << max(bits.Len(uint(n-1))-3, 2)
	return (n + unit - 1) / unit * unit
}

// smallSentenceCells is the most hypotheses times source positions of a sentence whose buffers are small.
const smallSentenceCells = 1024

// roundedCapacity returns the number of sentences to trace a step for, given a power of two that holds the batch.
// Each capacity costs a trace, so small sentences skip two of them: a batch of 2 uses the plan for 4, and
// one of 8 the plan for 16. A plan computes only the live sentences, so the spare room costs memory but no time.
func roundedCapacity(capacity, cells int) int {
	if isSkipped := capacity == 2 || capacity == 8; isSkipped && cells <= smallSentenceCells {
		return 2 * capacity
	}
	return capacity
}
