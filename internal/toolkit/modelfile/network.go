package modelfile

import (
	"strconv"

	"github.com/gorgoseq/gorgoseq/internal/search"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/tokenize"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
)

// Network is an architecture, such as an LSTM with attention, that has been given its vocabularies' sizes and its
// dropout. The toolkit trains and searches it through [seq2seq.Network] alone, so any architecture works.
type Network struct {
	Architecture seq2seq.Architecture
	Task         seq2seq.Task
	objective    seq2seq.Objective
	// members counts the copies of the network in the store. Several are in the scopes 0, 1 and so on.
	members int
	First   []int // are fed after the start id
}

// newNetwork gives an architecture the vocabularies' sizes and the settings that are not its own.
func newNetwork(architecture seq2seq.Architecture, d Description, source, target tokenize.Side) (Network, error) {
	s, special := d.Settings, target.Special()
	task := seq2seq.Task{
		SourceVocabulary: source.Len(), TargetVocabulary: target.Len(),
		Start: special.Start, End: special.End, Unknown: target.Unknown(),
		Dropout: s.Dropout, MemoryDropout: s.MemoryDropout, TokenDropout: s.TokenDropout,
	}
	if reader, ok := architecture.(seq2seq.FrameReader); d.Sound != nil {
		if !ok || reader.FrameStride() < 1 {
			return Network{}, errors.Errorf("the architecture %s cannot read sound: use rnn, transformer, or a seq2seq.FrameReader of your own", s.Architecture)
		}
		task.FrameWidth = d.Sound.Bins
	}
	built, err := architecture.Network(task)
	if s.Copy {
		built = seq2seq.Copying(built, task)
	}
	objective := seq2seq.Objective{Network: built, Start: task.Start, End: task.End, LabelSmoothing: s.LabelSmoothing}
	n := Network{architecture, task, objective, s.Ensemble, special.First}
	if limit, _ := n.MostTokens(); err == nil && s.SourcePrefix != "" && len(source.Split("a")) > limit {
		err = errors.Errorf("source-prefix leaves no room for a source: the model reads at most %d tokens", limit)
	}
	return n, err
}

// MostTokens returns the limits of a source and of an output, without the end token.
func (n Network) MostTokens() (source, target int) {
	if a, ok := n.Architecture.(seq2seq.PositionLimiter); ok && a.MaxPositions() > 0 {
		return min(a.MaxPositions()-1, limits.Tokens), min(a.MaxPositions()-1-len(n.First), limits.Tokens)
	}
	return limits.Tokens, limits.Tokens
}

// Copies reports whether it can take tokens from its source.
func (n Network) Copies() bool {
	_, ok := n.objective.Network.(seq2seq.Copier)
	return ok
}

// Feed is the input of Loss.
func (n Network) Feed(pairs []seq2seq.Pair) nn.Feed { return n.objective.Feed(pairs) }

// leastPair is the smallest example that the network can be traced with.
func (n Network) leastPair() seq2seq.Pair {
	if width := n.Task.FrameWidth; width > 0 {
		return seq2seq.Pair{Frames: seq2seq.Frames{Values: make([]float32, width), Width: width}}
	}
	return seq2seq.Pair{Source: []int{n.Task.End}, Copies: []int{n.Task.End}}
}

// Loss is the mean of the members' cross-entropies.
func (n Network) Loss(s *nn.Scope) (sum, weight *gorgonia.Node) {
	return n.MeanLoss(s, n.objective.Loss)
}

// Objective is that of one member.
func (n Network) Objective() seq2seq.Objective { return n.objective }

// MeanLoss is the mean of a loss over the members. Each has weights and noise of its own, because those follow from its scope.
func (n Network) MeanLoss(s *nn.Scope, loss func(*nn.Scope) (sum, weight *gorgonia.Node)) (sum, weight *gorgonia.Node) {
	if n.members == 1 {
		return loss(s)
	}
	sums := make([]*gorgonia.Node, n.members)
	for i := range sums {
		sums[i], weight = loss(s.In(strconv.Itoa(i)))
	}
	return nn.Mean(nn.Stack(0, sums...), 0), weight
}

// Predictors compiles each member for searching.
func (n Network) Predictors(store *nn.Store) []*seq2seq.Predictor {
	if n.members == 1 {
		return []*seq2seq.Predictor{seq2seq.NewPredictor(store, n.objective.Network)}
	}
	predictors := make([]*seq2seq.Predictor, n.members)
	for i := range predictors {
		predictors[i] = seq2seq.NewPredictor(store, member{n.objective.Network, strconv.Itoa(i)})
	}
	return predictors
}

// member is a network in a scope.
type member struct {
	network seq2seq.Network
	scope   string
}

func (m member) IgnoresPadding() bool {
	network, ok := m.network.(seq2seq.PaddingIgnorer)
	return ok && network.IgnoresPadding()
}

func (m member) PadsWithZeros() bool { return search.PadsWithZeros(m.network) }

func (m member) NarrowMemory(memory nn.Tree) nn.Tree { return search.NarrowMemory(m.network, memory) }

func (m member) Start(s *nn.Scope) (memory, state nn.Tree) { return m.network.Start(s.In(m.scope)) }

func (m member) Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	return m.network.Step(s.In(m.scope), ids, memory, state)
}
