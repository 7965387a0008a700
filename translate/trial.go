package translate

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// checkSearch traces a step as a beam search does: in a graph of its own, with several hypotheses for a
// sentence. Training does neither, so a network that fails here would be found useless only after it.
func (n network) checkSearch() error {
	if _, builtIn := n.architecture.(seq2seq.Model); builtIn {
		return nil
	}
	const hypotheses = 2
	columns := n.task.TargetVocabulary
	if n.copies() {
		columns++ // for the source's one position
	}
	shapes := nn.NewStore(nn.StoreOptions{ShapesOnly: true})
	var started nn.Tree
	_, err := nn.NewFunction(shapes, func(s *nn.Scope) nn.Tree {
		memory, state := n.objective.Network.Start(s)
		started = nn.List(memory, seq2seq.TileBatch(state, hypotheses))
		return nn.Tree{}
	}).Workspace(nn.Call{Feed: seq2seq.CopyFeed([][]int{{n.task.End}}, [][]int{{n.task.End}})})
	if err != nil {
		return errors.WithMessage(err, "a search could not start the network")
	}
	_, err = nn.NewFunction(shapes, func(s *nn.Scope) nn.Tree {
		given := nn.Map(started, func(_ nn.Kind, like *gorgonia.Node) *gorgonia.Node {
			return s.Fill(like.Dtype(), 0, like.Shape()...)
		})
		nn.AppendOnly(s, given.At(1), func(state nn.Tree) (next, output nn.Tree) {
			logits, _, next := n.objective.Network.Step(s, s.Fill(tensor.Int, float64(n.task.Start), hypotheses), given.At(0), state)
			if want := (tensor.Shape{hypotheses, columns}); !slices.Equal(logits.Shape(), want) {
				nn.Failf("the logits have the shape %v, and the target's vocabulary needs %v", []int(logits.Shape()), []int(want))
			}
			return next, nn.Leaf(logits)
		})
		return nn.Tree{}
	}).Workspace(nn.Call{})
	return errors.WithMessagef(err, "a search could not step the network, with %d hypotheses of one sentence", hypotheses)
}
