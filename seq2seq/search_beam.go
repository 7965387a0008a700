package seq2seq

import (
	"cmp"
	"math"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/kernel"
	"github.com/gorgoseq/gorgoseq/internal/op"
)

// usualSteps is how many steps a beam has room for at first.
const usualSteps = 16

// beam keeps the books of one sentence.
type beam struct {
	Sentence
	options *SearchOptions

	steps    int
	tokens   []token     // every token that was chosen, as a tree
	attended [][]float64 // the alignment of each of tokens, if they are asked for
	live     []prefix    // live[i] is in the sentence's row i; none once the sentence is done
	finished []result

	spare []prefix
	heads []int // for each live prefix, the rank of its best extension that is still to be taken
}

// token is the last of a path through beam.tokens.
type token struct {
	previous, id int // previous is -1 for a first token
	score        float64
}

// prefix is a hypothesis so far.
type prefix struct {
	last           int // in beam.tokens
	id             int // of the last token
	length         int // in tokens
	parent         int // the row of the sentence that it extends
	sample         int // which of the sentence's samples it is
	logProbability float64
	coverage       []float64  // the attention summed over the steps, if a penalty needs it
	constraint     Constraint // on the rest; nil if there is none
}

// result is a hypothesis that has left the beam.
type result struct {
	last                  int // in beam.tokens
	score, logProbability float64
	truncated             bool
}

// outlook is one step's predictions for the rows of a sentence.
type outlook struct {
	ranking    *ranking
	alignments []float64 // of the whole batch; nil if they are not needed
	first      int       // the sentence's first row
}

func (o outlook) choice(row, rank int) (id int, score float64) {
	return o.ranking.at(o.first+row, rank)
}

func (o outlook) alignment(row int) []float64 {
	return rowOf(o.alignments, o.first+row, o.ranking.rows)
}

func newBeam(sentence Sentence, options *SearchOptions) beam {
	first := prefix{last: -1, id: options.opening()[len(options.First)], length: len(options.First), constraint: sentence.Constraint}
	b := beam{
		Sentence: sentence, options: options,
		tokens: make([]token, 0, options.Width*min(sentence.Limit, usualSteps)),
		live:   append(make([]prefix, 0, options.Width), first),
		spare:  make([]prefix, 0, options.Width),
	}
	if options.samples() {
		for first.sample = 1; first.sample < options.Width; first.sample++ {
			b.live = append(b.live, first)
		}
	}
	b.settle()
	return b
}

// uniform is a row's draw for the coming step.
func (b *beam) uniform(row int) float64 {
	sample := b.live[min(row, len(b.live)-1)].sample
	return kernel.Uniform(op.Mix(op.Mix(b.options.Seed, uint64(b.ID)), uint64(sample)), b.steps)
}

// constraint is what limits a row's choices at the coming step.
func (b *beam) constraint(row int) Constraint {
	if row >= len(b.live) || b.live[row].constraint == nil {
		return nil
	}
	if b.steps+1 == b.Limit {
		return closing{b.live[row].constraint}
	}
	return b.live[row].constraint
}

// advance takes one step.
func (b *beam) advance(o outlook) {
	if b.steps == b.Limit {
		b.endOrTruncate(o)
		return
	}
	b.steps++
	parents := b.live
	b.live, b.spare = b.spare[:0], parents
	if b.options.samples() {
		for row := range parents {
			b.extend(parents, o, row, 0)
		}
	} else {
		b.extendLikeliest(parents, o)
	}
	b.settle()
}

// endOrTruncate takes the step after the limit, which adds no token but End.
func (b *beam) endOrTruncate(o outlook) {
	parents := b.live
	b.live = nil
	for row, p := range parents {
		if id, score := o.choice(row, 0); id == b.options.End && !math.IsInf(score, -1) {
			b.extend(parents, o, row, 0)
		} else {
			b.finish(p, true)
		}
	}
}

// extendLikeliest merges the rankings of the rows until the beam is full. The lower row wins a tie.
func (b *beam) extendLikeliest(parents []prefix, o outlook) {
	b.heads = append(b.heads[:0], make([]int, len(parents))...)
	for taken := 0; len(b.live) < b.options.Width; taken++ {
		best, bestTotal := -1, math.Inf(-1)
		for row, rank := range b.heads {
			if _, score := o.choice(row, rank); parents[row].logProbability+score > bestTotal {
				best, bestTotal = row, parents[row].logProbability+score
			}
		}
		if best < 0 {
			return
		}
		if id, _ := o.choice(best, b.heads[best]); id != b.options.End || taken < b.options.Width {
			b.extend(parents, o, best, b.heads[best])
		}
		b.heads[best]++
	}
}

