package transformer

import (
	"cmp"
	"math"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/pkg/errors"
)

// Model describes a Transformer. With only its first five fields set, it is that of Vaswani et al.
// (2017), without tied embeddings. It holds only settings, which can be saved as JSON.
type Model struct {
	// Width is that of the embeddings and of every block's output, and FeedForward that inside a feed-forward block.
	Width       int `json:"width"`
	FeedForward int `json:"feed_forward"`
	Heads       int `json:"heads"`
	// EncoderLayers and DecoderLayers are from 1 to 64.
	EncoderLayers int `json:"encoder_layers"`
	DecoderLayers int `json:"decoder_layers"`
	// Cell, if set, replaces the self-attention of each decoder layer (Kim et al., 2019).
	Cell rnn.Spec `json:"cell,omitzero"`

	// HeadWidth is that of one head's queries, keys and values. Zero means Width / Heads.
	HeadWidth int `json:"head_width,omitempty"`
	// AttentionScale multiplies the scores. Zero means 1 / sqrt(HeadWidth).
	AttentionScale float64 `json:"attention_scale,omitempty"`
	// Activation is that of the feed-forward blocks. The default is ReLU.
	Activation nn.Activation `json:"activation,omitempty"`
	// Gated multiplies the activation by a second projection of the block's input (Shazeer, 2020).
	Gated bool `json:"gated,omitempty"`
	// NoBias leaves the biases out of the projections in all blocks.
	NoBias bool `json:"no_bias,omitempty"`
	// NoKeyBias leaves out only those of the keys, which cannot change any attention.
	NoKeyBias bool `json:"no_key_bias,omitempty"`
	// AlignmentHeads lists those of the decoder whose attention to the source is averaged into the alignments,
	// each as its layer and its number, from 0: "3:1 4:2".
	AlignmentHeads string `json:"alignment_heads,omitempty"`

	// NormFirst normalises each block's input and each stack's output, and not each block's sum with its input.
	NormFirst bool `json:"norm_first,omitempty"`
	// RMSNorm replaces every layer norm with [nn.RMSNorm].
	RMSNorm bool `json:"rms_norm,omitempty"`
	// Epsilon is that of the norms. Zero means 1e-5.
	Epsilon float64 `json:"epsilon,omitempty"`

	// Positions says how the model knows the order of its tokens. The default is [Sinusoidal].
	Positions Positions `json:"positions,omitempty"`
	// PositionLimit is the most ids of a side, counting its start or end. [Learned] positions need it, and for
	// others zero means any number.
	PositionLimit int `json:"position_limit,omitempty"`
	// SourcePositionLimit, if set, is the number of learned positions in the encoder.
	SourcePositionLimit int `json:"source_position_limit,omitempty"`
	// Buckets and MaxDistance describe [Relative] positions. Zero means 32 and 128.
	Buckets     int `json:"buckets,omitempty"`
	MaxDistance int `json:"max_distance,omitempty"`
	// BiasPerLayer gives each layer its own numbers for [Relative] positions, as UMT5 has.
	BiasPerLayer bool `json:"bias_per_layer,omitempty"`

	// EmbeddingScale multiplies the embeddings before positions are added. Zero means sqrt(Width).
	EmbeddingScale float64 `json:"embedding_scale,omitempty"`
	// EmbeddingNorm normalises each stack's input.
	EmbeddingNorm bool `json:"embedding_norm,omitempty"`
	// TieSource embeds the source with the target embedding. Both sides need one vocabulary.
	TieSource bool `json:"tie_source,omitempty"`
	// TieOutput scores tokens with the target embedding.
	TieOutput bool `json:"tie_output,omitempty"`
	// OutputScale multiplies the decoder's output before tokens are scored. Zero means 1.
	OutputScale float64 `json:"output_scale,omitempty"`
	// OutputBias adds a bias to the logits.
	OutputBias bool `json:"output_bias,omitempty"`

	// Dropout applies to each stack's input and each block's output, and AttentionDropout to the attention's
	// weights. They are for [Model.Encode] and [Model.Decoder]: a network has its task's Dropout and MemoryDropout.
	Dropout          float64 `json:"dropout,omitempty"`
	AttentionDropout float64 `json:"attention_dropout,omitempty"`
}

const (
	maxLayers = 64
	// maxSize bounds every other size, so that their products cannot overflow.
	maxSize = 1 << 20
)

// MaxPositions implements [seq2seq.PositionLimiter].
func (m Model) MaxPositions() int { return m.PositionLimit }

// frameStride is that of the second of the two convolutions that embed frames.
const frameStride = 2

// FrameStride implements [seq2seq.FrameReader].
func (Model) FrameStride() int { return frameStride }

// resolve checks the settings, and fills in the defaults.
func (m Model) resolve() (Model, error) {
	switch {
	case min(m.Width, m.FeedForward, m.Heads) < 1:
		return m, errors.Errorf("a Transformer needs a width, a feed-forward width and heads, not %d, %d and %d", m.Width, m.FeedForward, m.Heads)
	case min(m.HeadWidth, m.PositionLimit, m.SourcePositionLimit) < 0 ||
		max(m.Width, m.FeedForward, m.Heads, m.HeadWidth, m.PositionLimit, m.SourcePositionLimit, m.MaxDistance) > maxSize:
		return m, errors.Errorf("the sizes of a Transformer must be from 0 to %d", maxSize)
	case m.HeadWidth == 0 && m.Width%m.Heads != 0:
		return m, errors.Errorf("%d units cannot be shared out among %d heads", m.Width, m.Heads)
	case min(m.EncoderLayers, m.DecoderLayers) < 1 || max(m.EncoderLayers, m.DecoderLayers) > maxLayers:
		return m, errors.Errorf("the encoder and the decoder can have 1 to %d layers, not %d and %d", maxLayers, m.EncoderLayers, m.DecoderLayers)
	}
	if _, err := m.alignmentHeads(); err != nil {
		return m, err
	}
	m.HeadWidth = cmp.Or(m.HeadWidth, m.Width/m.Heads)
	m.Activation, m.Epsilon = cmp.Or(m.Activation, nn.ActivationRelu), cmp.Or(m.Epsilon, 1e-5)
	m.Positions, m.Buckets, m.MaxDistance = cmp.Or(m.Positions, Sinusoidal), cmp.Or(m.Buckets, 32), cmp.Or(m.MaxDistance, 128)
	m.EmbeddingScale, m.OutputScale = cmp.Or(m.EmbeddingScale, math.Sqrt(float64(m.Width))), cmp.Or(m.OutputScale, 1)
	return m, m.checkPositions()
}

// resolved is resolve for code that builds a graph.
func (m Model) resolved() Model {
	m, err := m.resolve()
	if err != nil {
		nn.Failf("%v", err)
	}
	return m
}
