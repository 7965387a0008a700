package translate

import (
	"cmp"
	"slices"

	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
)

// Generation is how a pretrained model is meant to be searched. The zero value has the usual defaults.
type Generation struct {
	// These are the defaults of the [Options] with the same names. The lengths and NoRepeat do not apply
	// to an [AllowList] or a [Lexicon], and fine-tuning drops them, because they suit the old task.
	Beam          int      `json:"beam,omitempty"`
	LengthPenalty *float64 `json:"length_penalty,omitempty"`
	MinLength     int      `json:"min_length,omitempty"`
	MaxLength     int      `json:"max_length,omitempty"`
	NoRepeat      int      `json:"no_repeat,omitempty"`

	// EarlyStopping ends a search as soon as a beam's worth of hypotheses have ended. Without it, the
	// search stops by [seq2seq.StopAtWorst].
	EarlyStopping bool `json:"early_stopping,omitempty"`
	// First ids, such as BART's <s>, come before every output. The length penalty counts them, but a
	// [Hypothesis] has neither them nor their scores.
	First []int `json:"first,omitempty"`
	// ForceEnd ranks an output that reaches the length limit as if the end token followed for certain.
	ForceEnd bool `json:"force_end,omitempty"`
	// Banned ids are never written.
	Banned []int `json:"banned,omitempty"`
}

func (g Generation) clone() Generation {
	if g.LengthPenalty != nil {
		g.LengthPenalty = new(*g.LengthPenalty)
	}
	g.First, g.Banned = slices.Clone(g.First), slices.Clone(g.Banned)
	return g
}

// maxFirst bounds the ids of [Generation.First].
const maxFirst = 16

func (g Generation) check(vocabulary int) error {
	_, err := Options{MinLength: &g.MinLength, MaxLength: g.MaxLength, NoRepeat: &g.NoRepeat}.resolve(g)
	for _, id := range slices.Concat(g.First, g.Banned) {
		err = cmp.Or(err, within("a first or banned id", id, 0, vocabulary-1))
	}
	return errors.WithMessage(cmp.Or(err, within("the number of first ids", len(g.First), 0, maxFirst)), "its generation settings")
}

// constrain fills in the constraints that the options leave to the model. A length of the model's
// gives way to one of the caller's that contradicts it.
func (g Generation) constrain(o Options) Options {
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

func (d description) generation() Generation {
	if d.Pretrained == nil {
		return Generation{}
	}
	return d.Pretrained.Generation
}

func (d description) stop() seq2seq.Stop {
	switch {
	case d.Pretrained == nil:
		return seq2seq.StopAtBest
	case d.Pretrained.Generation.EarlyStopping:
		return seq2seq.StopAtOnce
	}
	return seq2seq.StopAtWorst
}
