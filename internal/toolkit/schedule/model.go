package schedule

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/search"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
)

// What bounds a batch, and so the memory of a call. A row is one hypothesis.
const (
	defaultBatchRows = 320 // unless the caller sets the batch's size
	// MaxRows is the most rows in a batch of any size.
	MaxRows        = 2048
	maxBatchCells  = 1 << 16 // rows times the longest source
	maxBatchTokens = 1 << 14 // inputs times the longest source
	maxBatchLogits = 1 << 24 // rows times the vocabulary
	// For a model of more than largeModel parameters, defaultBatchMemory bounds a batch's source tokens times
	// their root, which is about proportional to what a token needs. That is 1,000 tokens for t5-small.
	largeModel         = 1 << 25
	defaultBatchMemory = 1 << 23
	largeBatchRows     = 128 // each has a cache and logits, and more would not speed up a product
	// maxKeptAttention bounds rows times steps times the longest source, if a search is to keep its attention.
	maxKeptAttention = 1 << 19
)

// Model is the networks that search together, and the sizes that bound their batches.
type Model struct {
	Predictors             []*seq2seq.Predictor
	Parameters, Vocabulary int
	// Threads limits the cores of one batch. Zero means all.
	Threads int
}

// Sentence is one search: what it is given and, afterwards, what it found.
type Sentence struct {
	seq2seq.Sentence
	Source, Copies []int
	// Frames, if it has a Width, is the source.
	Frames seq2seq.Frames
	// Least is the fewest tokens that its constraint lets it write.
	Least          int
	WantsAttention bool

	Found []seq2seq.Hypothesis
	// IsAligned says that the search kept the attention. It does not where that would take much memory.
	IsAligned bool
}

// framesPerToken is how many frames of sound count as one token. With a beam, a batch then has seven windows for
// whisper-base, four for small and one for large, whose keys and values take up to half a gigabyte.
const framesPerToken = 24

// length is that of the source, in tokens.
func (s *Sentence) length() int {
	return len(s.Source) + (s.Frames.Len()+framesPerToken-1)/framesPerToken
}

// Options are those of one call's searches. A schedule sets their Alignments, RoundShapes and Threads.
type Options struct {
	seq2seq.SearchOptions
	// Reported is how many of a sentence's hypotheses the caller will keep.
	Reported int
	// BatchSize, if set, is the most sentences in a batch of [Model.Search].
	BatchSize int
}

// Search fills in what the sentences find. Those of like length are searched together.
func (m Model) Search(ctx context.Context, sentences []*Sentence, o Options) (err error) {
	late := stragglers{sentences: longestFirst(sentences)}
	for first := 0; first < len(sentences); {
		size := m.batchSize(late.sentences[first].length(), o)
		batch := m.nextBatch(late.sentences[first:], size)
		isLast := first+len(batch) == len(sentences)
		options := o.forBatch(batch, m.Threads)
		options.RoundShapes = isLast // the full batches of a long job repeat their shapes by themselves
		for _, s := range batch {
			s.IsAligned = options.Alignments
		}
		var s *search.Search
		if len(m.Predictors) == 1 && m.Parameters <= largeModel {
			err = m.searchInBands(ctx, batch, options)
		} else if s, err = m.start(ctx, batch, first, options); err == nil {
			err = late.run(ctx, s, size, isLast)
		}
		if err != nil {
			return err
		}
		first += len(batch)
	}
	return nil
}

func longestFirst(sentences []*Sentence) []*Sentence {
	return slices.SortedStableFunc(slices.Values(sentences), func(a, b *Sentence) int { return b.length() - a.length() })
}

// A batch is cut at a multiple of cutUnit sentences, so that its shape repeats, where over cutPadding of a source would be padding.
const cutUnit, cutPadding = 32, 0.15

// nextBatch takes up to size of the sorted sentences. Padding costs as much to encode as tokens do, so a small
// model stops where they get much shorter. A large one would lose more by reading its weights for fewer rows.
func (m Model) nextBatch(sentences []*Sentence, size int) []*Sentence {
	batch := sentences[:min(size, len(sentences))]
	if m.Parameters > largeModel {
		return batch
	}
	for end := cutUnit; end+cutUnit <= len(batch); end += cutUnit {
		if float64(batch[end].length()) < (1-cutPadding)*float64(batch[0].length()) {
			return batch[:end]
		}
	}
	return batch
}

// batchSize is the most sentences of some length to search together.
func (m Model) batchSize(length int, o Options) int {
	rows := min(MaxRows, maxBatchCells/length, maxBatchLogits/m.Vocabulary)
	usual := defaultBatchRows / o.Width
	if m.Parameters > largeModel {
		usual = min(largeBatchRows/o.Width, defaultBatchMemory/int(math.Sqrt(float64(m.Parameters)))/length)
	}
	return max(min(cmp.Or(o.BatchSize, usual), rows/o.Width, maxBatchTokens/length), 1)
}

// forBatch keeps the attention if it is wanted, unless that of the hypotheses that are not reported would take much memory.
func (o Options) forBatch(batch []*Sentence, threads int) seq2seq.SearchOptions {
	steps, positions := 0, 0
	for _, s := range batch {
		steps, positions, o.Alignments = steps+s.Limit, max(positions, s.length()), o.Alignments || s.WantsAttention
	}
	isTooLarge := o.Width > o.Reported && o.Width*steps*positions > maxKeptAttention
	o.Alignments, o.Threads = o.Alignments && !isTooLarge, threads
	return o.SearchOptions
}

// searchInBands lets each thread take its own sentences, if the weights stay in the caches.
func (m Model) searchInBands(ctx context.Context, batch []*Sentence, o seq2seq.SearchOptions) error {
	feed, given := inputsOf(batch)
	found, err := m.Predictors[0].Search(ctx, feed, given, o)
	for i := range found {
		batch[i].Found = found[i]
	}
	return err
}

func inputsOf(batch []*Sentence) (nn.Feed, []seq2seq.Sentence) {
	sources, copies, sentences := make([][]int, len(batch)), make([][]int, len(batch)), make([]seq2seq.Sentence, len(batch))
	for i, s := range batch {
		sources[i], copies[i], sentences[i] = s.Source, s.Copies, s.Sentence
	}
	if batch[0].Frames.Width > 0 {
		return seq2seq.FrameFeed(xslices.Map(batch, func(s *Sentence) seq2seq.Frames { return s.Frames })), sentences
	}
	return seq2seq.SourceFeed(sources, copies...), sentences
}

// start encodes a batch with every network. Its search numbers the sentences from first.
func (m Model) start(ctx context.Context, batch []*Sentence, first int, o seq2seq.SearchOptions) (s *search.Search, err error) {
	feed, given := inputsOf(batch)
	steppers := make([]seq2seq.Stepper, len(m.Predictors))
	for i, p := range m.Predictors {
		if steppers[i], err = p.Start(ctx, feed, seq2seq.StartOptions{Threads: o.Threads, RoundShapes: o.RoundShapes}); err != nil {
			return nil, err
		}
	}
	stepper := seq2seq.Ensemble(steppers...)
	search.FillGaps(stepper)
	if s, err = search.New(stepper, given, o); err == nil {
		search.Renumber(s, first)
	}
	return s, err
}
