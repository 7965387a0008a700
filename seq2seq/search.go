package seq2seq

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
)

// MaxWidth is the widest beam.
const MaxWidth = 1024

// SearchOptions are the settings of [Search]. The zero value decodes greedily.
type SearchOptions struct {
	// Start is the id that the first step is fed, and End the id that ends a hypothesis.
	Start, End int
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
	// Temperature, if positive, draws Width independent samples from softmax(logits / Temperature)
	// in place of the beam. They may repeat, and are scored as a beam's hypotheses are.
	Temperature float64
	// TopK, if positive, draws only among so many of the likeliest tokens, up to [MaxWidth]. TopP, if
	// positive, then keeps the fewest whose chances add up to this share. Both need a Temperature.
	TopK int
	TopP float64
	// Seed decides the samples, together with each sentence's ID.
	Seed uint64
	// Alignments asks for each hypothesis's attention, if the model has any.
	Alignments bool
	// RoundShapes is [StartOptions.RoundShapes], for [Predictor.Search].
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
	// Score ranks the hypotheses. It is LogProbability with the penalties applied.
	Score float64
	// LogProbability is the sum of TokenScores.
	LogProbability float64
	// TokenScores has the log-probability of each id and then, unless Truncated, that of End.
	TokenScores []float64
	// Alignments has the attention over the source for each entry of TokenScores, if it was asked for.
	Alignments [][]float64
	// Truncated reports that the hypothesis reached the sentence's Limit without ending.
	Truncated bool
}

// Search decodes the sentences of a model that has not been stepped yet, and returns the hypotheses
// of each, best first. sentences describes the rows of the model's batch, in order. A sentence has no
// hypothesis only if all came to a point where no allowed token had any probability. The model cannot
// be stepped afterwards.
//
// Each step extends a sentence's live hypotheses by every token. An extension by End that is among
// the Width likeliest has ended, and its score is final. The Width likeliest of the others live on.
// The sentence leaves the batch once Width hypotheses have ended and its [Stop] is met,
// or at its Limit, where the live ones compete as they are. So width 1 is greedy decoding,
// and a sentence's results are the same bits in any batch and on any number of threads.
func Search(ctx context.Context, model Stepper, sentences []Sentence, options SearchOptions) (results [][]Hypothesis, err error) {
	defer op.Catch(&err)
	if model == nil {
		return nil, errors.WithStack(errNoModel)
	}
	if err := cmp.Or(options.resolve(), checkLimits(sentences)); err != nil {
		return nil, err
	}
	if e, ok := model.(*ensemble); ok {
		e.unknown = options.Unknown
	}
	beams := make([]beam, len(sentences))
	s := search{model: model, options: &options, width: 1}
	for i, sentence := range sentences {
		beams[i] = newBeam(sentence, &options)
		s.beams = append(s.beams, &beams[i])
	}
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	finish(model)
	results = make([][]Hypothesis, len(beams))
	for i := range beams {
		results[i] = beams[i].best(options.NBest)
	}
	return results, nil
}

var errNoModel = errors.New("a search needs a model")

// resolve fills in the defaults, and refuses what is out of range.
func (o *SearchOptions) resolve() error {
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
	return cmp.Or(o.checkTruncation(), checkPenalties(o.LengthPenalty, o.CoveragePenalty))
}

func (o *SearchOptions) checkTruncation() error {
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

func (o *SearchOptions) samples() bool { return o.Temperature > 0 }

// search is the sentences that are still in the batch.
type search struct {
	model   Stepper
	options *SearchOptions
	beams   []*beam
	width   int // rows per sentence

	ranking   ranking
	rows, ids []int
}

func (s *search) run(ctx context.Context) error {
	if err := s.feedFirst(ctx); err != nil {
		return err
	}
	// A beam starts from one row; samples are independent, and start from one each.
	width := 1
	if s.options.samples() {
		width = s.options.Width
	}
	for step := 0; ; step++ {
		if s.collect(width); len(s.beams) == 0 {
			return nil
		}
		if err := s.model.Keep(s.rows, width); err != nil {
			return err
		}
		if err := s.step(ctx, step); err != nil {
			return err
		}
		width = s.options.Width
	}
}

// opening is what every hypothesis is fed before its first choice.
func (o *SearchOptions) opening() []int { return append([]int{o.Start}, o.First...) }

// feedFirst steps the model through the opening, up to its last id, with which the beams start.
func (s *search) feedFirst(ctx context.Context) error {
	for _, id := range s.options.opening()[:len(s.options.First)] {
		if s.collect(1); len(s.beams) == 0 {
			return nil
		}
		if err := s.model.Keep(s.rows, 1); err != nil {
			return err
		}
		if _, err := predict(ctx, s.model, slices.Repeat([]int{id}, len(s.rows))); err != nil {
			return err
		}
	}
	return nil
}

// collect drops the sentences that are done, and lists the rows to keep with their next ids.
// A sentence that has too few hypotheses is filled up with copies, which nothing reads.
func (s *search) collect(width int) {
	s.rows, s.ids = s.rows[:0], s.ids[:0]
	for i, b := range s.beams {
		if len(b.live) == 0 {
			continue
		}
		for slot := range width {
			p := &b.live[min(slot, len(b.live)-1)]
			s.rows, s.ids = append(s.rows, i*s.width+p.parent), append(s.ids, p.id)
		}
	}
	s.beams = slices.DeleteFunc(s.beams, func(b *beam) bool { return len(b.live) == 0 })
	s.width = width
}

func (s *search) step(ctx context.Context, step int) error {
	o := s.options
	p, err := predict(ctx, s.model, s.ids)
	if err != nil {
		return err
	}
	if err := p.suits(o.End, o.CoveragePenalty); err != nil {
		return err
	}
	if err := checkIDs(p.vocabulary(), "a banned token", o.Banned...); err != nil {
		return err
	}

	if err := s.ranking.fill(p.Logits, o, s); err != nil {
		return errors.WithMessagef(err, "step %d", step+1)
	}

	var alignments []float64
	if p.Alignments != nil && (o.Alignments || o.CoveragePenalty != 0) {
		alignments = nn.Float64s(p.Alignments)
	}
	for i, b := range s.beams {
		b.advance(outlook{&s.ranking, alignments, i * s.width})
	}
	return nil
}

func (s *search) constraint(row int) Constraint {
	return s.beams[row/s.width].constraint(row % s.width)
}
func (s *search) uniform(row int) float64 { return s.beams[row/s.width].uniform(row % s.width) }

func checkIDs(vocabulary int, what string, ids ...int) error {
	for _, id := range ids {
		if id < 0 || id >= vocabulary {
			return errors.Errorf("%s has the id %d, outside the vocabulary of %d", what, id, vocabulary)
		}
	}
	return nil
}
