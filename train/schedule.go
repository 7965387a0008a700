package train

import (
	"cmp"
	"math"

	"github.com/pkg/errors"
)

// Decay names the way in which a [Schedule] lowers the rate after its warm-up.
type Decay string

// The decays.
const (
	// DecayNone keeps the rate constant.
	DecayNone Decay = ""
	// DecayInverseSqrt multiplies the rate of update t by √(Warmup/t), or by √(1/t) with no warm-up.
	DecayInverseSqrt Decay = "inverse-sqrt"
	// DecayExponential multiplies the rate by Factor over every Updates updates, smoothly.
	DecayExponential Decay = "exponential"
	// DecayLinear falls in a line to Factor times the rate over Updates updates, and stays there.
	DecayLinear Decay = "linear"
	// DecayCosine is DecayLinear along half a cosine wave.
	DecayCosine Decay = "cosine"
)

// Schedule varies the learning rate with the number of the update. The zero value keeps it constant.
type Schedule struct {
	// Warmup is the number of updates over which the rate rises in a line to its full value.
	Warmup int
	// Decay starts when the warm-up ends. Each kind says what it makes of Updates and Factor.
	Decay   Decay
	Updates int
	Factor  float64
}

func (s Schedule) check() error {
	switch s.Decay {
	case DecayNone, DecayInverseSqrt:
	case DecayExponential, DecayLinear, DecayCosine:
		if s.Updates <= 0 {
			return errors.Errorf("%s decay needs a positive number of Updates, not %d", s.Decay, s.Updates)
		}
		if s.Decay == DecayExponential && s.Factor == 0 {
			return errors.New("exponential decay needs a Factor above 0")
		}
	default:
		return errors.Errorf("unknown decay %q: use %s, %s, %s or %s",
			s.Decay, DecayInverseSqrt, DecayExponential, DecayLinear, DecayCosine)
	}
	return cmp.Or(checkSize("Warmup", s.Warmup), checkFraction("the schedule's Factor", s.Factor))
}

// at is the share of the full rate that an update, counted from 1, gets.
func (s Schedule) at(update int) float64 {
	if update <= s.Warmup {
		return float64(update) / float64(s.Warmup)
	}
	// The first update after the warm-up has the full rate, so none of Updates is spent at zero.
	progress := float64(update-s.Warmup-1) / float64(max(s.Updates, 1))
	switch s.Decay {
	case DecayInverseSqrt:
		return math.Sqrt(float64(max(s.Warmup, 1)) / float64(update))
	case DecayExponential:
		return math.Pow(s.Factor, progress)
	case DecayLinear:
		return s.Factor + (1-s.Factor)*(1-min(progress, 1))
	case DecayCosine:
		return s.Factor + (1-s.Factor)*(1+math.Cos(math.Pi*min(progress, 1)))/2
	default:
		return 1
	}
}

// Plateau lowers the rate when the dev score stops improving, by the rule of PyTorch's
// ReduceLROnPlateau. It multiplies with the [Schedule]. The zero value does nothing.
type Plateau struct {
	// Factor, such as 0.5, multiplies the rate at each drop.
	Factor float64
	// Patience is the number of epochs in a row without a gain that pass before the next one drops the rate.
	Patience int
	// MinGain is the relative improvement, such as 0.02, that an epoch must exceed to count as a gain.
	MinGain float64
}

func (p Plateau) check() error {
	return cmp.Or(checkFraction("the plateau's Factor", p.Factor), checkSize("Patience", p.Patience),
		checkFraction("MinGain", p.MinGain))
}

// after is the share of the rate that is left after epochs with these costs.
func (p Plateau) after(costs []cost) float64 {
	if p.Factor == 0 || len(costs) == 0 {
		return 1
	}
	share, best, waited := 1.0, costs[0], 0
	for _, c := range costs[1:] {
		if c.gainsOn(best, p.MinGain) {
			best, waited = c, 0
		} else if waited++; waited > p.Patience {
			share, waited = share*p.Factor, 0
		}
	}
	return share
}
