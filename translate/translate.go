package translate

import (
	"cmp"
	"context"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/pkg/errors"
)

// Translate returns one result for each text, in order. Any number of goroutines may call it.
// The error is for the whole call, such as a wrong option or a cancelled context; a text that
// cannot be translated has its own in [Result.Err].
func (m *Model) Translate(ctx context.Context, texts []string, options Options) ([]Result, error) {
	return Ensemble{m}.Translate(ctx, texts, options)
}

// TranslateInputs is [Model.Translate] for texts with features. A model that was trained with
// features must be called this way.
func (m *Model) TranslateInputs(ctx context.Context, inputs []Input, options Options) ([]Result, error) {
	return Ensemble{m}.TranslateInputs(ctx, inputs, options)
}

// Ensemble translates with the mean of several models' probabilities. They must have the same
// vocabularies, as models have that were trained on one corpus with different seeds or sizes.
// The first model tokenises, and sets the number of threads and the defaults of the [Options].
type Ensemble []*Model

// Translate is [Model.Translate] with all the models.
func (e Ensemble) Translate(ctx context.Context, texts []string, options Options) ([]Result, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	if slices.Contains(e[0].file.Description.Inputs, modelfile.FeaturesInput) {
		return nil, errors.New("the model was trained with features: pass them to TranslateInputs")
	}
	inputs := make([]Input, len(texts))
	for i, t := range texts {
		inputs[i].Text = t
	}
	return e.TranslateInputs(ctx, inputs, options)
}

// TranslateInputs is [Model.TranslateInputs] with all the models.
func (e Ensemble) TranslateInputs(ctx context.Context, inputs []Input, options Options) ([]Result, error) {
	options, err := e.prepare(options)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(inputs))
	for i, input := range inputs {
		results[i] = Result{Input: input, Line: cmp.Or(input.Line, i+1)}
	}
	if err := e.answer(ctx, results, options); err != nil {
		return nil, err
	}
	return results, nil
}

// Check says why the models cannot translate together, if they cannot.
func (e Ensemble) Check() error {
	if len(e) == 0 || slices.ContainsFunc(e, func(m *Model) bool { return !m.usable() }) {
		return errors.WithStack(errNoModel)
	}
	if slices.ContainsFunc(e, func(m *Model) bool { return m.file.Description.Sound != nil }) {
		return errors.New("the model hears speech, and reads no text: use gorgoseq transcribe, or package speech")
	}
	for i, m := range e[1:] {
		if m.sidesDigest() != e[0].sidesDigest() {
			return errors.Errorf("model %d has other vocabularies than model 1: an ensemble needs the same "+
				"training data, token settings and source prefix", i+2)
		}
	}
	return nil
}

// prepare checks the models, and resolves the options.
func (e Ensemble) prepare(options Options) (Options, error) {
	if err := e.Check(); err != nil {
		return options, err
	}
	options, err := options.resolve(e[0].file.Origin.Generation)
	_, lacksPair := e.reader().file.TaskBetween(options.From, options.To)
	return options, cmp.Or(err, lacksPair, options.Allow.check(e.reader(), options.Lexicon))
}
