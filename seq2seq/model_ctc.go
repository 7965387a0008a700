package seq2seq

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// withCTC is the network of a [Model] that also reads its output straight off the encoder, by CTC (Watanabe et al., 2017).
// Teach gives the decoder's own logits, and Step weighs them with CTC's, which can neither skip nor repeat any of the source.
type withCTC struct{ network }

// PadsWithZeros is false because a prefix holds logarithms.
func (withCTC) PadsWithZeros() bool { return false }

func (n withCTC) classify(s *nn.Scope, encoded *gorgonia.Node) *gorgonia.Node {
	return nn.Dense(s.In("ctc"), n.TargetVocabulary, encoded)
}

// teachWithLoss implements [secondLoss].
func (n withCTC) teachWithLoss(s *nn.Scope, previous, tokens *gorgonia.Node) (logits, losses *gorgonia.Node, share float64) {
	s = n.scope(s)
	encoded, lengths, finals := n.encodeSource(s)
	memory, state := n.attend(s, encoded, lengths, finals)
	logits, _ = n.teach(s, memory, state, previous, tokens)
	labels := nn.Slice(previous, 1, 1, nn.Dim(previous, 1))
	return logits, CTCLoss(s.In("ctc"), n.classify(s, encoded), lengths, labels, nn.Shift(s.Input(feedTargetLengths), -1)), n.CTC
}

func (n withCTC) Start(s *nn.Scope) (memory, state nn.Tree) {
	s = n.scope(s)
	encoded, lengths, finals := n.encodeSource(s)
	memory, state = n.attend(s, encoded, lengths, finals)
	scores := nn.LogSoftmax(n.classify(s, encoded))
	blanks := blankTotals(scores)
	chances := nn.WhereRows(nn.SequenceMask(lengths, nn.Dim(scores, 1)), nn.Exp(scores), nn.Scalar(scores, 0))
	heard := nn.Named(map[string]*gorgonia.Node{"scores": scores, "chances": chances, "blanks": blanks, "lengths": lengths})
	return nn.List(memory, heard), nn.List(state, emptyPrefix(blanks))
}

func (n withCTC) Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	logits, _, decoded := n.network.Step(s, ids, memory.At(0), state.At(0))
	heard, prefix := memory.At(1), state.At(1)
	rows, sentences := nn.Dim(ids, 0), nn.Dim(heard.Get("lengths"), 0)
	perRow := func(name string) *gorgonia.Node { return TileBatch(heard.Field(name), rows/sentences).Leaf() }
	own := scoresOf(heard.Get("scores"), nn.Reshape(ids, sentences, -1))
	longer := extendPrefix(prefix, ids, nn.Reshape(runningTotals(own), rows, -1), perRow("blanks"))
	prefix = whereRows(nn.Equal(ids, nn.Scalar(ids, float64(n.Model.Start))), prefix, longer)

	chances, alignments := n.continuations(s, prefix, heard.Get("chances"), perRow("lengths"))
	logits = nn.Add(nn.Scale(nn.LogSoftmax(logits), 1-n.CTC), nn.Scale(nn.LogSoftmax(nn.Log(nn.Shift(chances, leastChance))), n.CTC))
	// The more the two disagree, the less these add up to. The blank, which is never written, takes the rest,
	// so that a search counts the disagreement against a hypothesis.
	rest := nn.Maximum(nn.Shift(nn.Neg(nn.Sum(nn.Exp(logits), 1)), 1), nn.Scalar(logits, leastChance))
	return nn.Concat(1, nn.ExpandDims(nn.Log(rest), 1), nn.Slice(logits, 1, 1, n.TargetVocabulary)), alignments, nn.List(decoded, prefix)
}

// continuations returns numbers [rows, vocabulary] in proportion to the chance that each token follows a prefix, and
// where [rows, time] that token starts. chances is [sentences, time, vocabulary], and lengths is [rows].
func (n withCTC) continuations(s *nn.Scope, prefix nn.Tree, chances, lengths *gorgonia.Node) (tokens, positions *gorgonia.Node) {
	last, sentences, time := prefix.Get("last"), nn.Dim(chances, 0), nn.Dim(chances, 1)
	rows, isInside := nn.Dim(last, 0), nn.SequenceMask(nn.Shift(lengths, 1), time+1)
	inside := func(name string) *gorgonia.Node {
		return nn.Where(isInside, prefix.Get(name), nn.Scalar(chances, impossible))
	}
	largest := nn.ExpandDims(nn.Max(inside("spelt"), 1), 1)
	spelt, closed := nn.Exp(nn.Sub(inside("spelt"), largest)), nn.Exp(nn.Sub(inside("closed"), largest))
	ended := nn.TakeAlong(spelt, nn.ExpandDims(lengths, 1))
	spelt, closed = nn.Slice(spelt, 1, 0, time), nn.Slice(closed, 1, 0, time)

	after := func(paths *gorgonia.Node) *gorgonia.Node {
		return nn.Reshape(nn.MatMul(nn.Reshape(paths, sentences, -1, time), chances), rows, -1)
	}
	ids := s.Range(n.TargetVocabulary)
	is := func(id int) *gorgonia.Node { return nn.Equal(ids, nn.Scalar(ids, float64(id))) }
	tokens = nn.Where(nn.Equal(ids, nn.ExpandDims(last, 1)), after(closed), after(spelt))
	tokens = nn.Where(is(n.End), ended, nn.Where(is(0), nn.Scalar(tokens, 0), tokens))

	isNew := nn.Not(nn.Or(is(0), nn.Equal(ids, nn.ExpandDims(last, 1))))
	starting := nn.MatMulTransposed(nn.Reshape(nn.Cast(isNew, s.Dtype()), sentences, -1, n.TargetVocabulary), chances)
	starts := nn.Log(nn.Shift(nn.Mul(spelt, nn.Reshape(starting, rows, time)), leastChance))
	return tokens, nn.Softmax(nn.Where(nn.SequenceMask(lengths, time), starts, nn.Scalar(starts, impossible)))
}
