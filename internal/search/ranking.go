package search

import (
	"context"
	"math"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// bandLogits is about the fewest logits that are worth ranking on another thread.
const bandLogits = 512

// ranking holds a few choices for each row, with their log-probabilities. It reads raw logits, so
// no log-softmax of the whole vocabulary is ever stored.
type ranking struct {
	rows, depth int
	ids         []int     // [rows, depth]
	scores      []float64 // [rows, depth]; -Inf for a token that cannot be chosen
	gains       []float64 // [rows, depth]; what renormalising and the repetition penalty add to the scores
}

// at returns a row's choice of some rank. Past the last, the score is -Inf.
func (r *ranking) at(row, rank int) (id int, score float64) {
	if rank >= r.depth {
		return 0, math.Inf(-1)
	}
	return r.ids[row*r.depth+rank], r.scores[row*r.depth+rank]
}

func (r *ranking) gain(row, rank int) float64 { return r.gains[row*r.depth+min(rank, r.depth-1)] }

// fill chooses the likeliest tokens of each row, best first, or draws one if the options sample.
// It overwrites the logits.
func (r *ranking) fill(ctx context.Context, logits *tensor.Dense, s *Search) (err error) {
	r.rows, r.depth = logits.Shape()[0], 0
	for _, b := range s.beams {
		r.depth = min(max(r.depth, b.options.depth()), logits.Shape()[1])
	}
	size := r.rows * r.depth
	r.ids, r.scores = slices.Grow(r.ids[:0], size)[:size], slices.Grow(r.scores[:0], size)[:size]
	r.gains = slices.Grow(r.gains[:0], size)[:size]
	switch {
	case s.deferral.Layer != nil:
		s.deferral.Layer.Use(s.options.Threads, func(screen *kernel.Screen) { err = r.chooseScreened(ctx, screen, nn.Data[float32](logits), s) })
	case logits.Dtype() == tensor.Float64:
		choose(r, nn.Data[float64](logits), s)
	default:
		choose(r, nn.Data[float32](logits), s)
	}
	if err == nil && slices.ContainsFunc(r.scores, math.IsNaN) {
		return errors.WithStack(errNotFinite)
	}
	return err
}

// depth is how many of a row's best a beam may look at: those that end leave it.
func (o *Options) depth() int { return o.Width + 1 + len(o.OtherEnds) }

// probes reports whether a row's coming step gives [Hypothesis.Probed].
func (b *beam) probes(row int) bool { return b.options.Probe > 0 && b.steps == 0 && row == 0 }

func choose[T kernel.Float](r *ranking, logits []T, s *Search) {
	kernel.Bands(s.options.Threads, r.rows, bandLogits*r.rows/len(logits), func(from, to int) {
		for row := from; row < to; row++ {
			chooseRow(r, rowOf(logits, row, r.rows), s, row)
		}
	})
}

func chooseRow[T kernel.Float](r *ranking, logits []T, s *Search, row int) {
	b, own := s.beamOf(row)
	o := b.options
	line := logitRow[T]{logits, b.constraint(own), o.End}
	// The sum comes before any token is ruled out, so that scores stay the model's own.
	logTotal := float64(kernel.For[T]().LogSumExp(logits))
	if b.probes(own) {
		b.probed = logProbability(float64(logits[o.Probe]), logTotal)
	}
	unpenalized, gain := line.penalize(b, own, logTotal), 0.0
	if o.Renormalize {
		gain = line.renormalize(o, logTotal, unpenalized != nil)
	}
	for _, end := range o.OtherEnds {
		excludedBy(line.constraint, end, line.ruleOut)
	}
	for _, id := range o.Banned {
		line.ruleOut(id)
	}
	ids := r.ids[row*r.depth:][:r.depth]
	if o.samples() {
		ids = ids[:1]
		ids[0] = drawIndex(line.weights(o), b.uniform(own))
	} else {
		line.likeliest(ids)
	}
	for rank, id := range ids {
		logit, at := float64(logits[id]), row*r.depth+rank
		r.gains[at] = gain
		if before, isPenalized := unpenalized[id]; isPenalized && isFinite(logit) {
			r.gains[at], logit = gain+logit-float64(before), float64(before)
		}
		r.scores[at] = logProbability(logit, logTotal)
	}
}

// logitRow is the logits of one hypothesis. A token is ruled out by setting its logit to -Inf.
type logitRow[T kernel.Float] struct {
	logits     []T
	constraint Constraint // nil if there is none
	end        int
}

func (l logitRow[T]) ruleOut(id int) { l.logits[id] = T(math.Inf(-1)) }

// enforce rules a token out if the constraint refuses it, and reports whether that changed anything.
func (l logitRow[T]) enforce(id int) bool {
	allowed := true
	switch {
	case math.IsInf(float64(l.logits[id]), -1):
	case id == l.end:
		allowed = l.constraint.CanEnd()
	default:
		_, allowed = l.constraint.Next(id)
	}
	if !allowed {
		l.ruleOut(id)
	}
	return !allowed
}

// keepListed rules out all but End and the ids that the constraint lists, if it lists any.
func (l logitRow[T]) keepListed() {
	ids, listed := choicesOf(l.constraint)
	if !listed {
		return
	}
	for id := range l.logits {
		if len(ids) > 0 && ids[0] == id {
			ids = ids[1:]
		} else if id != l.end {
			l.ruleOut(id)
		}
	}
}

// enforceAll rules out every token that the constraint refuses.
func (l logitRow[T]) enforceAll() {
	if l.constraint == nil {
		return
	}
	l.keepListed()
	for id := range l.logits {
		l.enforce(id)
	}
}

// hopefulRounds is how often a row is ranked again without its refused tokens, before the constraint is
// asked about the whole vocabulary.
const hopefulRounds = 4

// likeliest fills ids with the best tokens that the constraint allows. Most constraints refuse few
// tokens, so it asks only about the best, and ranks again if one of them was refused.
func (l logitRow[T]) likeliest(ids []int) {
	if l.constraint == nil {
		kernel.TopK(ids, l.logits)
		return
	}
	l.keepListed()
	if _, isList := l.constraint.(*List); isList { // it allows all that it lists
		l.enforce(l.end)
		kernel.TopK(ids, l.logits)
		return
	}
	for range hopefulRounds {
		kernel.TopK(ids, l.logits)
		refused := false
		for _, id := range ids {
			refused = l.enforce(id) || refused
		}
		if !refused {
			return
		}
	}
	l.enforceAll()
	kernel.TopK(ids, l.logits)
}

var errNotFinite = errors.New("the model's logits hold NaN or +Inf")

// logProbability is NaN if the row holds NaN or +Inf, and -Inf if it holds nothing but -Inf.
func logProbability(logit, logTotal float64) float64 {
	switch {
	case math.IsInf(logTotal, 1):
		return math.NaN()
	case math.IsInf(logTotal, -1):
		return logTotal
	}
	return logit - logTotal
}
