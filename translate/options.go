package translate

import (
	"cmp"
	"math"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/steer"
	"github.com/pkg/errors"
)

// Limits. What exceeds one is refused before any work is done on it.
const (
	// MaxTokens is the most tokens in a source, and in an output: 1,024.
	MaxTokens = limits.Tokens
	// MaxTextBytes is the size of the largest input that is cut into sentences. Any other may have [text.MaxLineBytes].
	MaxTextBytes = 16 << 20
	// MaxBeam is the widest beam: 1,024.
	MaxBeam = limits.Beam
	// MaxParameters is the size of the largest model that can be trained: 500 million.
	MaxParameters = limits.Parameters
)

// Input is one thing to translate.
type Input struct {
	Text string
	// Features are tags such as "V;PST;3;SG", for a model that was trained with some.
	Features string
	// Prefix is how the output must start. It may end inside a subword, but a model that writes words
	// or phones takes whole ones. A space at its end says that its last word is complete.
	Prefix string `json:",omitempty"`
	// Constraint, if set, is a rule for this input's outputs, beside those of the [Options].
	Constraint Constraint `json:"-"`
	// Line, if set, becomes [Result.Line] in place of the input's position. An input then draws the
	// same samples wherever it stands in a call.
	Line int `json:"-"`
}

// Options are the settings of a translation. The zero value searches with a beam of 5. A pretrained
// model or a distilled one has defaults of its own, for what is zero or nil here: see [Generation].
type Options struct {
	// Beam is the number of hypotheses that the search keeps. 1 is greedy decoding; 0 means 5.
	// Any other than 0 also turns off the sampling that a pretrained model asks for.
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
	// TopK, if positive, draws each token from so many of the likeliest, up to [MaxBeam]. TopP, if
	// positive, then keeps the fewest whose chances add up to this share. With either, a Temperature of 0 means 1.
	TopK int
	TopP float64
	// MaxLength is the most tokens to write before the end. Zero means a limit that grows with the
	// source's length, as the targets did in training.
	MaxLength int

	// The constraints rule outputs out, and leave the scores of the others as they are. An input for
	// which the search finds no output gets [ErrNoOutput]. A blank input's output is empty all the same.

	// MinLength is the fewest tokens to write before the end.
	MinLength *int
	// NoRepeat, if positive, lets no run of so many tokens occur twice in an output.
	NoRepeat *int
	// Ban has texts, one on each line, that no output may contain. A space at an end of one stands for
	// the edge of a word, so "cat" also bans "category", and " cat " only the word, as in "cat." too.
	Ban string
	// Allow, if set, has the only outputs that may be given.
	Allow *AllowList `json:"-"`
	// Constraint, if set, is a rule of one's own.
	Constraint Constraint `json:"-"`

	// Lexicon, if set, answers the inputs that it has, in place of the model. All its variants that meet
	// the constraints are returned, in order, whatever NBest is. If none does, the model is asked.
	Lexicon *Lexicon `json:"-"`

	// From and To are the codes of languages, such as "en" and "de", and choose among the model's [Info.Languages].
	// Either may be empty, but NLLB, M2M100 and mBART-50 need both
	// unless their pairs leave only one choice. A pair that it lacks is an [ErrNoLanguages].
	From, To string `json:",omitempty"`
	// Split says whether an input is cut into sentences. The lengths, NoRepeat, Ban and a Constraint
	// then apply to each sentence. An input is never cut if there is an Allow list.
	Split Split `json:",omitempty"`
	// Glossary, if set, gives the translations of some terms. It needs a translation model.
	Glossary *Glossary `json:"-"`
	// Raw asks for the model's own output for each input as it stands. Nothing is cut into sentences, protected
	// or searched again, and a pretrained model's unknown and special tokens are left out of the text.
	Raw bool `json:",omitempty"`
	// Truncate cuts an input to what the model can read, where it would otherwise get [ErrTooLong].
	Truncate bool `json:",omitempty"`

	// Alignments asks for [Hypothesis.Alignment], if the model has attention.
	Alignments bool
	// BatchSize is the most inputs that are decoded together; 0 picks a number to suit the beam.
	// Results do not depend on it.
	BatchSize int
	// Scheduler, if set, lets this call share its batches and the cores with others. BatchSize is then not used.
	Scheduler *Scheduler `json:"-"`
}

// Check says why no model could translate with these options, if none could.
func (o Options) Check() error {
	_, err := o.resolve(Generation{})
	return err
}

// resolve fills in the defaults, apart from those that are constraints, and checks the options.
func (o Options) resolve(own Generation) (Options, error) {
	if o.Beam == 0 {
		o.Temperature, o.TopK, o.TopP = cmp.Or(o.Temperature, own.Temperature), cmp.Or(o.TopK, own.TopK), cmp.Or(o.TopP, own.TopP)
	}
	o.Beam, o.NBest = cmp.Or(o.Beam, own.Beam, 5), cmp.Or(o.NBest, 1)
	if o.TopK > 0 || o.TopP > 0 {
		o.Temperature = cmp.Or(o.Temperature, 1)
	}
	if o.Temperature > 0 {
		o.Beam = o.NBest
	}
	o.LengthPenalty = cmp.Or(o.LengthPenalty, own.LengthPenalty, new(1.0))
	err := cmp.Or(
		limits.Within("nbest", o.NBest, 1, MaxBeam),
		limits.Within("beam", o.Beam, 1, MaxBeam),
		limits.Within("length-penalty", *o.LengthPenalty, 0, 10),
		limits.Within("coverage-penalty", o.CoveragePenalty, 0, 100),
		limits.Within("temperature", o.Temperature, 0, 100),
		limits.Within("max-length", o.MaxLength, 0, MaxTokens),
		limits.Within("top-k", o.TopK, 0, MaxBeam),
		limits.Within("top-p", o.TopP, 0, 1),
		limits.Within("min-length", orZero(o.MinLength), 0, cmp.Or(o.MaxLength, MaxTokens)),
		limits.Within("no-repeat", orZero(o.NoRepeat), 0, MaxTokens),
		steer.CheckBan(o.Ban),
		o.Split.check(),
		limits.Within("batch-size", o.BatchSize, 0, math.MaxInt32),
	)
	if err == nil && (o.Raw || o.Allow != nil) && (o.Glossary != nil || o.Split == SplitSentences) {
		err = errors.New("raw and allow give the model each input as it stands, so they go with neither a glossary nor split")
	}
	if err == nil && o.NBest > o.Beam {
		err = errors.Errorf("nbest is %d, but the beam holds only %d hypotheses", o.NBest, o.Beam)
	}
	return o, err
}

func orZero(n *int) int { return *cmp.Or(n, new(0)) }

// constrainedBy fills in the constraints that the options leave to the model. A length of the model's
// gives way to one of the caller's that contradicts it.
func (o Options) constrainedBy(g Generation) Options {
	if o.Allow != nil {
		return o
	}
	o.NoRepeat = cmp.Or(o.NoRepeat, &g.NoRepeat)
	o.MinLength = cmp.Or(o.MinLength, new(min(g.MinLength, cmp.Or(o.MaxLength, MaxTokens))))
	if o.MaxLength == 0 && g.MaxLength > 0 {
		o.MaxLength = max(g.MaxLength, *o.MinLength)
	}
	return o
}
