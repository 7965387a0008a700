package translate

import (
	"cmp"
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/steer"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// Rescore returns one result for each pair, in order. Its one hypothesis is the pair's target, with
// the scores that a search with the default [Options] gives to the same tokens, and no confidence.
// A pair is scored whole, with no stand-ins. A target that the model cannot write gets [ErrNoOutput].
// Errors are as in [Model.Translate]. Only a blank pair may have a blank source, and it has no token scores.
func (m *Model) Rescore(ctx context.Context, pairs []text.Example) ([]Result, error) {
	return Ensemble{m}.Rescore(ctx, pairs)
}

// RescoreStream is [Model.Rescore] for rows as they arrive, by the rules of [Model.Stream]. The
// reader's format must name a source and a target.
func (m *Model) RescoreStream(ctx context.Context, rows *text.Reader, emit func([]Result) error) error {
	return Ensemble{m}.RescoreStream(ctx, rows, emit)
}

// Rescore is [Model.Rescore] with all the models.
func (e Ensemble) Rescore(ctx context.Context, pairs []text.Example) ([]Result, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	results, targets := make([]Result, len(pairs)), make([]string, len(pairs))
	for i, p := range pairs {
		results[i], targets[i] = Result{Input: Input{Text: p.Source, Features: p.Features}, Line: i + 1}, p.Target
	}
	if err := e.rescore(ctx, results, targets); err != nil {
		return nil, err
	}
	return results, nil
}

// RescoreStream is [Model.RescoreStream] with all the models.
func (e Ensemble) RescoreStream(ctx context.Context, rows *text.Reader, emit func([]Result) error) error {
	if err := e.Check(); err != nil {
		return err
	}
	if emit == nil {
		return errors.WithStack(errNoStream)
	}
	return stream(ctx, rows, func(text.Example) int { return 1 }, func(w window) error {
		if err := e.rescore(ctx, w.results, w.targets); err != nil {
			return err
		}
		return emit(w.results)
	})
}

// rescore completes the results that have no error yet, by a search that may write nothing but their targets.
func (e Ensemble) rescore(ctx context.Context, results []Result, targets []string) error {
	defaults, err := e.prepare(Options{})
	if err != nil {
		return err
	}
	c, err := e.newCall(ctx, defaults)
	if err != nil {
		return err
	}
	for i := range results {
		r := c.reader.request(&results[i], defaults)
		if r.result.Err = cmp.Or(r.result.Err, r.setTarget(targets[i], c.models.mostOutput())); r.result.Err != nil {
			r.result.Hypotheses = nil
		} else if r.Source != nil {
			c.requests = append(c.requests, r)
		}
	}
	if err := c.decoder.Score(ctx, searchesOf(c.requests)); err != nil {
		return err
	}
	for _, r := range c.requests {
		r.writeScores()
	}
	return nil
}

// setTarget makes a target the request's only output, and its result's hypothesis.
func (r *request) setTarget(target string, limit int) error {
	if len(target) > text.MaxLineBytes || !utf8.ValidString(target) {
		return errors.Errorf("the target must be UTF-8 of at most %d bytes", text.MaxLineBytes)
	}
	tokens := r.Speller.SpellOut(r.Speller.SplitOutput(target))
	ids, unwritable := r.Speller.IDs(tokens)
	switch unwritable = cmp.Or(unwritable, r.Speller.FirstChanged(target)); {
	case len(tokens) > limit:
		return errors.Errorf("the target has %d tokens, and the limit is %d", len(tokens), limit)
	case len(tokens) > 0 && r.Source == nil:
		return errors.New("the source is blank, but there is a target")
	case unwritable != "":
		return errors.WithStack(explained{fmt.Sprintf("the model cannot write %q in the target", unwritable), ErrNoOutput})
	}
	r.Limit, r.Constraint = len(ids)+1, seq2seq.StartWith(ids, steer.TokensLeft(0))
	r.result.Hypotheses = []Hypothesis{{Text: r.Speller.Text(ids), Tokens: tokens}}
	return nil
}

func (r *request) writeScores() {
	if len(r.Outputs) == 0 {
		r.result.Hypotheses, r.result.Err = nil, errors.WithStack(explained{"the model gives the target no probability", ErrNoOutput})
		return
	}
	h, f := &r.result.Hypotheses[0], r.Outputs[0]
	h.Score, h.LogProbability, h.TokenScores = f.Score, f.LogProbability, f.TokenScores
}
