package attention

import (
	"math"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Mode says how monotonic attention moves along the memory.
type Mode string

// The modes. The empty name is parallel.
const (
	// ModeParallel gives the expected position, and is differentiable.
	ModeParallel Mode = "parallel"
	// ModeRecursive is the same as ModeParallel here. The two differ in TensorFlow, whose parallel
	// form loses the mass that lies after a probability of 1.
	ModeRecursive Mode = "recursive"
	// ModeHard stops at the first position, from the previous one on, whose score is positive. If
	// there is none, the alignments are zero from then on. It passes no gradient, so train in another mode.
	ModeHard Mode = "hard"
)

// LuongMonotonic is monotonic attention (Raffel et al., 2017) with the scores of [Luong].
// It starts at position 0 and never moves back: see [MonotonicAlignments].
type LuongMonotonic struct {
	// Units and Scale are as in [Luong].
	Units int  `json:"units,omitempty"`
	Scale bool `json:"scale,omitempty"`
	// Mode is parallel by default.
	Mode Mode `json:"mode,omitempty"`
	// Noise is the standard deviation of the noise that is added to the scores in training. It drives
	// the probabilities towards 0 and 1, so that the model can be run in hard mode.
	Noise float64 `json:"noise,omitempty"`
	// ScoreBias is the first value of attention_score_bias, a scalar that is added to the scores.
	ScoreBias float64 `json:"score_bias,omitempty"`
}

// Prepare returns the fields keys [sentences, positions, Units] and mask.
func (m LuongMonotonic) Prepare(s *nn.Scope, values, mask *gorgonia.Node) nn.Tree {
	return prepareKeys(s, m.Units, values, mask)
}

// ZeroState has the field alignments, which is 1 at position 0.
func (LuongMonotonic) ZeroState(s *nn.Scope, prepared nn.Tree, hypotheses int) nn.Tree {
	return atFirstPosition(s, prepared.Get("mask"), hypotheses)
}

// Align implements [Mechanism].
func (m LuongMonotonic) Align(s *nn.Scope, prepared nn.Tree, query *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	scores := luongScores(s, prepared.Get("keys"), query, m.Scale)
	return monotonic{m.Mode, m.Noise, m.ScoreBias}.align(s, scores, prepared.Get("mask"), state)
}

// BahdanauMonotonic is [LuongMonotonic] with the scores of [Bahdanau].
type BahdanauMonotonic struct {
	// Units and Normalize are as in [Bahdanau].
	Units     int  `json:"units,omitempty"`
	Normalize bool `json:"normalize,omitempty"`
	// Mode, Noise and ScoreBias are as in [LuongMonotonic].
	Mode      Mode    `json:"mode,omitempty"`
	Noise     float64 `json:"noise,omitempty"`
	ScoreBias float64 `json:"score_bias,omitempty"`
}

// Prepare returns the fields keys [sentences, positions, Units] and mask.
func (m BahdanauMonotonic) Prepare(s *nn.Scope, values, mask *gorgonia.Node) nn.Tree {
	return prepareKeys(s, m.Units, values, mask)
}

// ZeroState has the field alignments, which is 1 at position 0.
func (BahdanauMonotonic) ZeroState(s *nn.Scope, prepared nn.Tree, hypotheses int) nn.Tree {
	return atFirstPosition(s, prepared.Get("mask"), hypotheses)
}

// Align implements [Mechanism].
func (m BahdanauMonotonic) Align(s *nn.Scope, prepared nn.Tree, query *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	scores := bahdanauScores(s, prepared.Get("keys"), query, m.Normalize)
	return monotonic{m.Mode, m.Noise, m.ScoreBias}.align(s, scores, prepared.Get("mask"), state)
}

// monotonic is what the two kinds share.
type monotonic struct {
	mode             Mode
	noise, scoreBias float64
}

func (m monotonic) align(s *nn.Scope, scores, mask *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	if !(m.noise >= 0) || math.IsInf(m.noise, 0) {
		nn.Failf("the noise of monotonic attention must be finite and not negative, not %v", m.noise)
	}
	scores = nn.Add(scores, s.Param("attention_score_bias", nn.InitConstant(m.scoreBias)))
	if m.noise > 0 && s.Training() {
		scores = nn.Add(scores, nn.Scale(s.Normal(scores.Shape()...), m.noise))
	}
	zero := nn.Scalar(scores, 0)
	var choose *gorgonia.Node
	if m.mode == ModeHard {
		choose = nn.Cast(nn.Less(zero, scores), scores.Dtype())
	} else {
		choose = nn.Sigmoid(scores)
	}
	alignments := MonotonicAlignments(nn.Where(mask, choose, zero), state.Get(fieldAlignments), m.mode)
	return alignments, nn.Named(map[string]*gorgonia.Node{fieldAlignments: alignments})
}

func atFirstPosition(s *nn.Scope, mask *gorgonia.Node, hypotheses int) nn.Tree {
	sentences, positions := nn.Dim(mask, 0), nn.Dim(mask, -1)
	first := nn.Cast(nn.And(mask, nn.Equal(s.Range(positions), s.Fill(tensor.Int, 0))), s.Dtype())
	return nn.Named(map[string]*gorgonia.Node{fieldAlignments: nn.Broadcast(first, sentences, hypotheses, positions)})
}
