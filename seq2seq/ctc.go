package seq2seq

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// This file has connectionist temporal classification, or CTC (Graves et al., 2006). Each position of a source says a
// label or the blank, which is id 0. A path of those spells its labels, once repeats are merged and blanks dropped.

// impossible is the log-probability of what cannot happen. -Inf would give NaN in a difference.
const impossible = -1e30

// CTCLoss returns, for each row, minus the logarithm of the summed probability of all the paths that spell its labels.
// logits is [batch, time, classes], labels ints [batch, steps], and their lengths ints [batch]. Class 0 is the blank.
// A row that has too few positions for its labels has a loss of 0.
func CTCLoss(s *nn.Scope, logits, lengths, labels, labelLengths *gorgonia.Node) *gorgonia.Node {
	scores, steps := nn.LogSoftmax(logits), nn.Dim(labels, 1)
	blanks := blankTotals(scores)
	prefix := emptyPrefix(blanks)
	if steps > 0 {
		prefix = nn.Loop{
			Steps: steps, State: prefix,
			Inputs: nn.Named(map[string]*gorgonia.Node{
				"label": nn.SwapLeading(labels), "totals": nn.SwapLeading(runningTotals(scoresOf(scores, labels))),
			}),
			Step: func(s *nn.Scope, t *gorgonia.Node, input, prefix nn.Tree) nn.Next {
				longer := extendPrefix(prefix, input.Get("label"), input.Get("totals"), s.CaptureTree(nn.Leaf(blanks)).Leaf())
				return nn.Next{State: whereRows(nn.Less(t, s.CaptureTree(nn.Leaf(labelLengths)).Leaf()), longer, prefix)}
			},
		}.Run(s).State
	}
	total := nn.Squeeze(nn.TakeAlong(prefix.Get("spelt"), nn.ExpandDims(lengths, 1)), 1)
	return nn.Where(nn.Less(nn.Scalar(total, impossible/2), total), nn.Neg(total), nn.Scalar(total, 0))
}

// A prefix is some labels, as a tree. Column t of "spelt" [rows, time+1] is the log-probability that the first t positions
// spell just those labels. "closed" is the same for the paths that end in a blank, and "last" [rows] is the last label.

// emptyPrefix is given the running totals of the blank.
func emptyPrefix(blanks *gorgonia.Node) nn.Tree {
	none := nn.Broadcast(nn.Scalar(blanks, 0), nn.Dim(blanks, 0))
	return nn.Named(map[string]*gorgonia.Node{"spelt": blanks, "closed": blanks, "last": nn.Cast(none, tensor.Int)})
}

// extendPrefix adds a label to each row, given the running totals [rows, time+1] of that label and of the blank.
func extendPrefix(prefix nn.Tree, label, totals, blanks *gorgonia.Node) nn.Tree {
	before := nn.WhereRows(nn.Equal(label, prefix.Get("last")), prefix.Get("closed"), prefix.Get("spelt")) // a repeat needs a blank between
	open := holdFrom(before, totals)
	closed := holdFrom(open, blanks)
	return nn.Named(map[string]*gorgonia.Node{"spelt": nn.LogSumExp(nn.Stack(2, open, closed)), "closed": closed, "last": label})
}

// holdFrom sums the paths that come from before at some earlier position, and then say one class, whose running totals are given.
func holdFrom(before, totals *gorgonia.Node) *gorgonia.Node {
	entered := nn.LogCumSumExp(nn.Sub(before, totals), 1)
	never := nn.Broadcast(nn.Scalar(entered, impossible), nn.Dim(entered, 0), 1)
	return nn.Add(totals, nn.Concat(1, never, nn.Slice(entered, 1, 0, nn.Dim(entered, 1)-1)))
}

// scoresOf picks from scores [batch, time, classes] those of labels [batch, n], giving [batch, n, time].
func scoresOf(scores, labels *gorgonia.Node) *gorgonia.Node {
	everywhere := nn.Broadcast(nn.ExpandDims(labels, 1), nn.Dim(scores, 0), nn.Dim(scores, 1), nn.Dim(labels, 1))
	return nn.Transpose(nn.TakeAlong(scores, everywhere), 0, 2, 1)
}

// runningTotals turns [batch, n, time] into [batch, n, time+1], which starts with 0.
func runningTotals(scores *gorgonia.Node) *gorgonia.Node {
	return nn.Pad(nn.Cumsum(scores, 2, false), 2, 1, 0)
}

// blankTotals is the blank's running totals [batch, time+1].
func blankTotals(scores *gorgonia.Node) *gorgonia.Node {
	return nn.Squeeze(runningTotals(nn.Transpose(nn.Slice(scores, 2, 0, 1), 0, 2, 1)), 1)
}

func whereRows(condition *gorgonia.Node, a, b nn.Tree) nn.Tree {
	return nn.Zip(a, b, func(_ nn.Kind, a, b *gorgonia.Node) *gorgonia.Node { return nn.WhereRows(condition, a, b) })
}
