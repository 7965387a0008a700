package seq2seq

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// Architecture is a kind of encoder-decoder. Like a cell, it is a small value that holds only
// settings. Package translate gives a registered one tokenisers, training, a file, int8 and a search.
type Architecture interface {
	// Network returns the network for a task, or says why the settings cannot make one. The network
	// starts from a [SourceFeed], in which each source ends with the id End.
	Network(task Task) (Network, error)
}

// PositionLimiter is an [Architecture] that can be fed only so many ids. Package translate refuses
// a longer source, and ends an output at the limit.
type PositionLimiter interface {
	Architecture
	// MaxPositions is the most ids of a side, counting its start or end, or 0 if there is no limit.
	MaxPositions() int
}

// Task is what an [Architecture] is told of its data, and of the run that trains it. All of it may
// change when a model is fine-tuned, so an architecture does not save it.
type Task struct {
	// SourceVocabulary and TargetVocabulary count the ids of each side.
	SourceVocabulary, TargetVocabulary int
	// FrameWidth, if positive, says that the sources are [Frames] of this width. Only a [FrameReader] is given one.
	FrameWidth int
	// Start and End are the ids that begin and end an output, and Unknown stands for any token that
	// has no id. They are the same on both sides.
	Start, End, Unknown int
	// The rates of dropout mean what they do in a [Model]. A network applies those that it has a place for.
	Dropout, MemoryDropout, TokenDropout float64
}

// Teacher is a [Network] that can predict all the tokens of known targets at once (teacher forcing).
// That is optional: any other network is trained by stepping it in a loop, which is slower.
type Teacher interface {
	Network
	// Teach reads the feed as Start does. previous [batch, steps] has the ids that Step would be fed,
	// padded with 0, and tokens is a vector of step·batch + row for each that is not padding. Teach
	// returns what Step would for those: logits [tokens, vocabulary], and alignments [tokens, positions] or nil.
	// After [Padding.Pad], tokens lists the padding too, whose results must be finite and do not count.
	Teach(s *nn.Scope, previous, tokens *gorgonia.Node) (logits, alignments *gorgonia.Node)
}

// packingTeacher marks the Transformer's network, which does no work on the padding of its sources either. Its feed
// also has feedSourceTokens and feedTargetLengths. After [Padding.Pad], the first lists every position.
type packingTeacher interface{ PacksSource() }
