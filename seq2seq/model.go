package seq2seq

import (
	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/internal/search"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Model is an encoder-decoder with attention and input feeding (Luong, Pham and Manning, 2015):
//
//	memory  = memoryDropout(Bidirectional(Encoder, embed(source)))
//	h       = Decoder([embed(previous token), a])      a starts at zero
//	context = Attention(h) · memory
//	a       = dropout(tanh([h, context] kernel))
//	logits  = Output(a)
//
// It holds only settings, which can be saved as JSON; the weights are in a store, under
// source_embedding, target_embedding, encoder, bridge, decoder and output. Embeddings start as
// N(0, 0.3²), and other matrices as U(-0.1, 0.1) unless a part says otherwise.
type Model struct {
	// SourceVocabulary and TargetVocabulary count the ids of each side.
	SourceVocabulary int `json:"source_vocabulary,omitempty"`
	TargetVocabulary int `json:"target_vocabulary,omitempty"`
	// FrameWidth, if positive, makes the sources [Frames]. [EmbedFrames], under "frames", then takes the place of the
	// source's embedding, and leaves a position for every four frames.
	FrameWidth int `json:"frame_width,omitempty"`
	// CTC, for frames, is the share of the loss and of a search's scores that comes from a second output layer, "ctc",
	// which reads the memory as [CTCLoss] does. The target id 0 is then its blank, and must be banned from a search.
	CTC float64 `json:"ctc,omitempty"`
	// Start and End are the target ids that begin and end an output.
	Start int `json:"start,omitempty"`
	End   int `json:"end,omitempty"`
	// Embedding is the width of a token's vector.
	Embedding int `json:"embedding"`

	// Encoder is the cell of one direction, usually with half the units of Decoder.
	Encoder rnn.Spec `json:"encoder"`
	Decoder rnn.Spec `json:"decoder"`
	// EncoderLayers and DecoderLayers stack the cells, up to 64 deep. Zero means 1.
	EncoderLayers int    `json:"encoder_layers,omitempty"`
	DecoderLayers int    `json:"decoder_layers,omitempty"`
	Bridge        Bridge `json:"bridge,omitempty"`
	// Attention is Luong's by default.
	Attention attention.Spec `json:"attention"`
	// AttentionUnits is the width of a. Zero means the memory's.
	AttentionUnits int `json:"attention_units,omitempty"`

	// Dropout applies to both embeddings, between layers, and to a.
	Dropout float64 `json:"dropout,omitempty"`
	// MemoryDropout applies to the encoder's outputs, which the attention reads.
	MemoryDropout float64 `json:"memory_dropout,omitempty"`
	// TokenDropout is the rate at which whole tokens are hidden from the encoder and the decoder.
	TokenDropout float64 `json:"token_dropout,omitempty"`
	// LabelSmoothing is the share of each target that training spreads over the whole vocabulary.
	LabelSmoothing float64 `json:"label_smoothing,omitempty"`

	// TieOutput scores tokens with the target embedding. If a is not as wide, it is first projected.
	TieOutput bool `json:"tie_output,omitempty"`
	// TieSource embeds the source with the target embedding. Both sides need one vocabulary.
	TieSource bool `json:"tie_source,omitempty"`
	// Output, if set, replaces the output layer. It is saved if [RegisterOutput] has named its type.
	// With any other, a loaded model refuses to run until Output is set again.
	Output OutputLayer `json:"-"`
}

const (
	maxLayers          = 64
	embeddingDeviation = 0.3
	matrixLimit        = 0.1
)

// Check reports settings that no graph could be built from. The cells check their own when they are used.
func (m Model) Check() error {
	isRate := func(rate float64) bool { return rate >= 0 && rate < 1 }
	switch {
	case max(m.SourceVocabulary, m.FrameWidth) < 1 || m.TargetVocabulary < 1:
		return errors.Errorf("a model needs tokens on both sides, not %d and %d", m.SourceVocabulary, m.TargetVocabulary)
	case m.Embedding < 1:
		return errors.Errorf("an embedding cannot have the width %d", m.Embedding)
	case m.AttentionUnits < 0:
		return errors.Errorf("the attention cannot have the width %d", m.AttentionUnits)
	case m.Encoder.Cell == nil || m.Decoder.Cell == nil:
		return errors.New("a model needs an Encoder cell and a Decoder cell")
	case min(m.EncoderLayers, m.DecoderLayers) < 0 || max(m.EncoderLayers, m.DecoderLayers) > maxLayers:
		return errors.Errorf("the encoder and the decoder can have 1 to %d layers, not %d and %d", maxLayers, m.EncoderLayers, m.DecoderLayers)
	case !isRate(m.Dropout) || !isRate(m.MemoryDropout) || !isRate(m.TokenDropout) || !isRate(m.LabelSmoothing):
		return errors.Errorf("dropout, memory dropout, token dropout and label smoothing must be in [0, 1), not %v, %v, %v and %v",
			m.Dropout, m.MemoryDropout, m.TokenDropout, m.LabelSmoothing)
	case !isRate(m.CTC) || m.CTC > 0 && (m.FrameWidth < 1 || m.Start == 0 || m.End == 0):
		return errors.Errorf("CTC must be in [0, 1), not %v, and needs frames, and start and end ids other than 0", m.CTC)
	case m.TieSource && m.SourceVocabulary != m.TargetVocabulary:
		return errors.Errorf("a tied source embedding needs one vocabulary, not %d and %d tokens", m.SourceVocabulary, m.TargetVocabulary)
	}
	return search.CheckIDs(m.TargetVocabulary, "the start or end token", m.Start, m.End)
}

// Predictor compiles the model for searching. Start it with a [SourceFeed] or a [FrameFeed].
func (m Model) Predictor(store *nn.Store) *Predictor { return NewPredictor(store, m.network()) }

// Network implements [Architecture]. The task's sizes, ids and rates replace the model's own.
func (m Model) Network(task Task) (Network, error) {
	m.SourceVocabulary, m.TargetVocabulary, m.Start, m.End = task.SourceVocabulary, task.TargetVocabulary, task.Start, task.End
	m.FrameWidth, m.Dropout, m.MemoryDropout, m.TokenDropout = task.FrameWidth, task.Dropout, task.MemoryDropout, task.TokenDropout
	return m.network(), m.Check()
}

// FrameStride implements [FrameReader].
func (Model) FrameStride() int { return 4 }

func (m Model) network() Network {
	if m.CTC != 0 {
		return withCTC{network{m}}
	}
	return network{m}
}

// Loss builds the cross-entropy, in nats, of the batch that [Model.Feed] made. It returns the sum
// over the target tokens and their number, End included. Outside training it is not smoothed.
func (m Model) Loss(s *nn.Scope) (sum, weight *gorgonia.Node) { return m.objective().Loss(s) }

// Feed is the input of [Model.Loss] for a batch. Its shapes follow from the pairs' lengths alone.
func (m Model) Feed(pairs []Pair) nn.Feed { return m.objective().Feed(pairs) }

func (m Model) objective() Objective {
	return Objective{Network: m.network(), Start: m.Start, End: m.End, LabelSmoothing: m.LabelSmoothing}
}

// network is a model as a [Teacher].
type network struct{ Model }

// IgnoresPadding holds for any cells, because the encoder runs each row only to its length.
func (n network) IgnoresPadding() bool {
	return ignoresPadding(n.Attention.Mechanism) && ignoresPadding(n.Output)
}

// PadsWithZeros holds if the padding is ignored with no promise of a custom part, which says nothing about zeros.
func (n network) PadsWithZeros() bool {
	_, hasOwnMechanism := n.Attention.Mechanism.(PaddingIgnorer)
	_, hasOwnOutput := n.Output.(PaddingIgnorer)
	return n.IgnoresPadding() && !hasOwnMechanism && !hasOwnOutput
}

func (n network) Start(s *nn.Scope) (memory, state nn.Tree) {
	s = n.scope(s)
	encoded, lengths, finals := n.encodeSource(s)
	return n.attend(s, encoded, lengths, finals)
}

func (n network) Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	s = n.scope(s)
	y, next := n.decoder(memory, state).Step(s.In("decoder"), nn.Gather(n.targetEmbedding(s), ids), state)
	logits = n.logits(s, n.readable(s, ids, y, next), memory, func(sentences *gorgonia.Node) *gorgonia.Node {
		return TileBatch(nn.Leaf(sentences), nn.Dim(ids, 0)/nn.Dim(sentences, 0)).Leaf()
	})
	return logits, attention.Alignments(next)[0], next
}

