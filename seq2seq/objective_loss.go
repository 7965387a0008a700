package seq2seq

import (
	"math"
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// Loss builds the cross-entropy, in nats, of the batch that [Objective.Feed] made. It returns the sum
// over the target tokens and their number, End included. Outside training it is not smoothed.
func (o Objective) Loss(s *nn.Scope) (sum, weight *gorgonia.Node) {
	if !s.Training() {
		o.LabelSmoothing = 0
	}
	if _, ok := withoutCopying(o.Network).(Teacher); !ok {
		return total(s, o.stepThrough(s, nn.Leaf(s.Input(feedTargets)), func(logits *gorgonia.Node, targets nn.Tree) *gorgonia.Node {
			return o.stepLosses(logits, targets.Leaf())
		}))
	}
	if c, ok := o.Network.(copying); ok {
		return total(s, c.teach(s, s.Input(feedPrevious), s.Input(feedPositions), s.Input(feedTargets), o.LabelSmoothing))
	}
	return o.sumOver(s, func(logits *gorgonia.Node) *gorgonia.Node {
		return nn.CrossEntropy(logits, s.Input(feedTargets), o.LabelSmoothing)
	})
}

// secondLoss is a [Teacher] that has a loss of its own for each row, [batch], which is a share of the whole.
type secondLoss interface {
	teachWithLoss(s *nn.Scope, previous, tokens *gorgonia.Node) (logits, losses *gorgonia.Node, share float64)
}

// sumOver adds up the losses that a function makes of the logits, and any second loss.
func (o Objective) sumOver(s *nn.Scope, lossesOf func(logits *gorgonia.Node) *gorgonia.Node) (sum, weight *gorgonia.Node) {
	network, hasSecond := o.Network.(secondLoss)
	if !hasSecond {
		return total(s, lossesOf(o.logits(s)))
	}
	logits, second, share := network.teachWithLoss(s, s.Input(feedPrevious), s.Input(feedPositions))
	if sum, weight = total(s, lossesOf(logits)); s.Fed(feedCounted) { // its first step has each real row
		second = nn.Where(nn.Slice(s.Input(feedCounted), 0, 0, nn.Dim(second, 0)), second, nn.Scalar(second, 0))
	}
	return nn.Add(nn.Scale(sum, 1-share), nn.Scale(nn.SumAll(second), share)), weight
}

// TokenLoss is [Objective.Loss] with a function of your own in place of the cross-entropy. That is given the
// logits [tokens, vocabulary] and the targets [tokens], which may include padding, and returns the losses [tokens].
func (o Objective) TokenLoss(s *nn.Scope, of func(s *nn.Scope, logits, targets *gorgonia.Node) *gorgonia.Node) (sum, weight *gorgonia.Node) {
	if of == nil {
		nn.Failf("TokenLoss needs a function")
	}
	targets := s.Input(feedTargets)
	return o.sumOver(s, func(logits *gorgonia.Node) *gorgonia.Node {
		losses := of(s, logits, nn.Reshape(targets, -1))
		if tokens := targets.Shape().TotalSize(); losses == nil || !slices.Equal(losses.Shape(), []int{tokens}) {
			nn.Failf("a token loss must return a vector with one value for each of the %d tokens", tokens)
		}
		return nn.Reshape(losses, targets.Shape()...)
	})
}

// logits has a row for each target in the feed.
func (o Objective) logits(s *nn.Scope) *gorgonia.Node {
	if teacher, ok := o.Network.(Teacher); ok {
		logits, _ := teacher.Teach(s, s.Input(feedPrevious), s.Input(feedPositions))
		return logits
	}
	steps := o.stepThrough(s, nn.Tree{}, func(logits *gorgonia.Node, _ nn.Tree) *gorgonia.Node { return logits })
	logits := nn.Reshape(steps, -1, nn.Dim(steps, 2))
	if s.Fed(feedPositions) {
		return nn.Gather(logits, s.Input(feedPositions))
	}
	return logits
}

// stepThrough runs the network's Step in a loop, and stacks what output makes of each step's logits and its row of inputs.
func (o Objective) stepThrough(s *nn.Scope, inputs nn.Tree, output func(logits *gorgonia.Node, input nn.Tree) *gorgonia.Node) *gorgonia.Node {
	previous := s.Input(feedPrevious)
	memory, state := o.Network.Start(s)
	return nn.Loop{
		Steps: nn.Dim(previous, 1), Inputs: nn.List(nn.Leaf(nn.SwapLeading(previous)), inputs), State: state,
		Step: func(s *nn.Scope, _ *gorgonia.Node, input, state nn.Tree) nn.Next {
			// In a search, Start and Step are two graphs, so both may ask for one parameter.
			logits, _, next := o.Network.Step(s.Reuse(), input.At(0).Leaf(), s.CaptureTree(memory), state)
			return nn.Next{State: next, Output: nn.Leaf(output(logits, input.At(1)))}
		},
	}.Run(s).Outputs.Leaf()
}

// total adds up, and counts, the losses of the targets that are not padding.
func total(s *nn.Scope, losses *gorgonia.Node) (sum, weight *gorgonia.Node) {
	var counted *gorgonia.Node
	switch {
	case s.Fed(feedCounted):
		counted = s.Input(feedCounted)
	case s.Fed(feedPositions):
		return nn.SumAll(losses), nn.Scalar(losses, float64(nn.Dim(losses, 0)))
	default:
		counted = nn.SwapLeading(nn.SequenceMask(s.Input(feedTargetLengths), nn.Dim(losses, 0)))
	}
	return nn.SumAll(nn.Where(counted, losses, nn.Scalar(losses, 0))), nn.SumAll(nn.Cast(counted, losses.Dtype()))
}

// stepLosses smooths the targets over the tokens that are possible, which have logits above -Inf.
func (o Objective) stepLosses(logits, targets *gorgonia.Node) *gorgonia.Node {
	losses := nn.CrossEntropy(logits, targets, 0)
	if o.LabelSmoothing == 0 {
		return losses
	}
	possible := nn.Less(nn.Scalar(logits, math.Inf(-1)), logits)
	mean := nn.Div(nn.Sum(nn.Where(possible, logits, nn.Scalar(logits, 0)), 1), nn.Sum(nn.Cast(possible, logits.Dtype()), 1))
	return nn.Add(nn.Scale(losses, 1-o.LabelSmoothing), nn.Scale(nn.Sub(nn.LogSumExp(logits), mean), o.LabelSmoothing))
}
