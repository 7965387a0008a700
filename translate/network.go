package translate

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"gorgonia.org/gorgonia"
)

// network is an architecture at work on a task. It is all that this package knows of either.
type network struct {
	architecture seq2seq.Architecture
	task         seq2seq.Task
	objective    seq2seq.Objective
}

// newNetwork gives an architecture the vocabularies' sizes and the settings that are not its own.
func newNetwork(architecture seq2seq.Architecture, s Settings, source, target side) (network, error) {
	task := seq2seq.Task{
		SourceVocabulary: source.Vocabulary.Len(), TargetVocabulary: target.Vocabulary.Len(),
		Start: startID, End: endID, Unknown: unknownID,
		Dropout: s.Dropout, MemoryDropout: s.MemoryDropout, TokenDropout: s.TokenDropout,
	}
	built, err := architecture.Network(task)
	return network{architecture, task, seq2seq.Objective{Network: built, Start: startID, End: endID, LabelSmoothing: s.LabelSmoothing}}, err
}

// feed is the input of loss.
func (n network) feed(pairs []seq2seq.Pair) nn.Feed { return n.objective.Feed(pairs) }

func (n network) loss(s *nn.Scope) (sum, weight *gorgonia.Node) { return n.objective.Loss(s) }

// loss is what training minimises.
func (m *Model) loss(s *nn.Scope) (sum, weight *gorgonia.Node) { return m.network.loss(s) }

// lossFunction computes a feed's summed loss and its number of tokens, without dropout or smoothing.
func (m *Model) lossFunction() *nn.Function {
	return nn.NewFunction(m.store, func(s *nn.Scope) nn.Tree {
		sum, weight := m.loss(s)
		return nn.List(nn.Leaf(sum), nn.Leaf(weight))
	})
}
