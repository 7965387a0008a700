package seq2seq

import (
	"math/bits"
	"slices"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

// PaddingIgnorer is a [Network] that can promise that padding never reaches its results. Then
// [StartOptions.RoundShapes] may add some. Without the promise, a search adds none. The attention
// mechanism and the output layer of a [Model] can make the promise too; those of this module need not.
type PaddingIgnorer interface {
	// IgnoresPadding reports whether what a sentence gets is the same however many positions follow
	// its length in a [SourceFeed], and whatever sentences are beside it.
	IgnoresPadding() bool
}

func ignoresPadding(part any) bool {
	// A type that embeds one of these may compute anything, so it does not inherit their promise.
	switch part := part.(type) {
	case nil, DenseOutput, attention.LuongMonotonic, attention.BahdanauMonotonic:
		return true
	case attention.Luong:
		return part.PaddingScore == nil
	case attention.Bahdanau:
		return part.PaddingScore == nil
	case PaddingIgnorer:
		return part.IgnoresPadding()
	}
	return false
}

// IgnoresPadding holds for any cells, because the encoder runs each row only to its length.
func (n network) IgnoresPadding() bool {
	return ignoresPadding(n.Attention.Mechanism) && ignoresPadding(n.Output)
}

// sourceShape returns the sizes of a feed's source, or zeros if it has none.
func sourceShape(feed nn.Feed) (sentences, positions int) {
	if source := feed[feedSource]; source != nil && source.Dims() == 2 {
		return source.Shape()[0], source.Shape()[1]
	}
	return 0, 0
}

// rounded pads a [SourceFeed] with positions, and with copies of its last sentence. It returns any other feed as it is.
func rounded(feed nn.Feed) nn.Feed {
	sentences, positions := sourceShape(feed)
	isInts := func(t *tensor.Dense, shape ...int) bool {
		return t != nil && t.Dtype() == tensor.Int && slices.Equal(t.Shape(), shape)
	}
	isSourceFeed := len(feed) == 2 && isInts(feed[feedSource], sentences, positions) && isInts(feed[feedSourceLengths], sentences)
	if !isSourceFeed || sentences*positions == 0 {
		return feed
	}
	height, width := sentences, roundedSize(positions)
	if sentences > 2 {
		height = roundedSize(sentences)
	}
	ids, lengths := nn.Data[int](feed[feedSource]), nn.Data[int](feed[feedSourceLengths])
	paddedIDs, paddedLengths := make([]int, height*width), make([]int, height)
	for row := range height {
		original := min(row, sentences-1)
		copy(paddedIDs[row*width:], rowOf(ids, original, sentences))
		paddedLengths[row] = lengths[original]
	}
	return nn.Feed{feedSource: nn.NewTensor(paddedIDs, height, width), feedSourceLengths: nn.NewTensor(paddedLengths, height)}
}

// roundedSize is the first of 4, 8, 12, ..., 32, 40, 48, 56, 64, 80, ... that is at least n. From 16
// on there are four sizes for each doubling, so padding adds at most a quarter.
func roundedSize(n int) int {
	unit := 1 << max(bits.Len(uint(n-1))-3, 2)
	return (n + unit - 1) / unit * unit
}

// capacityFor is the number of sentences that a step is traced for: 1, 4, 16, 32, 64 and so on.
// Only the live ones are computed, so spare room costs memory but no time.
func capacityFor(sentences int) int {
	capacity := 1 << bits.Len(uint(sentences-1))
	if capacity == 2 || capacity == 8 {
		return 2 * capacity
	}
	return capacity
}
