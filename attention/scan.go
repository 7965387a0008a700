package attention

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// MonotonicAlignments is the chance that a reader stops at each position, if it starts from the
// previous alignments, moves only forwards, and stops at position i with probability choose[i]:
//
//	reach[i]      = (1 - choose[i-1]) · reach[i-1] + previous[i]
//	alignments[i] = choose[i] · reach[i]
//
// All are [..., positions]. In hard mode choose must be 0 or 1, and no gradient passes.
func MonotonicAlignments(choose, previous *gorgonia.Node, mode Mode) *gorgonia.Node {
	if !slices.Contains([]Mode{"", ModeParallel, ModeRecursive, ModeHard}, mode) {
		nn.Failf("unknown monotonic mode %q; use parallel, recursive or hard", string(mode))
	}
	// The recurrence is solved by doubling, in log2(positions) rounds and with no division. Before a
	// round, reach[i] counts the starts less than span back, and pass[i] is the chance of getting
	// from i-span to i without stopping.
	reach := previous
	pass := delayed(nn.Sub(nn.Scalar(choose, 1), choose), 1)
	for span := 1; span < nn.Dim(choose, -1); span *= 2 {
		reach = nn.Add(reach, nn.Mul(pass, delayed(reach, span)))
		pass = nn.Mul(pass, delayed(pass, span))
	}
	alignments := nn.Mul(choose, reach)
	if mode == ModeHard {
		return nn.StopGradient(alignments)
	}
	return alignments
}

// delayed moves x along its last axis, and fills the start with zeros.
func delayed(x *gorgonia.Node, by int) *gorgonia.Node {
	return nn.Slice(nn.Pad(x, -1, by, 0), -1, 0, nn.Dim(x, -1))
}

// SafeCumprod is the running product of probabilities along an axis, computed as a sum of
// logarithms. x is first clamped between the smallest normal float and 1. If exclusive, the
// product leaves out the current element.
func SafeCumprod(x *gorgonia.Node, axis int, exclusive bool) *gorgonia.Node {
	smallest := 0x1p-1022
	if x.Dtype() == tensor.Float32 {
		smallest = 0x1p-126
	}
	return nn.Exp(nn.Cumsum(nn.Log(nn.Clip(x, smallest, 1)), axis, exclusive))
}
