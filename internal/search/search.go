// Package search is the machinery behind the searches of package seq2seq, which has the contracts.
//
// A [Search] keeps a beam for each sentence, and takes one step at a time. It sees a model as a [Stepper],
// and ranks that model's logits under each hypothesis's [Constraint]. A [Predictor] makes a Stepper from a
// network's graphs: it chooses the shapes that are traced, holds the state between steps, and shares out threads.
package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
)

// Sentence is what a search needs to know of one input.
type Sentence struct {
	// Limit is the most tokens to generate, End included. It must be at least 1.
	Limit int
	// SourceLength, if positive, cuts the batch's padding off the alignments.
	SourceLength int
	// ID identifies the sentence to sampling, so that its draws are the same in any batch.
	ID int64
	// Constraint, if set, limits the hypotheses. A truncated one must meet it too.
	Constraint Constraint
}

// Hypothesis is one output of a search.
type Hypothesis struct {
	// IDs are the tokens, without Start and End.
	IDs []int
	// Score ranks the hypotheses. It is LogProbability with the penalties, and any renormalising, applied.
	Score float64
	// LogProbability is the sum of TokenScores.
	LogProbability float64
	// TokenScores has the log-probability of each id and then, unless Truncated, that of End.
	TokenScores []float64
	// Alignments has the attention over the source for each entry of TokenScores, if it was asked for.
	Alignments [][]float64
	// Truncated reports that the hypothesis reached the sentence's Limit without ending.
	Truncated bool
	// Probed is the log-probability of [Options.Probe].
	Probed float64
}

// Progress is what one step has settled for a sentence.
type Progress struct {
	// Sentence is the sentence's place in the batch that the search began with.
	Sentence int
	// IDs are the further tokens of its best hypothesis that have become certain. Those of all steps join
	// to Hypotheses[0].IDs, unless the sentence ends with no hypothesis.
	IDs []int
	// Ended reports that the sentence has left the search, with these Hypotheses, best first.
	Ended      bool
	Hypotheses []Hypothesis
}

// Search is a search in progress, for one goroutine at a time.
type Search struct {
	model     Stepper
	options   Options
	opening   []int   // the ids that remain to be fed before the one that the beams start from
	beams     []*beam // of the sentences that have rows in the model
	width     int     // rows per sentence
	isWide    bool    // the next step has a row for every hypothesis of a beam
	steps     int     // taken since the opening
	running   int     // sentences that have not ended
	err       error   // of the step that failed
	fillsGaps bool    // see [FillGaps]

	// Each step reuses these.
	ranking            ranking
	deferral           exec.Deferral
	rows, ids, certain []int
	progress           []Progress
}

var errNoModel = errors.New("a search needs a model")

// New returns a search that has taken no step.
func New(model Stepper, sentences []Sentence, options Options) (*Search, error) {
	if model == nil {
		return nil, errors.WithStack(errNoModel)
	}
	if err := cmp.Or(options.resolve(), checkLimits(sentences)); err != nil {
		return nil, err
	}
	if e, ok := model.(*ensemble); ok {
		e.unknown = options.Unknown
	}
	opening, beams := append([]int{options.Start}, options.First...), make([]beam, len(sentences))
	s := &Search{
		model: model, options: options, opening: opening[:len(options.First)], width: 1, running: len(sentences),
		beams: make([]*beam, len(sentences)), progress: make([]Progress, 0, len(sentences)),
		isWide: options.samples(), // a beam starts from one row; samples are independent, and start from one each
	}
	decodings := decodingsOf(model)
	s.fillsGaps = len(decodings) > 0 && decodings[0].fillsGaps
	for i, sentence := range sentences {
		beams[i] = newBeam(i, sentence, opening[len(options.First)], &options)
		s.beams[i] = &beams[i]
	}
	return s, nil
}

// Run steps a search to its end, and returns the hypotheses of each sentence.
func Run(ctx context.Context, model Stepper, sentences []Sentence, options Options) ([][]Hypothesis, error) {
	s, err := New(model, sentences, options)
	if err != nil {
		return nil, err
	}
	results := make([][]Hypothesis, len(sentences))
	for !s.Done() {
		progress, err := s.Step(ctx)
		if err != nil {
			return nil, err
		}
		for _, p := range progress {
			results[p.Sentence] = p.Hypotheses
		}
	}
	return results, nil
}

