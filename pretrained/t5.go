package pretrained

import (
	"cmp"
	"math"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/transformer"
)

type t5Config struct {
	Vocabulary    int     `json:"vocab_size"`
	Width         int     `json:"d_model"`
	HeadWidth     int     `json:"d_kv"`
	FeedForward   int     `json:"d_ff"`
	Heads         int     `json:"num_heads"`
	Layers        int     `json:"num_layers"`
	DecoderLayers int     `json:"num_decoder_layers"`
	Buckets       int     `json:"relative_attention_num_buckets"`
	MaxDistance   int     `json:"relative_attention_max_distance"`
	Epsilon       float64 `json:"layer_norm_epsilon"`
	Dropout       float64 `json:"dropout_rate"`
	Projection    string  `json:"feed_forward_proj"` // such as relu or gated-gelu
	Tied          bool    `json:"tie_word_embeddings"`

	// These follow from the last two, unless the file has them.
	Activation  string `json:"dense_act_fn"`
	Gated       *bool  `json:"is_gated_act"`
	ScaleOutput *bool  `json:"scale_decoder_outputs"`
}

func init() {
	families["t5"] = family{t5, writeT5, "T5ForConditionalGeneration"}
	families["mt5"] = family{read: mt5}
	families["umt5"] = family{umt5, writeT5, "UMT5ForConditionalGeneration"}
}

var t5Defaults = t5Config{
	Vocabulary: 32128, Width: 512, HeadWidth: 64, FeedForward: 2048, Heads: 8, Layers: 6,
	Buckets: 32, MaxDistance: 128, Epsilon: 1e-6, Dropout: 0.1, Projection: "relu", Tied: true,
}

func multilingualT5Defaults() t5Config {
	c := t5Defaults
	c.Vocabulary, c.FeedForward, c.Heads, c.Layers, c.Projection = 250112, 1024, 6, 8, "gated-gelu"
	return c
}

// t5 is T5 (Raffel et al., 2020). Its version 1.1, which Flan-T5 and ByT5 follow, has gated
// feed-forward blocks and an output layer of its own.
func t5(file config) (blueprint, error) { return t5Defaults.blueprint(file) }

// mt5 is mT5 (Xue et al., 2021), which has the network of T5 1.1. Transformers never scales its output.
func mt5(file config) (blueprint, error) {
	b, err := multilingualT5Defaults().blueprint(file)
	b.model.OutputScale = 0
	return b, err
}

// umt5 is UMT5 (Chung et al., 2023): T5 1.1 with relative positions of its own in each layer.
func umt5(file config) (blueprint, error) {
	b, err := multilingualT5Defaults().blueprint(file)
	b.model.BiasPerLayer = true
	return b, err
}

// blueprint reads a config over these defaults.
func (c t5Config) blueprint(file config) (blueprint, error) {
	err := file.decode(&c)
	if err != nil {
		return blueprint{}, err
	}
	name, gated := strings.CutPrefix(c.Projection, "gated-")
	if c.Projection == "gated-gelu" {
		name = "gelu_new"
	}
	m := transformer.Model{
		Width: c.Width, FeedForward: c.FeedForward, Heads: c.Heads, HeadWidth: c.HeadWidth,
		EncoderLayers: c.Layers, DecoderLayers: cmp.Or(c.DecoderLayers, c.Layers),
		AttentionScale: 1, Gated: *cmp.Or(c.Gated, &gated), NoBias: true,
		NormFirst: true, RMSNorm: true, Epsilon: c.Epsilon,
		Positions: transformer.Relative, Buckets: c.Buckets, MaxDistance: c.MaxDistance,
		EmbeddingScale: 1, TieSource: true, TieOutput: c.Tied,
	}
	if *cmp.Or(c.ScaleOutput, &c.Tied) {
		m.OutputScale = 1 / math.Sqrt(float64(c.Width))
	}
	m.Activation, err = activation(cmp.Or(c.Activation, name))
	return blueprint{
		model: m, sourceVocabulary: c.Vocabulary, targetVocabulary: c.Vocabulary, modules: t5Modules(m.Gated),
		unused:    []string{"decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight"},
		tokenizer: "T5Tokenizer", tokens: tokenIDs{Start: new(0), End: ids{1}},
		dropout: c.Dropout, attentionDropout: c.Dropout, rate: 3e-4,
	}, err
}

func writeT5(m transformer.Model, file *modelfile.Model) object {
	c := t5Config{
		Vocabulary: file.Origin.TargetVocabulary, Width: m.Width, HeadWidth: m.HeadWidth, FeedForward: m.FeedForward, Heads: m.Heads,
		Layers: m.EncoderLayers, DecoderLayers: m.DecoderLayers, Buckets: m.Buckets, MaxDistance: m.MaxDistance,
		Epsilon: m.Epsilon, Dropout: file.Description.Settings.Dropout, Tied: m.TieOutput,
		Activation: activationName(m.Activation), Gated: &m.Gated, ScaleOutput: new(m.OutputScale != 0),
	}
	if c.Projection = c.Activation; m.Gated {
		c.Projection = "gated-" + strings.TrimSuffix(c.Activation, "_new")
	}
	return entriesOf(c)
}

func t5Modules(gated bool) modules {
	inner := "wi"
	if gated {
		inner = "wi_0"
	}
	m := modules{
		"STACK/relative_bias":                  "STACK.block.0.layer.0.SelfAttention.relative_attention_bias",
		"STACK/N/self_attention/relative_bias": "STACK.block.N.layer.0.SelfAttention.relative_attention_bias",
		"STACK/norm":                           "STACK.final_layer_norm",
		"STACK/N/self_attention/norm":          "STACK.block.N.layer.0.layer_norm",
		"decoder/N/attention/norm":             "decoder.block.N.layer.1.layer_norm",
		"encoder/N/feed_forward/norm":          "encoder.block.N.layer.1.layer_norm",
		"decoder/N/feed_forward/norm":          "decoder.block.N.layer.2.layer_norm",
	}
	attention := modules{"query": "q", "key": "k", "value": "v", "output": "o"}
	m.nest("STACK/N/self_attention", "STACK.block.N.layer.0.SelfAttention", attention)
	m.nest("decoder/N/attention", "decoder.block.N.layer.1.EncDecAttention", attention)
	feedForward := modules{"inner": inner, "linear": "wi_1", "output": "wo"}
	m.nest("encoder/N/feed_forward", "encoder.block.N.layer.1.DenseReluDense", feedForward)
	m.nest("decoder/N/feed_forward", "decoder.block.N.layer.2.DenseReluDense", feedForward)
	return m
}
