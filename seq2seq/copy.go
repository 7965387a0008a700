package seq2seq

import (
	"math"

	"github.com/gorgoseq/gorgoseq/internal/search"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// Copier is a [Network] that can write a token of its source, even one that has no id. Its feed has the sources'
// copies, which [Pair] describes. Its logits have a further column for each position of the source, which is -Inf
// unless a token there has that id, and its Step may be fed those ids.
type Copier interface {
	Network
	// Copies only marks the type.
	Copies()
}

// Copying gives any network that has alignments an output layer that generates a token or takes one
// from the source (See, Liu and Manning, 2017):
//
//	p(y) = softmax(logits)[y] + softmax(logits)[0] · Σ alignments[j], over the positions j that have y
//
// It needs no parameters, because id 0 is padding, and its logit is free to stand for copying.
// A token that has no id is fed back to the network as task.Unknown. A [Copier] is returned as it is.
func Copying(network Network, task Task) Copier {
	if copier, ok := network.(Copier); ok {
		return copier
	}
	return copying{network, task}
}

type copying struct {
	inner Network
	task  Task
}

// withoutCopying returns the network that [Copying] has wrapped, or any other as it is.
func withoutCopying(network Network) Network {
	if c, ok := network.(copying); ok {
		return c.inner
	}
	return network
}

func (copying) Copies() {}

func (c copying) IgnoresPadding() bool { return ignoresPadding(c.inner) }
func (c copying) PadsWithZeros() bool  { return search.PadsWithZeros(c.inner) }

func (c copying) NarrowMemory(memory nn.Tree) nn.Tree {
	return nn.List(search.NarrowMemory(c.inner, memory.At(0)), memory.At(1))
}

func (c copying) Start(s *nn.Scope) (memory, state nn.Tree) {
	memory, state = c.inner.Start(s)
	return nn.List(memory, nn.Leaf(s.Input(feedSourceCopies))), state
}

func (c copying) Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	logits, alignments, next = c.inner.Step(s, c.task.known(ids), memory.At(0), state)
	sentences := memory.At(1)
	copies := TileBatch(sentences, nn.Dim(ids, 0)/nn.Dim(sentences.Leaf(), 0)).Leaf()
	chances := nn.Softmax(logits)
	generated := nn.Pad(nn.Slice(chances, 1, 1, nn.Dim(chances, 1)), 1, 1, 0)
	return copyLogits(s, generated, nn.Mul(nn.Slice(chances, 1, 0, 1), attended(alignments)), copies), alignments, next
}

// teach returns the loss of each real token, for an inner network that is a [Teacher]. It reads only
// two logits of a row beside the usual loss, which is what makes copying cheap with a large vocabulary.
func (c copying) teach(s *nn.Scope, previous, tokens, targets *gorgonia.Node, smoothing float64) *gorgonia.Node {
	logits, alignments := c.inner.(Teacher).Teach(s, c.task.known(previous), tokens)
	batch, steps := nn.Dim(previous, 0), nn.Dim(previous, 1)
	rows := nn.Gather(nn.Reshape(nn.Broadcast(s.Range(batch), steps, batch), -1), tokens)
	isTarget := nn.Equal(nn.Gather(s.Input(feedSourceCopies), rows), nn.ExpandDims(targets, 1))
	onTarget := nn.Sum(nn.Where(isTarget, attended(alignments), nn.Scalar(logits, 0)), 1)

	// For a target y with an id, p(y) = softmax[y] · (1 + exp(logits[0] - logits[y]) · onTarget), so the loss is the usual one
	// less a softplus. A target with no id can only be copied: it is scored as the id 0, times onTarget.
	hasID, zero := c.task.hasID(targets), nn.Scalar(targets, 0)
	own := nn.Where(hasID, targets, zero)
	two := nn.Split(nn.TakeAlong(logits, nn.Stack(1, own, nn.Broadcast(zero, nn.Dim(own, 0)))), 1, 2)
	byCopying := nn.Add(nn.Squeeze(nn.Sub(two[1], two[0]), 1), nn.Log(nn.Shift(onTarget, leastChance)))
	gain := nn.Where(hasID, nn.Softplus(byCopying), byCopying)
	return nn.Sub(nn.CrossEntropy(logits, own, smoothing), nn.Scale(gain, 1-smoothing))
}

func attended(alignments *gorgonia.Node) *gorgonia.Node {
	if alignments == nil {
		nn.Failf("copying needs a network with attention, and this one returns no alignments")
	}
	return alignments
}

// leastChance is added to a probability before its logarithm is taken, which keeps gradients finite.
const leastChance = 1e-15

// copyLogits joins the chances of generating each id [rows, vocabulary] and of copying each position
// [rows, positions], whose ids are copies, into the logits of a [Copier].
func copyLogits(s *nn.Scope, generated, copied, copies *gorgonia.Node) *gorgonia.Node {
	vocabulary, positions := nn.Dim(generated, 1), nn.Dim(copies, 1)
	chances := nn.Add(nn.Pad(generated, 1, 0, positions), nn.ScatterAdd(copied, copies, vocabulary+positions))
	unused := nn.Not(nn.Equal(copies, nn.Shift(s.Range(positions), float64(vocabulary))))
	excluded := nn.Where(unused, nn.Scalar(chances, math.Inf(-1)), nn.Scalar(chances, 0))
	return nn.Add(nn.Log(nn.Shift(chances, leastChance)), nn.Pad(excluded, 1, vocabulary, 0))
}

// hasID is false for the tokens that can only be copied.
func (t Task) hasID(ids *gorgonia.Node) *gorgonia.Node {
	if t.End == 0 {
		nn.Failf("a network that copies needs the id 0 for padding, so End cannot be 0")
	}
	return nn.Less(ids, nn.Scalar(ids, float64(t.TargetVocabulary)))
}

// known replaces the ids of copied tokens that the vocabulary lacks.
func (t Task) known(ids *gorgonia.Node) *gorgonia.Node {
	return nn.Where(t.hasID(ids), ids, nn.Scalar(ids, float64(t.Unknown)))
}
