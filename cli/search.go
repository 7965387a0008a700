package cli

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// searchFlags are the options that translate and serve share.
type searchFlags struct {
	Beam            *int     `group:"Search" placeholder:"N" help:"Hypotheses that the search keeps; 1 is greedy (default: 5, or a pretrained or distilled model's own)."`
	LengthPenalty   *float64 `group:"Search" placeholder:"X" help:"A score is the log-probability over the length to this power (default: 1, or a pretrained model's own)."`
	CoveragePenalty float64  `group:"Search" placeholder:"X" help:"Weight of the penalty on source tokens that get little attention."`
	MaxLength       int      `group:"Search" placeholder:"N" help:"Most tokens to write (default: grows with the source, or a pretrained model's own)."`
	Sample          bool     `group:"Search" help:"Draw from the model instead of searching."`
	Temperature     *float64 `group:"Search" placeholder:"X" help:"Sample at this temperature (default: 1)."`
	Seed            uint64   `group:"Search" placeholder:"N" help:"Seed of the samples."`

	From     string `group:"Text" placeholder:"CODE" help:"The language to read, such as en. It chooses among the model's pairs."`
	To       string `group:"Text" placeholder:"CODE" help:"The language to write, such as de."`
	Split    string `group:"Text" enum:"auto,sentences,none" default:"auto" placeholder:"HOW" help:"Give the model one sentence at a time (sentences) or each input whole (none). With auto, the default, a translation model gets sentences."`
	Glossary string `group:"Text" placeholder:"FILE" help:"Pairs of terms: where a source has a term, its output has the given translation."`
	Raw      bool   `group:"Text" help:"Write the model's own output for each line as it stands, even if text is lost."`
	Truncate bool   `group:"Text" help:"Cut an input that is over the model's limit, instead of refusing it."`

	Steering steeringFlags `embed:""`
	Lexicon  lexiconFlags  `embed:"" group:"Lexicon"`

	GlossaryFormat formatFlags `embed:"" prefix:"glossary-" group:"Glossary file"`
}

// options reads any files that the flags name, apart from the lexicon, whose columns depend on the model.
// nBest is the command's --nbest, if it was given.
func (f searchFlags) options(nBest *int) (translate.Options, error) {
	o := translate.Options{
		LengthPenalty: f.LengthPenalty, CoveragePenalty: f.CoveragePenalty, MaxLength: f.MaxLength,
		Seed: f.Seed, NBest: 1, From: f.From, To: f.To, Split: translate.Split(f.Split), Raw: f.Raw, Truncate: f.Truncate,
	}
	if f.Beam != nil {
		o.Beam = *f.Beam
	}
	if nBest != nil {
		o.NBest = *nBest
	}
	if f.Temperature != nil {
		o.Temperature = *f.Temperature
	} else if f.Sample {
		o.Temperature = 1
	}
	switch {
	case f.Beam != nil && o.Beam == 0 || o.NBest == 0:
		return o, errors.New("--beam and --nbest must be at least 1")
	case f.Temperature != nil && o.Temperature == 0:
		return o, errors.New("--temperature must be above 0; for the likeliest token at each step, use --beam 1")
	}
	err := f.Steering.apply(&o)
	if err == nil && f.Glossary != "" {
		o.Glossary, err = translate.ReadGlossary(f.Glossary, f.GlossaryFormat.format(nil))
		err = errorFor("glossary", err)
	}
	return o, err
}

// prefixFlag is shared by the commands that run a model.
type prefixFlag struct {
	baseFlag
	SourcePrefix *string `group:"Input" placeholder:"TEXT" help:"Put this before each source of a pretrained model, such as T5's task (default: the model's own)."`
}

func readsFeatures(models translate.Ensemble) bool {
	return slices.Contains(models[0].Info().Inputs, "features")
}
