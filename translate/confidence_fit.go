package translate

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/train"
)

// maxQuestions is the most dev sources to calibrate on. More would only cost time.
const maxQuestions = 5000

// calibrates reports whether the run's finished model has a calibration.
func (r *run) calibrates() bool { return r.dev != nil && r.model.description.Format >= 2 }

// calibrate fits the model's confidence to its greedy outputs for the dev set. The store must hold the best weights.
func (r *run) calibrate(ctx context.Context) error {
	if !r.calibrates() {
		return nil
	}
	questions := questionsOf(r.dev.data)
	trials, err := train.Distribute(r.options.Group, len(questions), func(indices []int) ([]trial, error) {
		inputs := make([]Input, len(indices))
		for i, index := range indices {
			inputs[i] = questions[index].input
		}
		results, err := r.model.TranslateInputs(ctx, inputs, Options{Beam: 1})
		trials := make([]trial, len(results))
		for i, result := range results {
			if len(result.Hypotheses) > 0 && !result.Hypotheses[0].Truncated {
				trials[i] = trial{logOdds(result.Hypotheses[0].TokenScores), slices.Contains(questions[indices[i]].answers, result.Text())}
			}
		}
		return trials, err
	})
	if err == nil {
		r.model.description.Calibration = new(fitCalibration(trials))
	}
	return err
}

// question is a distinct input of a dev set, with its targets as the model would write them.
type question struct {
	input   Input
	answers []string
}

// questionsOf takes an even spread of the inputs if there are too many.
func questionsOf(d *dataset) []question {
	var all []question
	places := map[Input]int{}
	for _, row := range d.rows {
		e := d.corpus.At(int(row.index))
		input := Input{Text: e.Source, Features: strings.Join(text.SplitFeatures(e.Features), ";")}
		if _, known := places[input]; !known {
			places[input], all = len(all), append(all, question{input: input})
		}
		q := &all[places[input]]
		q.answers = append(q.answers, d.target.Join(d.target.Split(e.Target)))
	}
	kept := make([]question, min(len(all), maxQuestions))
	for i := range kept {
		kept[i] = all[i*len(all)/len(kept)]
	}
	return kept
}

// trial is an output for a question. Its fields are exported so that a group can send it.
type trial struct {
	LogOdds []float64 // of its tokens; none if it did not end, and then it does not count
	Right   bool
}

// fitCalibration returns the calibration of least [calibration.cost]. It is a compass search: take
// any step along an axis that helps, and halve the step when none does.
func fitCalibration(trials []trial) calibration {
	best := calibration{Slope: 1}
	bestCost := best.cost(trials)
	for step := 1.0; step >= 1.0/256; {
		start := best
		for _, move := range []calibration{{Slope: step}, {Slope: -step}, {Shift: step}, {Shift: -step}} {
			c := calibration{best.Slope + move.Slope, best.Shift + move.Shift}
			if cost := c.cost(trials); cost < bestCost {
				best, bestCost = c, cost
			}
		}
		if best == start {
			step /= 2
		}
	}
	return best
}

// shiftSpread is the standard deviation of the prior on Shift. That on log(Slope) is 1.
const shiftSpread = 2

// cost is the negative log-likelihood of the trials, plus a normal prior around the model's own
// probabilities. That keeps a small dev set, or one that is all right or all wrong, from giving certainty.
func (c calibration) cost(trials []trial) float64 {
	if c.Slope <= 0 {
		return math.Inf(1)
	}
	slope, shift := math.Log(c.Slope), c.Shift/shiftSpread
	cost := (slope*slope + shift*shift) / 2
	for _, t := range trials {
		if logChance := c.logChance(t.LogOdds); t.Right {
			cost -= logChance
		} else if len(t.LogOdds) > 0 {
			cost -= math.Log(-math.Expm1(logChance))
		}
	}
	return cost
}
