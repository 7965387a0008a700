package search

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
)

// usualSteps is how many steps a beam has room for at first.
const usualSteps = 16

// beam holds the live and the finished hypotheses of one sentence.
type beam struct {
	Sentence
	index   int // of the sentence in the search
	options *Options

	steps    int
	tokens   []token     // every token that was chosen, as a tree
	attended [][]float64 // the alignment of each of tokens, if they are asked for
	live     []prefix    // live[i] is in the sentence's row i; none once the sentence is done
	finished []result    // best first; the earlier wins a tie
	certain  int         // in tokens: the last that was reported as certain, or -1
	probed   float64     // see [Options.Probe]

	spare []prefix
	heads []int // for each live prefix, the rank of its best extension that is still to be taken
}

// token is a node of the tree beam.tokens. It comes after the token before it, so a hypothesis is the index of its last.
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
	gain           float64    // from renormalising and the repetition penalty; it counts only in ranking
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

func (o outlook) gain(row, rank int) float64 { return o.ranking.gain(o.first+row, rank) }

func (o outlook) alignment(row int) []float64 {
	return rowOf(o.alignments, o.first+row, o.ranking.rows)
}

// newBeam returns a beam whose first step is fed the id start.
func newBeam(index int, sentence Sentence, start int, options *Options) beam {
	first := prefix{last: -1, id: start, length: len(options.First), constraint: sentence.Constraint}
	b := beam{
		Sentence: sentence, index: index, options: options, certain: -1,
		tokens: make([]token, 0, options.Width*min(sentence.Limit, usualSteps)),
		live:   append(make([]prefix, 0, options.Width), first),
		spare:  make([]prefix, 0, options.Width),
	}
	if options.samples() {
		for first.sample = 1; first.sample < options.Width; first.sample++ {
			b.live = append(b.live, first)
		}
	}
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
			_, score := o.choice(row, rank)
			if total := parents[row].logProbability + score + (parents[row].gain + o.gain(row, rank)); total > bestTotal {
				best, bestTotal = row, total
			}
		}
		if best < 0 {
			return
		}
		if id, _ := o.choice(best, b.heads[best]); !b.options.ends(id) || taken < b.options.Width {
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
	if !b.forcesEnd(p) {
		p.gain += o.gain(row, rank)
	}
	if id == b.options.End {
		b.finish(p, false)
		return
	}
	if p.constraint != nil {
		p.constraint, _ = p.constraint.Next(id) // the ranking has only ids that it allows
	}
	if b.options.ends(id) && canEnd(p.constraint) {
		if len(b.attended) == len(b.tokens) {
			b.attended = append(b.attended, b.attended[p.last])
		}
		b.tokens = append(b.tokens, token{previous: p.last, id: b.options.End})
		p.last++
		b.finish(p, false)
		return
	}
	b.live = append(b.live, p)
}

// forcesEnd reports whether a prefix's last token is an End after the limit, which is ranked as certain.
func (b *beam) forcesEnd(p prefix) bool {
	return b.options.ForceEnd && p.length-len(b.options.First) > b.Limit
}

func (b *beam) finish(p prefix, truncated bool) {
	ranked := p
	if b.options.ForceEnd && truncated {
		ranked.length++
	} else if b.forcesEnd(p) {
		ranked.logProbability -= b.tokens[p.last].score
	}
	r := result{p.last, b.score(ranked), p.logProbability, truncated}
	place := sort.Search(len(b.finished), func(i int) bool { return cmp.Less(b.finished[i].score, r.score) })
	b.finished = slices.Insert(b.finished, place, r)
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
	// At the limit, the live hypotheses get one more step in which to end, whatever their scores. With ForceEnd
	// that step is like any other, and is taken only if the Stop asks for it.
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
		return b.finished[b.options.Width-1].score
	}
	return b.finished[0].score
}

func (b *beam) score(p prefix) float64 {
	normalised := (p.logProbability + p.gain) / math.Pow(float64(max(p.length, 1)), b.options.LengthPenalty)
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

// appendCertain appends the ids that have become certain since the last call. While the sentence goes on, they are
// the start that all its live hypotheses share with the NBest finished ones. At its end they are the rest of the best.
func (b *beam) appendCertain(ids []int) []int {
	shared := b.certain
	if len(b.live) > 0 {
		shared = b.live[0].last
		for i := range b.live {
			shared = b.commonAncestor(shared, b.live[i].last)
		}
		for _, r := range b.finished[:min(b.options.NBest, len(b.finished))] {
			shared = b.commonAncestor(shared, r.last)
		}
	} else if len(b.finished) > 0 {
		shared = b.finished[0].last
	}
	from := len(ids)
	for at := shared; at > b.certain; at = b.tokens[at].previous {
		if id := b.tokens[at].id; id != b.options.End {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[from:])
	b.certain = shared
	return ids
}

// commonAncestor returns the last token that two hypotheses share. Both have the tokens that are already certain.
func (b *beam) commonAncestor(x, y int) int {
	for x != y && min(x, y) > b.certain {
		x, y = min(x, y), b.tokens[max(x, y)].previous
	}
	return min(x, y)
}

// best spells out the n best hypotheses.
func (b *beam) best(n int) []Hypothesis {
	hypotheses := make([]Hypothesis, min(n, len(b.finished)))
	for i := range hypotheses {
		hypotheses[i] = b.spell(b.finished[i])
	}
	return hypotheses
}

func (b *beam) spell(r result) Hypothesis {
	h := Hypothesis{
		IDs: make([]int, 0, b.steps), TokenScores: make([]float64, 0, b.steps),
		Score: r.score, LogProbability: r.logProbability, Truncated: r.truncated, Probed: b.probed,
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