func (n network) Teach(s *nn.Scope, previous, tokens *gorgonia.Node) (logits, alignments *gorgonia.Node) {
	memory, state := n.Start(s)
	return n.teach(n.scope(s), memory, state, previous, tokens)
}

func (n network) teach(s *nn.Scope, memory, state nn.Tree, previous, tokens *gorgonia.Node) (logits, alignments *gorgonia.Node) {
	cell := n.decoder(memory, state)
	batch, steps := nn.Dim(previous, 0), nn.Dim(previous, 1)

	decoded := nn.Loop{
		Steps: steps,
		Inputs: nn.Named(map[string]*gorgonia.Node{
			"ids": nn.SwapLeading(previous), "x": nn.SwapLeading(embed(s.In("target"), n.targetEmbedding(s), previous, n.Dropout, n.TokenDropout)),
		}),
		State: state,
		Step: func(s *nn.Scope, _ *gorgonia.Node, input, state nn.Tree) nn.Next {
			y, state := cell.Step(s, input.Get("x"), state)
			return nn.Next{State: state, Output: n.readable(s, input.Get("ids"), y, state)}
		},
	}.Run(s.In("decoder"))

	// The output layer is most of the work, so it sees real tokens only.
	realTokens := func(_ nn.Kind, all *gorgonia.Node) *gorgonia.Node { // from [steps, batch, ...]
		return nn.Gather(nn.Reshape(all, append([]int{steps * batch}, all.Shape()[2:]...)...), tokens)
	}
	rows := nn.Map(decoded.Outputs, realTokens)
	logits = n.logits(s, rows, memory, func(sentences *gorgonia.Node) *gorgonia.Node {
		return nn.Gather(sentences, realTokens(nn.KindRows, nn.Broadcast(s.Range(batch), steps, batch)))
	})
	return logits, rows.Get("alignments")
}

