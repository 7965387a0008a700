package seq2seq

import (
	"math/bits"
	"slices"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/internal/op"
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

// rounded pads a [SourceFeed] with positions, and with copies of its last sentence. The feed may have
// further ints of the shape of the source or of its lengths. Any other feed is returned as it is.
func rounded(feed nn.Feed) nn.Feed {
	sentences, positions := sourceShape(feed)
	if sentences*positions == 0 || feed[feedSourceLengths] == nil {
		return feed
	}
	height := sentences
	if sentences > 2 {
		height = roundedSize(sentences)
	}
	padded := make(nn.Feed, len(feed))
	for name, t := range feed {
		switch {
		case t == nil || t.Dtype() != tensor.Int:
			return feed
		case slices.Equal(t.Shape(), []int{sentences, positions}):
			padded[name] = padInts(t, height, roundedSize(positions))
		case slices.Equal(t.Shape(), []int{sentences}):
			padded[name] = padInts(t, height)
		default:
			return feed
		}
	}
	return padded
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

// roundedSize is the first of 4, 8, 12, ..., 32, 40, 48, 56, 64, 80, ... that is at least n. From 16
// on there are four sizes for each doubling, so padding adds at most a quarter.
func roundedSize(n int) int {
	unit := 1 << max(bits.Len(uint(n-1))-3, 2)
	return (n + unit - 1) / unit * unit
}

// smallSentenceCells is the most hypotheses times positions of a sentence for which spare room is cheap.
const smallSentenceCells = 1024

// roundedCapacity spares small sentences the traces for 2 and 8 of them, which leaves 1, 4, 16, 32, 64
// and so on. Only live sentences are computed, so room for more costs memory but no time.
func roundedCapacity(capacity, cells int) int {
	if isSpared := capacity == 2 || capacity == 8; isSpared && cells <= smallSentenceCells {
		return 2 * capacity
	}
	return capacity
}
