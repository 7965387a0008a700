package modelfile

import (
	"cmp"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/pkg/errors"
)

// Generation is how a pretrained model is meant to be searched. The zero value has the usual defaults.
type Generation struct {
	// These are the defaults of the options with the same names. The lengths and NoRepeat do not apply
	// to an allow list or a lexicon, and fine-tuning drops them, because they suit the old task.
	Beam          int      `json:"beam,omitempty"`
	LengthPenalty *float64 `json:"length_penalty,omitempty"`
	MinLength     int      `json:"min_length,omitempty"`
	MaxLength     int      `json:"max_length,omitempty"`
	NoRepeat      int      `json:"no_repeat,omitempty"`
	// These are the defaults of a model that is meant to be sampled. They give way to a caller's Beam.
	Temperature float64 `json:"temperature,omitempty"`
	TopK        int     `json:"top_k,omitempty"`
	TopP        float64 `json:"top_p,omitempty"`

	// RepetitionPenalty is [seq2seq.SearchOptions.RepetitionPenalty]. NoSourceRepeat, if positive, keeps every run of
	// so many of the source's tokens out of the output. Fine-tuning drops both.
	RepetitionPenalty float64 `json:"repetition_penalty,omitempty"`
	NoSourceRepeat    int     `json:"no_source_repeat,omitempty"`
	// EarlyStopping ends a search as soon as a beam's worth of hypotheses have ended. Without it, the
	// search stops by [seq2seq.StopAtWorst].
	EarlyStopping bool `json:"early_stopping,omitempty"`
	// First ids, such as BART's <s>, come before every output. The length penalty counts them, but a
	// hypothesis has neither them nor their scores.
	First []int `json:"first,omitempty"`
	// ForceEnd ranks an output that reaches the length limit as if the end token followed for certain.
	ForceEnd bool `json:"force_end,omitempty"`
	// Banned ids are never written, and nor are BannedRuns of several.
	Banned     []int   `json:"banned,omitempty"`
	BannedRuns [][]int `json:"banned_runs,omitempty"`
	// OtherEnds is [seq2seq.SearchOptions.OtherEnds].
	OtherEnds []int `json:"other_ends,omitempty"`
	// Renormalize is [seq2seq.SearchOptions.Renormalize].
	Renormalize bool `json:"renormalize,omitempty"`
}

func (g Generation) clone() Generation {
	if g.LengthPenalty != nil {
		g.LengthPenalty = new(*g.LengthPenalty)
	}
	g.First, g.Banned, g.OtherEnds = slices.Clone(g.First), slices.Clone(g.Banned), slices.Clone(g.OtherEnds)
	if g.BannedRuns != nil {
		g.BannedRuns = xslices.Map(g.BannedRuns, slices.Clone)
	}
	return g
}

// These bound the ids of [Generation.First] and [Generation.OtherEnds].
const maxFirst, maxEnds = 16, 64

// RunsBannedFor returns those that an output for a source's ids must not have.
func (g Generation) RunsBannedFor(source []int) [][]int {
	runs := slices.Clip(g.BannedRuns)
	for i, n := 0, g.NoSourceRepeat; n > 0 && i+n <= len(source); i++ {
		runs = append(runs, source[i:i+n])
	}
	return runs
}

func (g Generation) check(vocabulary int) error {
	err := cmp.Or(
		limits.Within("beam", g.Beam, 0, limits.Beam), limits.Within("length-penalty", *cmp.Or(g.LengthPenalty, new(1.0)), 0, 10),
		limits.Within("max-length", g.MaxLength, 0, limits.Tokens), limits.Within("min-length", g.MinLength, 0, cmp.Or(g.MaxLength, limits.Tokens)),
		limits.Within("no-repeat", g.NoRepeat, 0, limits.Tokens), limits.Within("encoder_no_repeat_ngram_size", g.NoSourceRepeat, 0, limits.Tokens),
		limits.Within("temperature", g.Temperature, 0, 100), limits.Within("top_k", g.TopK, 0, limits.Beam), limits.Within("top_p", g.TopP, 0, 1),
		limits.Within("repetition_penalty", g.RepetitionPenalty, 0, 100), limits.Within("the number of further end ids", len(g.OtherEnds), 0, maxEnds),
	)
	for _, run := range g.BannedRuns {
		err = cmp.Or(err, limits.Within("the length of a banned word", len(run), 1, limits.Tokens))
	}
	for _, id := range slices.Concat(g.First, g.Banned, g.OtherEnds, slices.Concat(g.BannedRuns...)) {
		err = cmp.Or(err, limits.Within("a first, end or banned id", id, 0, vocabulary-1))
	}
	return errors.WithMessage(cmp.Or(err, limits.Within("the number of first ids", len(g.First), 0, maxFirst)), "its generation settings")
}
