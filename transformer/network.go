package transformer

import (
	"math"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
)

// Network implements [seq2seq.Architecture]. The network is a [seq2seq.Teacher].
func (m Model) Network(task seq2seq.Task) (seq2seq.Network, error) {
	if m.Dropout != 0 || m.AttentionDropout != 0 {
		return nil, errors.New("a Transformer's network takes its dropout from the task or the settings: leave Dropout and AttentionDropout 0")
	}
	m.Dropout, m.AttentionDropout = task.Dropout, task.MemoryDropout
	m, err := m.resolve()
	if err == nil && m.TieSource && task.SourceVocabulary != task.TargetVocabulary {
		err = errors.Errorf("a tied source embedding needs one vocabulary, not %d and %d tokens", task.SourceVocabulary, task.TargetVocabulary)
	}
	return network{m, task}, err
}

type network struct {
	model Model
	task  seq2seq.Task
}

func (network) IgnoresPadding() bool { return true }

// PadsWithZeros lets a scheduler join its batches.
func (network) PadsWithZeros() bool { return true }

// PacksSource has [seq2seq.Objective] add "source_tokens" and "target_lengths" to the feed of Teach.
func (network) PacksSource() {}

// Start encodes padding too. A graph for each number of real tokens would cost a service more than it saves.
func (n network) Start(s *nn.Scope) (memory, state nn.Tree) {
	d := n.encode(s, nil)
	return d.memory, d.ZeroState(s.In("decoder"), nn.Dim(d.memory.Get("lengths"), 0))
}

func (n network) Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	y, next := decoder{n.model, memory}.Step(s.In("decoder"), nn.Gather(n.targetEmbedding(s), ids), state)
	return n.logits(s, y), next.Get("alignments"), next
}

func (n network) Teach(s *nn.Scope, previous, tokens *gorgonia.Node) (logits, alignments *gorgonia.Node) {
	var sourceTokens *gorgonia.Node
	if n.task.FrameWidth == 0 {
		sourceTokens = s.Input("source_tokens")
	}
	d := n.encode(s, sourceTokens)
	batch, steps := nn.Dim(previous, 0), nn.Dim(previous, 1)
	slots := nn.Gather(nn.Reshape(nn.SwapLeading(nn.Reshape(s.Range(batch*steps), batch, steps)), -1), tokens)
	p := newPacking(s, batch, steps, s.Input("target_lengths"), slots)
	y, alignments := d.teach(s.In("decoder"), n.embed(s.In("target"), n.targetEmbedding(s), previous, p), p)
	if p.slots == nil { // the tokens are row by row, and are wanted step by step
		y, alignments = nn.Gather(y, slots), nn.Gather(alignments, slots)
	}
	return n.logits(s, y), alignments
}

// encode reads the given slots of the feed's source or, with nil, all of them.
func (n network) encode(s *nn.Scope, slots *gorgonia.Node) decoder {
	m := n.model
	var x *gorgonia.Node
	var p packing
	if n.task.FrameWidth > 0 {
		frames, lengths := seq2seq.EmbedFrames(s.In("frames"), n.task.FrameWidth, m.Width, 1, frameStride)
		p = newPacking(s, nn.Dim(frames, 0), nn.Dim(frames, 1), lengths, nil)
		x, m.EmbeddingScale = p.pack(frames), 1
	} else {
		source := s.Input("source")
		p = newPacking(s, nn.Dim(source, 0), nn.Dim(source, 1), s.Input("source_lengths"), slots)
		x = n.embed(s.In("source"), n.sourceEmbedding(s), source, p)
	}
	return decoder{n.model, m.memory(s.In("decoder"), m.encode(s.In("encoder"), x, p), p)}
}

// embed turns ids [batch, time] into packed embeddings, with dropout of whole tokens.
func (n network) embed(s *nn.Scope, table, ids *gorgonia.Node, p packing) *gorgonia.Node {
	x := nn.Gather(table, p.pack(ids))
	if n.task.TokenDropout == 0 || !s.Training() {
		return x
	}
	return nn.Mul(x, nn.Dropout(p.scope(s), s.Fill(s.Dtype(), 1, nn.Dim(x, 0), 1), n.task.TokenDropout))
}

func (n network) logits(s *nn.Scope, y *gorgonia.Node) (logits *gorgonia.Node) {
	if y = scaled(y, n.model.OutputScale); n.model.TieOutput {
		logits = nn.MatMulTransposed(y, n.targetEmbedding(s))
	} else {
		logits = nn.Linear(s.In("output"), n.task.TargetVocabulary, y)
	}
	if n.model.OutputBias {
		logits = nn.Add(logits, s.In("output").Param("bias", nn.InitConstant(0), n.task.TargetVocabulary))
	}
	return logits
}

func (n network) sourceEmbedding(s *nn.Scope) *gorgonia.Node {
	if n.model.TieSource {
		return n.targetEmbedding(s)
	}
	return n.embedding(s, "source_embedding", n.task.SourceVocabulary)
}

func (n network) targetEmbedding(s *nn.Scope) *gorgonia.Node {
	return n.embedding(s.Reuse(), "target_embedding", n.task.TargetVocabulary)
}

// embedding starts at the size that gives tied logits a variance of 1.
func (n network) embedding(s *nn.Scope, name string, tokens int) *gorgonia.Node {
	return s.Param(name, nn.InitNormal(1/math.Sqrt(float64(n.model.Width))), tokens, n.model.Width)
}
