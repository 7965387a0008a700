package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/pkg/errors"
)

// MaxWidth is the widest beam.
const MaxWidth = 1024

// Options are the settings of a search. The zero value decodes greedily.
type Options struct {
	// Start is the id that the first step is fed, and End the id that ends a hypothesis.
	Start, End int
	// OtherEnds are ids that end a hypothesis too, if its constraint lets it end there. Such an id is the last of
	// its IDs, and End follows for certain. [MinLength] holds them back as it does End.
	OtherEnds []int
	// First ids are fed after Start, before the search begins. They count towards a hypothesis's length
	// in the length penalty, but not towards its Limit, and they are neither scored nor reported.
	First []int
	// Unknown is the id that a member of an [Ensemble] is fed in place of one that it has no logit for.
	Unknown int
	// EndAfterLimit makes a sentence's Limit count only the tokens before End. A hypothesis of that
	// many is stepped once more: it has ended if its first choice is End, and is truncated otherwise.
	EndAfterLimit bool
	// ForceEnd gives a hypothesis that reaches the Limit the Score that it would have if End followed for certain.
	ForceEnd bool
	// Stop says when a sentence is done.
	Stop Stop
	// Width is the number of hypotheses kept for a sentence, up to [MaxWidth]. Zero means 1.
	Width int
	// NBest is the most hypotheses reported for a sentence, up to Width. Zero means 1.
	// It does not change the search.
	NBest int
	// LengthPenalty divides a log-probability by the number of tokens, End included, raised to
	// this power. So 1 scores the mean per token, which suits most models, and 0 favours short outputs.
	LengthPenalty float64
	// CoveragePenalty adds this weight times Σ log(min(attention, 1)) to a score, over the source
	// positions that had any attention (Wu et al., 2016).
	CoveragePenalty float64
	// Banned ids are never chosen. The probabilities of the others stay the model's own.
	Banned []int
	// Renormalize ranks as if the tokens that Banned, [MinLength] and [NoRepeat] leave shared all the probability,
	// as renormalize_logits does in Transformers. Of a hypothesis's scores, it changes only Score.
	Renormalize bool
	// RepetitionPenalty, if above 1, makes the ids that a hypothesis has been fed less likely to be chosen, as in
	// Transformers: a beam multiplies their log-probabilities by it, and any other search multiplies their negative
	// logits and divides their positive ones. Of a hypothesis's scores, it changes only Score. Zero means 1.
	RepetitionPenalty float64
	// Temperature, if positive, draws Width independent samples from softmax(logits / Temperature)
	// in place of the beam. They may repeat, and are scored as a beam's hypotheses are.
	Temperature float64
	// TopK, if positive, draws only among so many of the likeliest tokens, up to [MaxWidth]. TopP, if
	// positive, then keeps the fewest whose chances add up to this share. Both need a Temperature.
	TopK int
	TopP float64
	// Seed decides the samples, together with each sentence's ID.
	Seed uint64
	// Probe, if positive, is an id whose log-probability as the first token is reported, whether or not it is allowed.
	Probe int
	// Alignments asks for each hypothesis's attention, if the model has any.
	Alignments bool
	// RoundShapes is that of seq2seq.StartOptions, for [Predictor.Search].
	RoundShapes bool
	// Threads limits the cores that the search uses; a [Stepper] has its own limit. Zero means all.
	Threads int
}

// Stop says how long a sentence's search goes on, once Width hypotheses have ended.
type Stop int

const (
	// StopAtBest goes on while a live hypothesis outscores the best that has ended.
	StopAtBest Stop = iota
	// StopAtWorst goes on while one outscores any of the Width best, as Transformers does by default.
	StopAtWorst
	// StopAtOnce does not go on. Transformers calls it early stopping.
	StopAtOnce
)

// resolve fills in the defaults, and refuses what is out of range.
func (o *Options) resolve() error {
	if err := checkWidth(o.Width); err != nil {
		return err
	}
	o.Width = max(o.Width, 1)
	if o.NBest < 0 || o.NBest > o.Width {
		return errors.Errorf("cannot report %d hypotheses from a beam of width %d", o.NBest, o.Width)
	}
	o.NBest = max(o.NBest, 1)
	if o.Stop < StopAtBest || o.Stop > StopAtOnce {
		return errors.Errorf("there is no Stop %d", o.Stop)
	}
	if !isFinite(o.Temperature) || o.Temperature < 0 {
		return errors.Errorf("the temperature must be 0 or more, not %v", o.Temperature)
	}
	if !isFinite(o.RepetitionPenalty) || o.RepetitionPenalty < 0 {
		return errors.Errorf("the repetition penalty must be 0 or more, not %v", o.RepetitionPenalty)
	}
	return cmp.Or(o.checkTruncation(), checkPenalties(o.LengthPenalty, o.CoveragePenalty))
}

func (o *Options) checkTruncation() error {
	switch isShare := o.TopP >= 0 && o.TopP <= 1; {
	case o.TopK < 0 || o.TopK > MaxWidth:
		return errors.Errorf("TopK must be from 0 to %d, not %d", MaxWidth, o.TopK)
	case !isShare:
		return errors.Errorf("TopP must be from 0 to 1, not %v", o.TopP)
	case !o.samples() && (o.TopK > 0 || o.TopP > 0):
		return errors.New("TopK and TopP apply to sampling, so they need a Temperature")
	}
	return nil
}

func checkLimits(sentences []Sentence) error {
	for i, sentence := range sentences {
		if sentence.Limit < 1 {
			return errors.Errorf("sentence %d needs a Limit of at least 1 token, not %d", i, sentence.Limit)
		}
	}
	return nil
}

func checkWidth(width int) error {
	if width < 0 || width > MaxWidth {
		return errors.Errorf("the beam's width must be from 1 to %d, not %d", MaxWidth, width)
	}
	return nil
}

func checkPenalties(length, coverage float64) error {
	if !isFinite(length) || !isFinite(coverage) {
		return errors.Errorf("the length and coverage penalties must be finite, not %v and %v", length, coverage)
	}
	return nil
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func (o *Options) samples() bool { return o.Temperature > 0 }

func (o *Options) ends(id int) bool { return id == o.End || slices.Contains(o.OtherEnds, id) }

// CheckIDs refuses ids outside a vocabulary of some size. what names them in the error.
func CheckIDs(vocabulary int, what string, ids ...int) error {
	for _, id := range ids {
		if id < 0 || id >= vocabulary {
			return errors.Errorf("%s has the id %d, outside the vocabulary of %d", what, id, vocabulary)
		}
	}
	return nil
}
