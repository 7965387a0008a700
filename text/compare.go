package text

import (
	"fmt"
	"math"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/pkg/errors"
)

const (
	bootstrapSamples = 1000
	significance     = 0.05
	// fewestDiffering is the fewest lines that can show a difference. Between equally good systems,
	// five lines all favour the same one in one case of 16, which is more often than the significance.
	fewestDiffering = 6
)

// Verdict says how a system compares with a baseline.
type Verdict string

// The verdicts. For an error rate, the lower score is the better.
const (
	Better  Verdict = "better"
	Worse   Verdict = "worse"
	Unclear Verdict = "unclear" // the difference may be chance
)

// Estimate is a score, and how it varies with the choice of lines.
type Estimate struct {
	// Value is the score of all the lines.
	Value float64
	// Mean is that of the samples' scores, and Margin is half the width of the interval that holds 95% of them.
	Mean, Margin float64
}

// Comparison is the result of [Compare].
type Comparison struct {
	System, Baseline Estimate
	// P is the p-value: the chance of so large a difference, either way, between systems that are equally good.
	P float64
	// Verdict is [Unclear] unless P is below 0.05 and six or more lines are scored differently.
	Verdict Verdict
	// Notes say, in a line each, why P may not mean what it seems to.
	Notes []string
}

// Compare says whether two systems differ, by paired bootstrap resampling. Both scores must come from
// [Metric.Score], with the same metric, options and references.
//
// The method and the 1,000 samples are those of sacreBLEU's --paired-bs, so equal input gives equal output.
// Unlike there, P is 1 and not 0.001 if the systems tie in every sample.
func Compare(system, baseline Score) (Comparison, error) {
	if err := checkPaired(system.detail, baseline.detail); err != nil {
		return Comparison{}, err
	}
	ours, theirs := system.detail.bootstrap(), baseline.detail.bootstrap()
	c := Comparison{System: estimate(system.Value, ours), Baseline: estimate(baseline.Value, theirs), P: 1, Verdict: Unclear}
	var differing int
	for i, counts := range system.detail.counts {
		if !slices.Equal(counts, baseline.detail.counts[i]) {
			differing++
		}
	}
	if !slices.Equal(ours, theirs) {
		c.P = pValue(ours, theirs, math.Abs(system.Value-baseline.Value))
	}
	metric := system.detail.metric
	switch {
	case differing < fewestDiffering:
		c.Notes = []string{fmt.Sprintf("%s tells the systems apart on %d of %d lines, and a verdict needs %d",
			metric, differing, len(system.detail.counts), fewestDiffering)}
	case c.P >= significance || system.Value == baseline.Value:
	case (system.Value > baseline.Value) == metric.HigherIsBetter():
		c.Verdict = Better
	default:
		c.Verdict = Worse
	}
	return c, nil
}

func checkPaired(a, b *scoreDetail) error {
	switch {
	case a == nil || b == nil:
		return errors.New("the scores to compare must come from Metric.Score")
	case a.metric != b.metric:
		return errors.Errorf("a score by %s cannot be compared with one by %s", a.metric, b.metric)
	case a.tokenizer() != b.tokenizer():
		return errors.Errorf("the scores to compare have different tokenisers: %s and %s", a.tokenizer(), b.tokenizer())
	case a.options.Fold != b.options.Fold:
		return errors.New("only one of the scores to compare is folded")
	case !slices.EqualFunc(a.segments, b.segments, func(a, b segment) bool { return slices.Equal(a.choices, b.choices) }):
		return errors.New("the scores to compare have different references")
	}
	return nil
}

// bootstrap scores each sample of the segments. Equally many segments always give the same samples, which pairs two systems.
func (d *scoreDetail) bootstrap() []float64 {
	scorer, draws := d.metric.scorer(d.options), newResampler()
	scores, sample := make([]float64, bootstrapSamples), make([]counts, len(d.counts))
	for i := range scores {
		for j := range sample {
			sample[j] = d.counts[draws.below(len(sample))]
		}
		scores[i] = scorer.total(sample)
	}
	return scores
}

func estimate(value float64, samples []float64) Estimate {
	sorted, tail := slices.Sorted(slices.Values(samples)), len(samples)/40
	return Estimate{Value: value, Mean: mean(samples), Margin: (sorted[len(sorted)-1-tail] - sorted[tail]) / 2}
}

// pValue moves the samples' differences to a mean of zero, as between equal systems, and counts those above the observed one.
func pValue(ours, theirs []float64, observed float64) float64 {
	differences := make([]float64, len(ours))
	for i := range differences {
		differences[i] = math.Abs(ours[i] - theirs[i])
	}
	centre := mean(differences)
	above := xslices.Count(differences, func(d float64) bool { return d-centre > observed })
	return float64(above+1) / float64(len(differences)+1)
}

func mean(values []float64) float64 {
	var sum float64
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}