// Done reports whether every sentence has ended.
func (s *Search) Done() bool { return s.running == 0 }

// Step runs the model once, and reports on the sentences that have new certain tokens or have ended. The next
// step overwrites the report and its IDs, but no Hypotheses. After an error, every step returns that error.
func (s *Search) Step(ctx context.Context) ([]Progress, error) {
	s.progress, s.certain = s.progress[:0], s.certain[:0]
	if s.err == nil && !s.Done() {
		s.err = s.step(ctx)
	}
	return s.progress, s.err
}

func (s *Search) step(ctx context.Context) (err error) {
	defer op.Catch(&err)
	width := 1
	if len(s.opening) == 0 && s.isWide {
		width = s.options.Width
	}
	s.collect(width)
	if err := s.model.Keep(s.rows, width); err != nil {
		return err
	}
	if len(s.opening) > 0 {
		_, err := predict(s.deferring(ctx), s.model, slices.Repeat(s.opening[:1], len(s.rows)))
		s.opening = s.opening[1:]
		return err
	}
	if err := s.extend(ctx); err != nil {
		return err
	}
	if s.report(); s.Done() {
		finish(s.model)
	}
	return nil
}

// collect drops the sentences that are done, and lists the rows to keep with their next ids.
// A sentence that has too few hypotheses is filled up with copies, which nothing reads.
func (s *Search) collect(width int) {
	s.rows, s.ids = s.rows[:0], s.ids[:0]
	kept, end := s.beams[:0], len(s.beams)
	for i := 0; i < end; i++ {
		from := i
		for s.fillsGaps && len(s.beams[from].live) == 0 && end > i+1 {
			end--
			from = end
		}
		b := s.beams[from]
		if len(b.live) == 0 {
			continue
		}
		for slot := range width {
			p := &b.live[min(slot, len(b.live)-1)]
			s.rows, s.ids = append(s.rows, from*s.width+p.parent), append(s.ids, p.id)
		}
		kept = append(kept, b)
	}
	clear(s.beams[len(kept):])
	s.beams = kept
	s.width = width
}

// extend predicts the next token of every row, and advances the beams.
func (s *Search) extend(ctx context.Context) error {
	s.steps, s.isWide = s.steps+1, true
	p, err := predict(s.deferring(ctx), s.model, s.ids)
	if err != nil {
		return err
	}
	var o *Options // joined searches have several
	needsAlignments := false
	for _, b := range s.beams {
		if b.options == o {
			continue
		}
		o = b.options
		if err := cmp.Or(p.suits(o.End, o.CoveragePenalty), CheckIDs(p.vocabulary(), "a banned token", o.Banned...), CheckIDs(p.vocabulary(), "the probe", o.Probe),
			CheckIDs(p.vocabulary(), "an end", o.OtherEnds...)); err != nil {
			return err
		}
		needsAlignments = needsAlignments || o.Alignments || o.CoveragePenalty != 0
	}

	if err := s.ranking.fill(ctx, p.Logits, s); err != nil {
		return errors.WithMessagef(err, "step %d", s.steps)
	}

	var alignments []float64
	if p.Alignments != nil && needsAlignments {
		alignments = nn.Float64s(p.Alignments)
	}
	for i, b := range s.beams {
		b.advance(outlook{&s.ranking, alignments, i * s.width})
	}
	return nil
}

// report lists what the step has settled.
func (s *Search) report() {
	for _, b := range s.beams {
		p, from := Progress{Sentence: b.index, Ended: len(b.live) == 0}, len(s.certain)
		if p.Ended {
			p.Hypotheses = b.best(b.options.NBest)
			s.running--
		}
		s.certain = b.appendCertain(s.certain)
		if p.IDs = slices.Clip(s.certain[from:]); p.Ended || len(p.IDs) > 0 {
			s.progress = append(s.progress, p)
		}
	}
}

// beamOf returns the beam that has a row of the batch, and which of its rows that is.
func (s *Search) beamOf(row int) (*beam, int) { return s.beams[row/s.width], row % s.width }
