package attention

import (
	"math"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// Mechanism decides where in a memory a query looks. It holds only settings: what it computes
// lives in trees, so one value serves any number of graphs and goroutines. All three methods get
// a scope of the same path.
type Mechanism interface {
	// Prepare does the work that needs no query, once per batch. values is [sentences, positions,
	// width], with zeros at padding. mask is bool [sentences, 1, positions] and false at padding.
	// Every leaf of the result must be [sentences, ...], so that a search can drop sentences.
	Prepare(s *nn.Scope, values, mask *gorgonia.Node) nn.Tree

	// ZeroState returns the state before the first step, with leaves [sentences, hypotheses, ...].
	// It may be empty. If it has a field "alignments", a wrapper's alignments start from that.
	ZeroState(s *nn.Scope, prepared nn.Tree, hypotheses int) nn.Tree

	// Align turns a query [sentences, hypotheses, units] into alignments [sentences, hypotheses,
	// positions], and returns the next state.
	Align(s *nn.Scope, prepared nn.Tree, query *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree)
}

// Probability names the function that turns scores into alignments.
type Probability string

// The probability functions. The empty name is softmax.
const (
	ProbabilitySoftmax Probability = "softmax"
	ProbabilityHardmax Probability = "hardmax"
)

// Hardmax is 1 at the largest of the last axis, the first on a tie, and 0 elsewhere.
// It passes no gradient.
func Hardmax(x *gorgonia.Node) *gorgonia.Node {
	if nn.Dim(x, -1) == 0 {
		return nn.StopGradient(x)
	}
	return nn.OneHot(nn.ArgMax(x), nn.Dim(x, -1), x.Dtype())
}

// align gives padding the score paddingScore and normalises. If that is nil, padding gets exactly
// zero, even in a row that has nothing else.
func (p Probability) align(scores, mask *gorgonia.Node, paddingScore *float64) *gorgonia.Node {
	padding := math.Inf(-1)
	if paddingScore != nil {
		padding = *paddingScore
	}
	scores = nn.Where(mask, scores, nn.Scalar(scores, padding))
	switch p {
	case "", ProbabilitySoftmax:
		return nn.Softmax(scores)
	case ProbabilityHardmax:
		if paddingScore != nil {
			return Hardmax(scores)
		}
		return nn.Where(mask, Hardmax(scores), nn.Scalar(scores, 0))
	}
	nn.Failf("unknown probability function %q; use softmax or hardmax", string(p))
	return nil
}

// prepareKeys is the prepared memory of the built-in mechanisms. Zero units mean the memory's width.
func prepareKeys(s *nn.Scope, units int, values, mask *gorgonia.Node) nn.Tree {
	if units < 0 {
		nn.Failf("attention cannot have %d units", units)
	}
	if units == 0 {
		units = nn.Dim(values, -1)
	}
	keys := nn.Linear(s.In("memory_layer"), units, values)
	return nn.Named(map[string]*gorgonia.Node{"keys": keys, "mask": mask})
}
