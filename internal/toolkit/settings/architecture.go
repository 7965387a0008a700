package settings

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/internal/registry"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/transformer"
	"github.com/pkg/errors"
)

var (
	// Architectures saves and loads each kind of network by its name.
	Architectures = registry.New[seq2seq.Architecture]("architecture", "translate.Register")
	builders      sync.Map // name → builder
)

type builder func(Settings) (seq2seq.Architecture, error)

func init() {
	Register("rnn", newRNN)
	Register("transducer", newTransducer)
	Register(transformerName, newTransformer)
}

// Register is translate.Register.
func Register[A seq2seq.Architecture](name string, build func(Settings) (A, error)) {
	registry.Register[seq2seq.Architecture, A](Architectures, name, nil)
	if build != nil {
		builders.Store(name, builder(func(s Settings) (seq2seq.Architecture, error) { return build(s) }))
	}
}

// ArchitectureNames lists, in sorted order, the names that [Settings.Architecture] may have.
func ArchitectureNames() []string {
	var names []string
	for name := range builders.Range {
		names = append(names, name.(string))
	}
	slices.Sort(names)
	return names
}

// ArchitectureOf returns the one that the settings describe. format is that of the version that began the run.
func ArchitectureOf(s Settings, format int) (seq2seq.Architecture, error) {
	if format < 3 { // its checkpoint may have a dense bridge between matrices
		if s.Bridge = ""; s.EncoderLayers > s.Layers {
			s.Bridge = string(seq2seq.BridgeTop)
		}
	}
	if s.Network != nil {
		return s.Network, nil
	}
	build, ok := builders.Load(s.Architecture)
	if !ok && s.Architecture == Custom {
		return nil, errors.New("these settings do not describe their network: give the --init model, or the Network, that their run started with")
	}
	if !ok {
		return nil, limits.OneOf("architecture", s.Architecture, ArchitectureNames()...)
	}
	return build.(builder)(s)
}

// SizesOf lists the settings that the number of parameters depends on most.
func SizesOf(s Settings) string {
	if s.Architecture == transformerName {
		return fmt.Sprintf("units %d, feed-forward %d, layers %d", s.Units, s.feedForward(), s.Layers)
	}
	return fmt.Sprintf("units %d, embedding %d, layers %d", s.Units, s.Embedding, s.Layers)
}

func (s Settings) feedForward() int { return cmp.Or(s.FeedForward, 4*s.Units) }

// cells returns one direction of an encoder, and a decoder.
func (s Settings) cells() (encoder, decoder rnn.Spec, err error) {
	if s.Decoder != nil {
		return rnn.Spec{Cell: s.Encoder}, rnn.Spec{Cell: s.Decoder}, nil
	}
	if s.Units%2 != 0 {
		return encoder, decoder, errors.Errorf("units must be even, because each direction of the encoder has half, not %d", s.Units)
	}
	if encoder.Cell, err = layerOf(s.Cell, s.Units/2); err == nil {
		decoder.Cell, err = layerOf(s.Cell, s.Units)
	}
	return encoder, decoder, err
}

// layerOf puts a cell that takes whole sequences, and so has a linear recurrence, into a block. A Transformer has its own.
func layerOf(name string, units int) (rnn.Cell, error) {
	cell, err := rnn.New(name, units)
	_, isLinear := cell.(rnn.Sequencer)
	if _, isBlock := cell.(rnn.Block); isLinear && !isBlock {
		cell = rnn.Block{Cell: cell, Units: units}
	}
	return cell, err
}

func newRNN(s Settings) (m seq2seq.Model, err error) {
	m = seq2seq.Model{
		Embedding: s.Embedding, EncoderLayers: cmp.Or(s.EncoderLayers, s.Layers), DecoderLayers: s.Layers, Bridge: seq2seq.Bridge(s.Bridge),
		TieOutput: s.TieEmbeddings, TieSource: s.TieEmbeddings && s.JointVocabulary, CTC: s.CTC,
	}
	m.Encoder, m.Decoder, err = s.cells()
	if m.Attention.Mechanism = s.Mechanism; err == nil && s.Mechanism == nil {
		m.Attention.Mechanism, err = attention.New(s.Attention, s.Units)
	}
	return m, err
}

func newTransducer(s Settings) (t seq2seq.Transducer, err error) {
	t = seq2seq.Transducer{Embedding: s.Embedding, Hidden: s.Units / 2, EncoderLayers: cmp.Or(s.EncoderLayers, s.Layers), DecoderLayers: s.Layers}
	t.Encoder, t.Decoder, err = s.cells()
	return t, err
}

const (
	transformerName = "transformer"
	// selfAttention is the Cell of a Transformer whose decoder has no recurrent one.
	selfAttention = "self-attention"
)

// newTransformer puts the norms first, because such a model trains at a high rate after a short warm-up.
func newTransformer(s Settings) (m transformer.Model, err error) {
	m = transformer.Model{
		Width: s.Units, FeedForward: s.feedForward(), Heads: s.Heads, NormFirst: true,
		EncoderLayers: cmp.Or(s.EncoderLayers, s.Layers), DecoderLayers: s.Layers, Cell: rnn.Spec{Cell: s.Decoder},
		TieOutput: s.TieEmbeddings, TieSource: s.TieEmbeddings && s.JointVocabulary,
	}
	if s.Decoder == nil && s.Cell != selfAttention {
		m.Cell.Cell, err = rnn.New(s.Cell, s.Units)
	}
	return m, err
}