// scope checks the settings, and sets the default initialiser.
func (m Model) scope(s *nn.Scope) *nn.Scope {
	if err := m.Check(); err != nil {
		nn.Failf("%v", err)
	}
	return s.WithInitializer(nn.InitUniform(matrixLimit))
}

// encodeSource returns the encoder's outputs, their lengths, and its layers' last states.
func (m Model) encodeSource(s *nn.Scope) (x, lengths *gorgonia.Node, finals nn.Tree) {
	if m.FrameWidth > 0 {
		x, lengths = EmbedFrames(s.In("frames"), m.FrameWidth, m.Embedding, 2, 2)
		x = nn.Dropout(s.In("source"), nn.LayerNorm(s.In("frames"), x), m.Dropout)
	} else {
		x, lengths = embed(s.In("source"), m.sourceEmbedding(s), s.Input(feedSource), m.Dropout, m.TokenDropout), s.Input(feedSourceLengths)
	}
	x, finals = encodeLayers(s.In("encoder"), m.Encoder.Cell, m.EncoderLayers, m.Dropout, x, lengths)
	return nn.Dropout(s.In("memory"), x, m.MemoryDropout), lengths, finals
}

// attend returns what the decoder reads, and its first state.
func (m Model) attend(s *nn.Scope, x, lengths *gorgonia.Node, finals nn.Tree) (memory, state nn.Tree) {
	wrapper, decoder := m.wrapper(x), s.In("decoder")
	prepared := wrapper.Prepare(decoder, attention.Memory{Values: x, Lengths: lengths})
	state = wrapper.Over(prepared).ZeroState(decoder, nn.Dim(x, 0))
	state = state.With("cell_state", m.Bridge.Apply(s.In("bridge"), finals, state.Field("cell_state")))
	memory = nn.Fields(map[string]nn.Tree{"prepared": prepared})
	if m.Output != nil {
		source := s.Input(feedSource)
		if m.FrameWidth > 0 { // there are no ids
			source = s.Fill(tensor.Int, 0, nn.Dim(x, 0), nn.Dim(x, 1))
		}
		memory = memory.With("source", nn.Leaf(source)).With("values", nn.Leaf(x)).With("mask", nn.Leaf(nn.SequenceMask(lengths, nn.Dim(x, 1))))
	}
	return memory, state
}

