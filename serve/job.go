package serve

import (
	"context"
	"net/http"

	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// job is the work that a request asks for, in any protocol.
type job struct {
	model      *served
	options    translate.Options
	source     string // the language of the pair that the request has chosen, if that is known
	inputs     []translate.Input
	mostTokens int // in an answer, unless it is 0
}

// addTexts adds inputs that are only text.
func (j *job) addTexts(texts ...string) error {
	if j.model.readsFeatures {
		return errors.New(`the model was trained with features: send {"source": ..., "features": ...} as the inputs of POST /`)
	}
	for _, text := range texts {
		j.inputs = append(j.inputs, translate.Input{Text: text})
	}
	return nil
}

// admit checks a job against the limits, gives it its share of the queue, and returns the context to run it in.
// The function must be called once, when the job has ended.
func (x *exchange) admit(j *job) (context.Context, func(), error) {
	x.endParsing()
	if err := x.limits.checkOptions(j.options); err != nil {
		return nil, nil, err
	}
	if err := x.limits.checkCount(len(j.inputs)); err != nil {
		return nil, nil, err
	}
	if err := checkAnswerSize(j.inputs, j.options); err != nil {
		return nil, nil, err
	}
	if err := x.weigh(max(weightOf(j.inputs), 1)); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(x.r.Context(), x.limits.RequestTimeout)
	j.model.requests.Add(1)
	return ctx, func() { cancel(); j.model.requests.Add(-1) }, nil
}

// weigh raises the request's share of the queue to a weight.
func (x *exchange) weigh(weight int) error {
	more := min(weight, x.limits.MaxInputs) - x.weight
	if more <= 0 {
		return nil
	}
	if !x.admission.take(more) {
		return errBusy
	}
	x.weight += more
	markWorking(x.r)
	return nil
}

// run returns a result for each input.
func (x *exchange) run(j *job) ([]translate.Result, error) {
	ctx, cancel, err := x.admit(j)
	if err != nil {
		return nil, err
	}
	defer cancel()
	results, err := j.model.Ensemble.TranslateInputs(ctx, j.inputs, j.options)
	if err != nil && len(j.inputs) > 1 {
		results, err = j.runSingly(ctx)
	}
	for i := range results {
		x.review(j, &results[i])
	}
	return results, err
}

// review counts a result that has failed, and fails one that is too long. The search limits only each
// sentence, and a result does not say where its text could be cut.
func (x *exchange) review(j *job, r *translate.Result) {
	for _, h := range r.Hypotheses {
		if j.mostTokens > 0 && len(h.Tokens) > j.mostTokens {
			r.Hypotheses, r.Err = nil, errors.Errorf("the sentences together need more than %d tokens: "+
				"allow more, or limit each sentence with max_length", j.mostTokens)
		}
	}
	if r.Err != nil {
		x.metrics.failedInputs.Inc()
	}
}

// runSingly follows a call that has failed as a whole, as when one input makes the network give NaN,
// so that only the inputs at fault get the error.
func (j *job) runSingly(ctx context.Context) (results []translate.Result, err error) {
	if _, err := j.model.Ensemble.TranslateInputs(ctx, nil, j.options); err != nil {
		return nil, err // the options are at fault, or the context has ended
	}
	for i, input := range j.inputs {
		input.Line = i + 1
		alone, err := j.model.Ensemble.TranslateInputs(ctx, []translate.Input{input}, j.options)
		if ctx.Err() != nil {
			return nil, errors.WithStack(ctx.Err())
		}
		if err != nil {
			alone = []translate.Result{{Input: input, Line: input.Line, Err: err}}
		}
		results = append(results, alone...)
	}
	return results, nil
}

// runAll is run for a protocol that has no place for one input's error.
func (x *exchange) runAll(j *job) ([]translate.Result, error) {
	results, err := x.run(j)
	for _, r := range results {
		if r.Err != nil {
			return nil, errors.WithMessagef(r.Err, "input %d", r.Line)
		}
	}
	return results, err
}

// stream runs a job of one input, and sends its text as it becomes certain, up to the first of the stops.
// It returns the result, and the last piece, which it has not sent.
func (x *exchange) stream(j *job, s stops, send func(piece string) error) (result translate.Result, last string, err error) {
	ctx, cancel, err := x.admit(j)
	if err != nil {
		return result, "", err
	}
	defer cancel()
	cutter := cutter{stops: s}
	for piece, err := range j.model.Ensemble.Pieces(ctx, j.inputs[0], j.options) {
		if err != nil {
			return result, "", err
		}
		if piece.Result != nil {
			x.review(j, piece.Result)
			last = cutter.next(piece.Text)
			return *piece.Result, last + cutter.held, piece.Result.Err
		}
		if text := cutter.next(piece.Text); text != "" {
			if err := send(text); err != nil {
				return result, "", err
			}
		}
	}
	return result, "", refuse(http.StatusInternalServerError, "the answer has no last piece")
}
