package pretrained

import (
	"cmp"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/transformer"
	"github.com/pkg/errors"
)

// bartConfig serves Marian, mBART, M2M100, Pegasus and Whisper too.
type bartConfig struct {
	Vocabulary         int     `json:"vocab_size"`
	Width              int     `json:"d_model"`
	Positions          int     `json:"max_position_embeddings"`
	EncoderLayers      int     `json:"encoder_layers"`
	DecoderLayers      int     `json:"decoder_layers"`
	Heads              int     `json:"encoder_attention_heads"`
	DecoderHeads       int     `json:"decoder_attention_heads"`
	FeedForward        int     `json:"encoder_ffn_dim"`
	DecoderFeedForward int     `json:"decoder_ffn_dim"`
	Activation         string  `json:"activation_function"`
	ScaleEmbedding     bool    `json:"scale_embedding"`
	Tied               bool    `json:"tie_word_embeddings"`
	Dropout            float64 `json:"dropout"`
	AttentionDropout   float64 `json:"attention_dropout"`
}

var bartDefaults = bartConfig{
	Vocabulary: 50265, Width: 1024, Positions: 1024, EncoderLayers: 12, DecoderLayers: 12, Heads: 16, DecoderHeads: 16,
	FeedForward: 4096, DecoderFeedForward: 4096, Activation: "gelu", Tied: true, Dropout: 0.1,
}

// normsAfterBlocks are the options with which old versions of Transformers made other networks of BART and Marian.
var normsAfterBlocks = map[string]any{"normalize_before": false, "add_final_layer_norm": false}

func init() { families["bart"] = family{bart, writeBART, "BartForConditionalGeneration"} }

// bart is BART (Lewis et al., 2020).
func bart(file config) (blueprint, error) {
	c := bartDefaults
	if err := cmp.Or(file.decode(&c), file.require(normsAfterBlocks), file.require(map[string]any{"normalize_embedding": true, "static_position_embeddings": false})); err != nil {
		return blueprint{}, err
	}
	b, err := c.blueprint()
	b.model.Positions, b.model.EmbeddingNorm = transformer.Learned, true
	b.unused, b.spareRows = []string{"encoder.version", "decoder.version"}, 2
	b.tokenizer, b.tokens = "BartTokenizer", tokenIDs{Start: new(2), End: ids{2}}
	return b, err
}

// blueprint has what the families with this config share.
func (c bartConfig) blueprint() (b blueprint, err error) {
	switch {
	case c.Heads != c.DecoderHeads:
		return b, errors.New("encoder_attention_heads and decoder_attention_heads differ, which is not supported")
	case c.FeedForward != c.DecoderFeedForward:
		return b, errors.New("encoder_ffn_dim and decoder_ffn_dim differ, which is not supported")
	}
	m := transformer.Model{
		Width: c.Width, FeedForward: c.FeedForward, Heads: c.Heads, EncoderLayers: c.EncoderLayers, DecoderLayers: c.DecoderLayers,
		PositionLimit: c.Positions, TieSource: true, TieOutput: c.Tied, OutputBias: true,
	}
	if !c.ScaleEmbedding {
		m.EmbeddingScale = 1
	}
	m.Activation, err = activation(c.Activation)
	b = blueprint{
		model: m, sourceVocabulary: c.Vocabulary, targetVocabulary: c.Vocabulary, modules: bartModules(), body: "model.",
		dropout: c.Dropout, attentionDropout: c.AttentionDropout, rate: 5e-5,
	}
	return b, err
}

// writeBART serves all the families with this config. CTranslate2 reads the last two entries, and Transformers does not.
func writeBART(m transformer.Model, file *modelfile.Model) object {
	s := file.Description.Settings
	entries := entriesOf(bartConfig{
		Vocabulary: file.Origin.SourceVocabulary, Width: m.Width, Positions: m.PositionLimit,
		EncoderLayers: m.EncoderLayers, DecoderLayers: m.DecoderLayers, Heads: m.Heads, DecoderHeads: m.Heads,
		FeedForward: m.FeedForward, DecoderFeedForward: m.FeedForward, Activation: activationName(m.Activation),
		ScaleEmbedding: m.EmbeddingScale == 0, Tied: m.TieOutput, Dropout: s.Dropout, AttentionDropout: s.MemoryDropout,
	})
	entries["normalize_before"], entries["normalize_embedding"] = m.NormFirst, m.EmbeddingNorm
	return entries
}

func bartModules() modules {
	m := modules{
		"STACK/positions":             "STACK.embed_positions",
		"STACK/norm":                  "STACK.layer_norm",
		"STACK/embedding/norm":        "STACK.layernorm_embedding",
		"STACK/N/self_attention/norm": "STACK.layers.N.self_attn_layer_norm",
		"decoder/N/attention/norm":    "decoder.layers.N.encoder_attn_layer_norm",
	}
	attention := modules{"query": "q_proj", "key": "k_proj", "value": "v_proj", "output": "out_proj"}
	m.nest("STACK/N/self_attention", "STACK.layers.N.self_attn", attention)
	m.nest("decoder/N/attention", "decoder.layers.N.encoder_attn", attention)
	m.nest("STACK/N/feed_forward", "STACK.layers.N", modules{"inner": "fc1", "output": "fc2", "norm": "final_layer_norm"})
	return m
}
