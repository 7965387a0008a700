package translate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheFitFindsTheCalibrationThatMadeTheTrials(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, want := range []calibration{{2.2, 0.5}, {0.6, -0.4}} {
		trials := make([]trial, 3000)
		for i := range trials {
			trials[i].Right = true
			for range 1 + random.IntN(3) {
				p := 0.05 + 0.9*random.Float64()
				trials[i].LogOdds = append(trials[i].LogOdds, logOdds([]float64{math.Log(p)})...)
				chance := 1 / (1 + math.Pow((1-p)/p, want.Slope)*math.Exp(-want.Shift))
				trials[i].Right = trials[i].Right && random.Float64() < chance
			}
		}
		if got := fitCalibration(trials); math.Abs(got.Slope/want.Slope-1) > 0.15 || math.Abs(got.Shift-want.Shift) > 0.15 {
			t.Errorf("got %+v, want about %+v", got, want)
		}
	}
}

func TestOneSidedTrialsGiveNoCertainty(t *testing.T) {
	smoothed, certain := logOdds(slices.Repeat([]float64{math.Log(0.9)}, 6)), logOdds([]float64{0, 1e-8})
	for name, c := range map[string]struct {
		trial       trial
		count       int
		least, most float64
	}{
		"none that ended":       {trial{}, 10, 0.531, 0.532}, // 0.9⁶, the model's own
		"one right":             {trial{smoothed, true}, 1, 0.6, 0.9},
		"ten right":             {trial{smoothed, true}, 10, 0.9, 0.99},
		"ten wrong":             {trial{smoothed, false}, 10, 0.001, 0.1},
		"a thousand right":      {trial{smoothed, true}, 1000, 0.998, 0.99999},
		"ten certain but wrong": {trial{certain, false}, 10, 0.001, 0.3},
	} {
		odds := c.trial.LogOdds
		if odds == nil {
			odds = smoothed
		}
		fitted := fitCalibration(slices.Repeat([]trial{c.trial}, c.count))
		if got := math.Exp(fitted.logChance(odds)); !(got >= c.least && got <= c.most) {
			t.Errorf("%s: %+v gives %v, want from %v to %v", name, fitted, got, c.least, c.most)
		}
	}
}

func TestConfidencesShareOneWhole(t *testing.T) {
	even := Hypothesis{TokenScores: []float64{math.Log(0.5)}}
	hypotheses := []Hypothesis{{TokenScores: even.TokenScores, Truncated: true}, even, even, even}
	calibration{Slope: 1, Shift: math.Log(3)}.rate(hypotheses)
	for i, want := range []float64{0, 0.75, 0.25, 0} {
		if got := *hypotheses[i].Confidence; math.Abs(got-want) > 1e-12 {
			t.Errorf("hypothesis %d has %v, want %v", i+1, got, want)
		}
	}
}
