package recipe

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/text"
)

// maxQuestions is the most dev sources to calibrate on. More would only cost time.
const maxQuestions = 5000

// calibrate fits the model's confidence to its greedy outputs for the dev set, if there is one. The store must hold the best weights.
func (r *run) calibrate(ctx context.Context) error {
	if r.dev == nil || r.clips != nil {
		return nil
	}
	questions := questionsOf(r.dev.data)
	inputs := xslices.Map(questions, func(q question) text.Example { return q.input })
	outputs, err := r.dev.decodeAll(ctx, inputs)
	if err != nil {
		return err
	}
	attempts := make([]attempt, len(outputs))
	for i, output := range outputs {
		attempts[i] = attempt{modelfile.LogOdds(output.TokenScores), output.TokenScores != nil && slices.Contains(questions[i].answers, output.Text)}
	}
	r.model.Description.Calibration = new(fitCalibration(attempts))
	return nil
}

// question is a distinct input of a dev set, with its targets as the model would write them.
type question struct {
	input   text.Example
	answers []string
}

// questionsOf takes an even spread of the inputs if there are too many.
func questionsOf(d *dataset) []question {
	var all []question
	places := map[text.Example]int{}
	for _, row := range d.rows {
		e := d.corpus.At(int(row.index))
		input := text.Example{Source: e.Source, Features: strings.Join(text.SplitFeatures(e.Features), ";")}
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

// attempt is an output for a question.
type attempt struct {
	LogOdds []float64 // of its tokens; none if it did not end, and then it does not count
	Right   bool
}

// fitCalibration returns the calibration of least [cost]. It is a compass search: take
// any step along an axis that helps, and halve the step when none does.
func fitCalibration(attempts []attempt) modelfile.Calibration {
	best := modelfile.Calibration{Slope: 1}
	bestCost := cost(best, attempts)
	for step := 1.0; step >= 1.0/256; {
		start := best
		for _, move := range []modelfile.Calibration{{Slope: step}, {Slope: -step}, {Shift: step}, {Shift: -step}} {
			c := modelfile.Calibration{Slope: best.Slope + move.Slope, Shift: best.Shift + move.Shift}
			if own := cost(c, attempts); own < bestCost {
				best, bestCost = c, own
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

// cost is the negative log-likelihood of the attempts, plus a normal prior around the model's own
// probabilities. That keeps a small dev set, or one that is all right or all wrong, from giving certainty.
func cost(c modelfile.Calibration, attempts []attempt) float64 {
	if c.Slope <= 0 {
		return math.Inf(1)
	}
	slope, shift := math.Log(c.Slope), c.Shift/shiftSpread
	cost := (slope*slope + shift*shift) / 2
	for _, t := range attempts {
		if logChance := c.LogChance(t.LogOdds); t.Right {
			cost -= logChance
		} else if len(t.LogOdds) > 0 {
			cost -= math.Log(-math.Expm1(logChance))
		}
	}
	return cost
}
