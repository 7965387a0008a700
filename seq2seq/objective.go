package seq2seq

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// The inputs of a network, all of them ints.
const (
	feedSource        = "source"           // [batch, positions], padded with 0
	feedSourceLengths = "source_lengths"   // [batch]
	feedPrevious      = "previous"         // [batch, steps]: Start and the target, padded with 0
	feedTargets       = "targets"          // what is to be predicted: [tokens] for a Teacher, or else [steps, batch]
	feedPositions     = "target_positions" // for a Teacher, [tokens]: step*batch + row, for each real token
	feedTargetLengths = "target_lengths"   // for any other network, [batch], with End
)

// Pair is one training example. Target has neither Start nor End, which the model adds. Source is
// encoded as it is; models learn better if it has an end token of its own.
type Pair struct{ Source, Target []int }

// SourceFeed is the input with which the predictor of a [Model] is started. It has the ints "source"
// [batch, positions], padded with 0, and "source_lengths" [batch], which any [Network] may read.
func SourceFeed(sources [][]int) nn.Feed {
	lengths, positions := make([]int, len(sources)), 1
	for row, source := range sources {
		lengths[row], positions = len(source), max(positions, len(source))
	}
	ids := make([]int, len(sources)*positions)
	for row, source := range sources {
		copy(ids[row*positions:], source)
	}
	return nn.Feed{feedSource: nn.NewTensor(ids, len(sources), positions), feedSourceLengths: nn.NewTensor(lengths, len(sources))}
}

// Objective is what any [Network] is trained to minimise: the cross-entropy of each target token,
// given the source and the right tokens before it (teacher forcing).
type Objective struct {
	Network Network
	// Start and End are the target ids that begin and end an output.
	Start, End int
	// LabelSmoothing is the share of each target that training spreads over the whole vocabulary.
	LabelSmoothing float64
}

// Feed is the input of [Objective.Loss] for a batch: a [SourceFeed], and the targets. Its shapes
// follow from the pairs' lengths alone.
func (o Objective) Feed(pairs []Pair) nn.Feed {
	batch, steps := len(pairs), 1
	sources, lengths := make([][]int, batch), make([]int, batch)
	for row, pair := range pairs {
		sources[row], lengths[row] = pair.Source, len(pair.Target)+1
		steps = max(steps, lengths[row])
	}
	previous := make([]int, batch*steps)
	for row, pair := range pairs {
		previous[row*steps] = o.Start
		copy(previous[row*steps+1:], pair.Target)
	}
	_, skipsPadding := o.Network.(Teacher)
	positions, targets := make([]int, 0, batch*steps), make([]int, 0, batch*steps)
	for step := range steps {
		for row, pair := range pairs {
			if skipsPadding && step >= lengths[row] {
				continue
			}
			target := o.End
			if step < len(pair.Target) {
				target = pair.Target[step]
			}
			positions, targets = append(positions, step*batch+row), append(targets, target)
		}
	}
	feed := SourceFeed(sources)
	feed[feedPrevious] = nn.NewTensor(previous, batch, steps)
	if skipsPadding {
		feed[feedTargets], feed[feedPositions] = nn.NewTensor(targets, len(targets)), nn.NewTensor(positions, len(positions))
	} else {
		feed[feedTargets], feed[feedTargetLengths] = nn.NewTensor(targets, steps, batch), nn.NewTensor(lengths, batch)
	}
	return feed
}

// Loss builds the cross-entropy, in nats, of the batch that [Objective.Feed] made. It returns the sum
// over the target tokens and their number, End included. Outside training it is not smoothed.
func (o Objective) Loss(s *nn.Scope) (sum, weight *gorgonia.Node) {
	if !s.Training() {
		o.LabelSmoothing = 0
	}
	teacher, ok := o.Network.(Teacher)
	if !ok {
		return o.steppedLoss(s)
	}
	logits, _ := teacher.Teach(s, s.Input(feedPrevious), s.Input(feedPositions))
	losses := nn.CrossEntropy(logits, s.Input(feedTargets), o.LabelSmoothing)
	return nn.SumAll(losses), nn.Scalar(losses, float64(nn.Dim(losses, 0)))
}

// steppedLoss runs the network's Step in a loop.
func (o Objective) steppedLoss(s *nn.Scope) (sum, weight *gorgonia.Node) {
	targets := s.Input(feedTargets)
	memory, state := o.Network.Start(s)
	losses := nn.Loop{
		Steps:  nn.Dim(targets, 0),
		Inputs: nn.List(nn.Leaf(nn.SwapLeading(s.Input(feedPrevious))), nn.Leaf(targets)),
		State:  state,
		Step: func(s *nn.Scope, _ *gorgonia.Node, input, state nn.Tree) nn.Next {
			// In a search, Start and Step are two graphs, so both may ask for one parameter.
			logits, _, next := o.Network.Step(s.Reuse(), input.At(0).Leaf(), s.CaptureTree(memory), state)
			return nn.Next{State: next, Output: nn.Leaf(nn.CrossEntropy(logits, input.At(1).Leaf(), o.LabelSmoothing))}
		},
	}.Run(s).Outputs.Leaf()
	counted := nn.SwapLeading(nn.SequenceMask(s.Input(feedTargetLengths), nn.Dim(targets, 0)))
	return nn.SumAll(nn.Where(counted, losses, nn.Scalar(losses, 0))), nn.SumAll(nn.Cast(counted, losses.Dtype()))
}
