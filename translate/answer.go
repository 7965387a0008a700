package translate

import (
	"cmp"
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/decode"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/segment"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/steer"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// call is one translation of some inputs. It turns each into requests, one for each sentence, searches them all
// together, and joins their outputs.
type call struct {
	models Ensemble
	reader *Model
	// options have the model's own constraints too, and steering is made from them. A lexicon's answer
	// need only meet the caller's, which are in given.
	options         Options
	steering, given steering
	lexicon         *lexiconTable
	rules           segment.Rules // those that all its inputs share
	task            string        // of the pair of languages that the options choose
	decoder         *decode.Decoder

	requests []*request
	cut      []cutInput
}

func (e Ensemble) newCall(ctx context.Context, o Options) (*call, error) {
	if err := ctx.Err(); err != nil {
		return nil, errors.WithStack(err)
	}
	e, err := e.inLanguages(o)
	if err != nil {
		return nil, err
	}
	c := &call{models: e, reader: e.reader(), options: o.constrainedBy(e[0].file.Origin.Generation)}
	c.decoder = e.decoder(c.options)
	c.task, _ = c.reader.file.TaskBetween(o.From, o.To) // prepare has checked
	c.given, c.lexicon = c.reader.steering(o), o.Lexicon.table(c.reader)
	c.steering = c.given
	c.steering.Options = c.options
	c.rules = c.reader.rules()
	c.rules.Copies, c.rules.Glossary, c.rules.Banned = c.reader.file.Network.Copies(), o.Glossary.terms(), steer.BannedTexts(o.Ban)
	return c, nil
}

// answer completes the results that have no error yet.
func (e Ensemble) answer(ctx context.Context, results []Result, o Options) error {
	c, err := e.newCall(ctx, o)
	if err != nil {
		return err
	}
	for i := range results {
		if results[i].Err == nil {
			c.addInput(&results[i])
		}
	}
	return c.run(ctx)
}

func (c *call) addInput(r *Result) {
	input := r.Input.Text
	if typed := c.reader.file.Task(input).Typed; c.task != "" && typed != "" {
		if !strings.EqualFold(strings.TrimSpace(typed), strings.TrimSpace(c.task)) {
			r.Err = errors.Errorf("the text starts with the task %q, but the languages ask for %q: leave one out", strings.TrimSpace(typed), strings.TrimSpace(c.task))
			return
		}
		input = strings.TrimLeftFunc(input[len(typed):], unicode.IsSpace)
	}
	t, body := c.taskOf(input), input
	if t.Typed != "" && c.task == "" {
		body = strings.TrimLeftFunc(input[len(t.Typed):], unicode.IsSpace)
	}
	switch isCut := t.Splits || t.Translates; {
	case strings.TrimSpace(input) == "":
		c.add(r, nil, t, 0)
	case !isCut && c.options.Glossary != nil:
		r.Err = errors.Wrap(c.reader.whyNoTranslator(), "a glossary needs a translation model")
	case !isCut:
		given := r.Input.Text
		r.Input.Text = modelfile.Task{Typed: c.task}.WithTask(input)
		c.add(r, nil, t, 0)
		r.Input.Text = given // the result has it as it was given
	case !c.isInLexicon(r):
		c.addPassage(r, text.Passage{{Text: body}}, t, false)
	}
}

// isInLexicon completes a result if the lexicon has its whole input.
func (c *call) isInLexicon(r *Result) bool {
	whole := *r
	if c.lexicon == nil || c.reader.read(&whole, Options{}) == nil || !c.lexicon.answer(&whole, c.reader.file.Target, c.given) {
		return false
	}
	*r = whole
	return true
}

// addPassage adds a request for each sentence. withParts asks for [Hypothesis.Parts].
func (c *call) addPassage(r *Result, passage text.Passage, t modelfile.Task, withParts bool) {
	switch {
	case len(r.Input.Text) > MaxTextBytes:
		r.Err = tooLong(len(r.Input.Text), "bytes", MaxTextBytes)
	case !utf8.ValidString(r.Input.Text):
		r.Err = errors.WithStack(errNotUTF8)
	default:
		r.Err = cmp.Or(steer.CheckPrefix(r.Input.Prefix), segment.Check(passage))
	}
	if r.Err != nil {
		return
	}
	rules := c.rules
	rules.Whole, rules.Protect, rules.Prefix = !t.Splits, t.Translates, r.Input.Prefix
	plan := segment.Cut(passage, rules)
	input := cutInput{result: r, plan: plan, withParts: withParts, sentences: make([]*request, len(plan.Sentences))}
	for i, s := range plan.Sentences {
		own := &Result{Input: r.Input, Line: r.Line}
		own.Input.Text, own.Input.Prefix = t.WithTask(s.Source), s.Prefix
		input.sentences[i] = c.add(own, s, t, i)
	}
	c.cut = append(c.cut, input)
}

// add reads an input, or the sentence of one with some index, and has it searched if that is needed.
func (c *call) add(result *Result, sentence *segment.Sentence, t modelfile.Task, index int) *request {
	r := c.reader.request(result, c.options)
	r.Sentence, r.Task, r.Index = sentence, t, index
	switch {
	case r.Source == nil:
		steerBlank(result)
	case c.lexicon.answer(result, c.reader.file.Target, c.given):
	default:
		err := c.steering.steer(r, c.reader.file.Description.Length.Limit(len(r.Source)-1))
		r.Limit = min(r.Limit, c.models.mostOutput())
		if result.Err = cmp.Or(err, r.checkAlignments(c.options)); result.Err == nil {
			c.requests = append(c.requests, r)
		}
	}
	return r
}

// run completes the results.
func (c *call) run(ctx context.Context) error {
	if err := c.decode(ctx, c.requests); err != nil {
		return err
	}
	for _, input := range c.cut {
		input.join(c.reader.file.Source, c.options)
	}
	return nil
}

// decode completes the results of some requests.
func (c *call) decode(ctx context.Context, requests []*request) error {
	if err := c.decoder.Run(ctx, searchesOf(requests)); err != nil {
		return err
	}
	for _, r := range requests {
		for _, o := range r.Outputs {
			r.result.Hypotheses = append(r.result.Hypotheses, Hypothesis{
				Text: o.Text, Tokens: o.Tokens, TokenScores: o.TokenScores, Score: o.Score, LogProbability: o.LogProbability,
				Alignment: o.Alignments, Truncated: o.Truncated, HasUnknown: o.HasUnknown,
			})
		}
		r.result.Err = r.Err
		c.models.rate(r, c.options)
	}
	return nil
}