// extend adds a row's choice of some rank to the live or the finished hypotheses.
func (b *beam) extend(parents []prefix, o outlook, row, rank int) {
	id, score := o.choice(row, rank)
	if math.IsInf(score, -1) {
		return
	}
	p := parents[row]
	if o.alignments != nil {
		alignment := o.alignment(row)
		if b.SourceLength > 0 {
			alignment = alignment[:min(b.SourceLength, len(alignment))]
		}
		if b.options.Alignments {
			b.attended = append(b.attended, alignment)
		}
		if b.options.CoveragePenalty != 0 {
			p.coverage = covered(p.coverage, alignment)
		}
	}
	b.tokens = append(b.tokens, token{previous: p.last, id: id, score: score})
	p.last, p.id, p.parent = len(b.tokens)-1, id, row
	p.length++
	p.logProbability += score
	if id == b.options.End {
		b.finish(p, false)
		return
	}
	if p.constraint != nil {
		p.constraint, _ = p.constraint.Next(id) // the ranking has only ids that it allows
	}
	b.live = append(b.live, p)
}

func (b *beam) finish(p prefix, truncated bool) {
	ranked := p
	if b.options.ForceEnd && truncated {
		ranked.length++
	} else if isAfterLimit := p.length-len(b.options.First) > b.Limit; b.options.ForceEnd && isAfterLimit {
		ranked.logProbability -= b.tokens[p.last].score
	}
	b.finished = append(b.finished, result{p.last, b.score(ranked), p.logProbability, truncated})
}

// settle empties live if the sentence is done.
func (b *beam) settle() {
	atLimit := b.steps == b.Limit
	if atLimit && !b.options.EndAfterLimit {
		for _, p := range b.live {
			b.finish(p, true)
		}
		b.live = nil
		return
	}
	// The live ones at the limit always compete, unless they still need the step that a forced End takes.
	if atLimit && !b.options.ForceEnd || len(b.finished) < b.options.Width {
		return
	}
	bar := b.bar()
	if !slices.ContainsFunc(b.live, func(p prefix) bool { return b.score(p) > bar }) {
		b.live = nil
	}
}

// bar is the score that a live hypothesis must beat for the search to go on, once Width have ended.
func (b *beam) bar() float64 {
	switch b.options.Stop {
	case StopAtOnce:
		return math.Inf(1)
	case StopAtWorst:
		slices.SortStableFunc(b.finished, betterFirst)
		return b.finished[b.options.Width-1].score
	}
	return slices.MinFunc(b.finished, betterFirst).score
}

func betterFirst(a, b result) int { return cmp.Compare(b.score, a.score) }

func (b *beam) score(p prefix) float64 {
	normalised := p.logProbability / math.Pow(float64(max(p.length, 1)), b.options.LengthPenalty)
	return normalised + float64(b.options.CoveragePenalty*logCoverage(p.coverage))
}

// covered returns a new sum of the coverage so far, which may be nil, and an alignment.
func covered(coverage, alignment []float64) []float64 {
	sum := slices.Clone(alignment)
	for i, earlier := range coverage {
		sum[i] += earlier
	}
	return sum
}

// logCoverage is Σ log(min(coverage, 1)). It leaves out zeros, which are padding.
func logCoverage(coverage []float64) float64 {
	total := 0.0
	for _, c := range coverage {
		if c > 0 && c < 1 {
			total += math.Log(c)
		}
	}
	return total
}

// best spells out the n best hypotheses.
func (b *beam) best(n int) []Hypothesis {
	slices.SortStableFunc(b.finished, betterFirst)
	hypotheses := make([]Hypothesis, min(n, len(b.finished)))
	for i := range hypotheses {
		hypotheses[i] = b.spell(b.finished[i])
	}
	return hypotheses
}

func (b *beam) spell(r result) Hypothesis {
	h := Hypothesis{
		IDs: make([]int, 0, b.steps), TokenScores: make([]float64, 0, b.steps),
		Score: r.score, LogProbability: r.logProbability, Truncated: r.truncated,
	}
	for at := r.last; at >= 0; at = b.tokens[at].previous {
		t := b.tokens[at]
		h.TokenScores = append(h.TokenScores, t.score)
		if t.id != b.options.End {
			h.IDs = append(h.IDs, t.id)
		}
		if len(b.attended) == len(b.tokens) {
			h.Alignments = append(h.Alignments, slices.Clone(b.attended[at]))
		}
	}
	slices.Reverse(h.IDs)
	slices.Reverse(h.TokenScores)
	slices.Reverse(h.Alignments)
	return h
}
