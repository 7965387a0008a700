package translate

import (
	"cmp"
	"math"

	"github.com/pkg/errors"
)

// Limits. What exceeds one is refused before any work is done on it.
const (
	// MaxTokens is the most tokens in a source, and in an output.
	MaxTokens = 1024
	// MaxBeam is the widest beam.
	MaxBeam = 1024
	// MaxParameters is the size of the largest model that can be trained.
	MaxParameters = 500_000_000
)

// Input is one thing to translate.
type Input struct {
	Text string
	// Features are tags such as "V;PST;3;SG", for a model that was trained with some.
	Features string
}

// Options are the settings of a translation. The zero value searches with a beam of 5.
type Options struct {
	// Beam is the number of hypotheses that the search keeps. 1 is greedy decoding; 0 means 5.
	Beam int
	// NBest is the most hypotheses to return, up to Beam; 0 means 1. It never changes the search.
	NBest int
	// LengthPenalty is the power of its length by which a hypothesis's log-probability is divided.
	// Nil means 1, which ranks by the mean per token; new(0.0) ranks by the total.
	LengthPenalty *float64
	// CoveragePenalty weighs the penalty on source tokens that got little attention.
	CoveragePenalty float64
	// Temperature, if positive, draws NBest samples instead of searching, and equal ones are merged.
	// 1 is the model's own distribution. The draws depend on Seed and on [Result.Line].
	Temperature float64
	Seed        uint64
	// MaxLength is the most tokens to write. Zero means a limit that grows with the source's
	// length, as the targets did in training.
	MaxLength int
	// Alignments asks for [Hypothesis.Alignment].
	Alignments bool
	// BatchSize is the most inputs that are decoded together; 0 picks a number to suit the beam.
	// Results do not depend on it.
	BatchSize int
}

// resolve fills in the defaults and checks the options.
func (o Options) resolve() (Options, error) {
	o.Beam, o.NBest = cmp.Or(o.Beam, 5), cmp.Or(o.NBest, 1)
	if o.Temperature > 0 {
		o.Beam = o.NBest
	}
	if o.LengthPenalty == nil {
		o.LengthPenalty = new(1.0)
	}
	err := cmp.Or(
		within("nbest", o.NBest, 1, MaxBeam),
		within("beam", o.Beam, 1, MaxBeam),
		within("length-penalty", *o.LengthPenalty, 0, 10),
		within("coverage-penalty", o.CoveragePenalty, 0, 100),
		within("temperature", o.Temperature, 0, 100),
		within("max-length", o.MaxLength, 0, MaxTokens),
		within("batch-size", o.BatchSize, 0, math.MaxInt32),
	)
	if err == nil && o.NBest > o.Beam {
		err = errors.Errorf("nbest is %d, but the beam holds only %d hypotheses", o.NBest, o.Beam)
	}
	return o, err
}

// Result is the answer to one input.
type Result struct {
	Input Input
	// Line is the input's line in a stream, or else its position, from 1.
	Line int
	// Hypotheses have distinct texts, the best first. A blank input has one, which is empty.
	Hypotheses []Hypothesis
	// SourceTokens are what the model read: the text's tokens, any features in brackets, and "</s>".
	SourceTokens []string
	// Unknown lists, once each, the tokens that the model has never seen.
	Unknown []string
	// Err says why this input was not translated. There are then no hypotheses.
	Err error
}

// Text returns the best hypothesis's text, or "" if there is none.
func (r Result) Text() string {
	if len(r.Hypotheses) == 0 {
		return ""
	}
	return r.Hypotheses[0].Text
}

// Hypothesis is one translation.
type Hypothesis struct {
	// Text is ordinary text in NFC.
	Text string
	// Tokens are what the model wrote, without the end token.
	Tokens []string
	// Score ranks the hypotheses. It is LogProbability, in nats, after the penalties.
	Score, LogProbability float64
	// Alignment is the attention, [len(Tokens)][len(SourceTokens)], if [Options.Alignments] asks for it.
	Alignment [][]float64
	// Truncated says that the hypothesis was cut off at the length limit.
	Truncated bool
}