// decoder is the cell that continues from what attend returned.
func (m Model) decoder(memory, state nn.Tree) rnn.Cell {
	return m.wrapper(state.Get("attention")).Over(memory.Field("prepared"))
}

// wrapper describes the decoder, whose attention is by default as wide as like.
func (m Model) wrapper(like *gorgonia.Node) attention.Wrapper {
	mechanism, units := m.Attention.Mechanism, m.AttentionUnits
	if mechanism == nil {
		mechanism = attention.Luong{}
	}
	if units == 0 {
		units = nn.Dim(like, -1)
	}
	return attention.Wrapper{
		Cell: stacked(m.Decoder.Cell, m.DecoderLayers, m.Dropout), Mechanisms: []attention.Mechanism{mechanism},
		LayerUnits: []int{units}, Activation: nn.ActivationTanh, Dropout: m.Dropout,
	}
}

func (m Model) sourceEmbedding(s *nn.Scope) *gorgonia.Node {
	if m.TieSource {
		return m.targetEmbedding(s)
	}
	return s.Param("source_embedding", nn.InitNormal(embeddingDeviation), m.SourceVocabulary, m.Embedding)
}

func (m Model) targetEmbedding(s *nn.Scope) *gorgonia.Node {
	return s.Reuse().Param("target_embedding", nn.InitNormal(embeddingDeviation), m.TargetVocabulary, m.Embedding)
}

// readable is what may be needed of a step after it. Only a custom output layer needs the state.
func (m Model) readable(s *nn.Scope, previous, y *gorgonia.Node, state nn.Tree) nn.Tree {
	rows := nn.Named(map[string]*gorgonia.Node{"output": y, "alignments": attention.Alignments(state)[0]})
	if m.Output == nil {
		return rows
	}
	return rows.With("previous", nn.Leaf(previous)).With("state", inRows(s, state, nn.Dim(y, 0)))
}

// logits applies the output layer to rows of what readable returned. forRows gives each row its sentence's part of a node.
func (m Model) logits(s *nn.Scope, rows, memory nn.Tree, forRows func(sentences *gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
	layer, r := m.Output, Readout{Output: rows.Get("output")}
	switch {
	case layer != nil:
		r.State, r.Previous = rows.Field("state"), rows.Get("previous")
		r.Source, r.Memory, r.Mask = forRows(memory.Get("source")), forRows(memory.Get("values")), forRows(memory.Get("mask"))
		r.Vocabulary = m.TargetVocabulary
	case m.TieOutput:
		layer = TiedOutput{m.targetEmbedding(s)}
	default:
		layer = DenseOutput{m.TargetVocabulary}
	}
	return layer.Logits(s.In("output"), r)
}
