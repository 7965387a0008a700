package translate

import (
	"cmp"
	"context"
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
)

const (
	// defaultBatchRows is the number of hypotheses in a batch, unless the caller sets its size.
	defaultBatchRows = 320
	// maxBatchCells bounds a batch's hypotheses times its longest source, and so its memory.
	maxBatchCells = 1 << 16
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
// The first model sets the number of threads.
type Ensemble []*Model

// Translate is [Model.Translate] with all the models.
func (e Ensemble) Translate(ctx context.Context, texts []string, options Options) ([]Result, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	if slices.Contains(e[0].description.Inputs, featuresInput) {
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
		results[i] = Result{Input: input, Line: i + 1}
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
	for i, m := range e[1:] {
		if m.sidesDigest() != e[0].sidesDigest() {
			return errors.Errorf("model %d has other vocabularies than model 1: an ensemble needs the same "+
				"training data and token settings", i+2)
		}
	}
	return nil
}

// prepare checks the models, and resolves the options.
func (e Ensemble) prepare(options Options) (Options, error) {
	options, err := options.resolve()
	return options, cmp.Or(e.Check(), err)
}

// request is an input that is ready for the search.
type request struct {
	result *Result
	ids    []int // with the end token
}

// answer completes the results that have no error yet. Inputs of like length are decoded together.
func (e Ensemble) answer(ctx context.Context, results []Result, o Options) error {
	if err := ctx.Err(); err != nil {
		return errors.WithStack(err)
	}
	var requests []request
	for i := range results {
		if ids := e[0].read(&results[i]); ids != nil {
			requests = append(requests, request{&results[i], ids})
		}
	}
	slices.SortStableFunc(requests, func(a, b request) int { return len(b.ids) - len(a.ids) })
	for len(requests) > 0 {
		size := min(cmp.Or(o.BatchSize, defaultBatchRows/o.Beam), maxBatchCells/(o.Beam*len(requests[0].ids)))
		size = min(max(size, 1), len(requests))
		if err := e.search(ctx, requests[:size], o); err != nil {
			return err
		}
		requests = requests[size:]
	}
	return nil
}

// search decodes one batch.
func (e Ensemble) search(ctx context.Context, batch []request, o Options) error {
	first := e[0]
	sources := make([][]int, len(batch))
	sentences := make([]seq2seq.Sentence, len(batch))
	for i, r := range batch {
		sources[i] = r.ids
		limit := cmp.Or(o.MaxLength, first.description.Length.limit(len(r.ids)-1))
		sentences[i] = seq2seq.Sentence{Limit: limit, SourceLength: len(r.ids), ID: int64(r.result.Line)}
	}
	// Different subwords can spell one text, so an n-best list is drawn from the whole beam.
	wanted := 1
	if o.NBest > 1 {
		wanted = o.Beam
	}
	found, err := e.hypotheses(ctx, seq2seq.SourceFeed(sources), sentences, seq2seq.SearchOptions{
		Start: startID, End: endID, Banned: first.unwritable,
		Width: o.Beam, NBest: wanted,
		LengthPenalty: *o.LengthPenalty, CoveragePenalty: o.CoveragePenalty,
		Temperature: o.Temperature, Seed: o.Seed,
		Alignments: o.Alignments, Threads: first.threads,
	})
	if err != nil {
		return err
	}
	for i, r := range batch {
		if r.result.Hypotheses = first.write(found[i], o); len(found[i]) == 0 {
			r.result.Err = errors.New("the model gives no output any probability")
		}
	}
	return nil
}

func (e Ensemble) hypotheses(ctx context.Context, feed nn.Feed, sentences []seq2seq.Sentence, o seq2seq.SearchOptions) ([][]seq2seq.Hypothesis, error) {
	if len(e) == 1 {
		return e[0].predictor.Search(ctx, feed, sentences, o)
	}
	steppers := make([]seq2seq.Stepper, len(e))
	for i, m := range e {
		var err error
		if steppers[i], err = m.predictor.Start(ctx, feed, seq2seq.StartOptions{Threads: o.Threads}); err != nil {
			return nil, err
		}
	}
	return seq2seq.Search(ctx, seq2seq.Ensemble(steppers...), sentences, o)
}

// write spells out the best hypotheses that have distinct texts.
func (m *Model) write(found []seq2seq.Hypothesis, o Options) []Hypothesis {
	var hypotheses []Hypothesis
	for _, f := range found {
		h := Hypothesis{
			Tokens: m.target.Vocabulary.Tokens(f.IDs),
			Score:  f.Score, LogProbability: f.LogProbability, Truncated: f.Truncated,
		}
		h.Text = m.target.Tokenizer.Join(h.Tokens)
		if o.Alignments {
			h.Alignment = f.Alignments[:len(f.IDs)]
		}
		if !slices.ContainsFunc(hypotheses, func(other Hypothesis) bool { return other.Text == h.Text }) {
			hypotheses = append(hypotheses, h)
		}
		if len(hypotheses) == o.NBest {
			break
		}
	}
	return hypotheses
}
