package translate

import "math"

// calibration turns the scores of a hypothesis's tokens into the chance that it is exactly right.
//
// A token of probability p is right, if those before it are, with the chance
//
//	sigmoid(Slope · log(p / (1-p)) + Shift)
//
// and a hypothesis is right if all its tokens are, the end included. Working token by token undoes
// label smoothing, which takes a little from each, at any length. Nothing depends on the beam.
type calibration struct {
	Slope float64 `json:"slope"`
	Shift float64 `json:"shift"`
}

// leastDoubt stands for 1-p where float32 has rounded that to nothing.
const leastDoubt = 1e-7

// logOdds returns log(p / (1-p)) for each log(p).
func logOdds(tokenScores []float64) []float64 {
	odds := make([]float64, len(tokenScores))
	for i, score := range tokenScores {
		odds[i] = score - math.Log(max(-math.Expm1(score), leastDoubt))
	}
	return odds
}

// logChance is the log of the chance that tokens with these log-odds are all right.
func (c calibration) logChance(odds []float64) (total float64) {
	for _, x := range odds {
		z := float64(c.Slope*x) + c.Shift // the conversion stops a fused multiply-add, which only some CPUs have
		total += min(z, 0) - math.Log1p(math.Exp(-math.Abs(z)))
	}
	return total
}

// rate gives confidences to the hypotheses of one input, best first. Each gets at most what those
// before it have left of 1, so the first few are the same in a list of any length.
func (c calibration) rate(hypotheses []Hypothesis) {
	left := 1.0
	for i, h := range hypotheses {
		confidence := 0.0
		if !h.Truncated {
			confidence = min(math.Exp(c.logChance(logOdds(h.TokenScores))), left)
		}
		hypotheses[i].Confidence, left = &confidence, left-confidence
	}
}

// rate gives a request's hypotheses their confidences, if they come from the kind of search that was calibrated.
func (e Ensemble) rate(r request, o Options) {
	isPlainSearch := len(e) == 1 && r.constraint == nil && o.Temperature == 0
	if c := e[0].description.Calibration; c != nil && isPlainSearch {
		c.rate(r.result.Hypotheses)
	}
}
