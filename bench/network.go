package main

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/transformer"
	"github.com/pkg/errors"
)

// size is that of a network and its batch. A Transformer has layers, and an RNN an embedding of its own width.
type size struct {
	hidden, vocabulary, batch, steps int
	embedding                        int
	layers, feedForward, heads       int
}

const sizeNames = "mt, g2p, tiny or base"

var sizes = map[string]size{
	"mt":   {embedding: 256, hidden: 512, vocabulary: 8000, batch: 64, steps: 16},
	"g2p":  {embedding: 128, hidden: 256, vocabulary: 64, batch: 32, steps: 10},
	"tiny": {layers: 4, hidden: 128, feedForward: 256, heads: 4, vocabulary: 10_000, batch: 128, steps: 16},
	"base": {layers: 6, hidden: 512, feedForward: 2048, heads: 8, vocabulary: 32_000, batch: 128, steps: 16},
}

func (w *workload) newNetwork() (seq2seq.Network, error) {
	choose := w.recurrent
	if w.layers > 0 {
		choose = w.transformer
	}
	architecture, err := choose()
	if err != nil {
		return nil, err
	}
	return architecture.Network(seq2seq.Task{
		SourceVocabulary: w.vocabulary, TargetVocabulary: w.vocabulary, Start: startID, End: endID, Dropout: 0.3,
	})
}

func (w *workload) recurrent() (_ seq2seq.Architecture, err error) {
	w.cell, w.attention = cmp.Or(w.cell, "lstm"), cmp.Or(w.attention, "luong")
	model := seq2seq.Model{Embedding: w.embedding}
	if model.Encoder.Cell, err = rnn.New(w.cell, w.hidden/2); err != nil {
		return nil, err
	}
	if model.Decoder.Cell, err = rnn.New(w.cell, w.hidden); err != nil {
		return nil, err
	}
	model.Attention.Mechanism, err = attention.New(w.attention, w.hidden)
	return model, err
}

func (w *workload) transformer() (_ seq2seq.Architecture, err error) {
	if w.attention != "" {
		return nil, errors.New("--attention is for mt and g2p, not for a Transformer")
	}
	model := transformer.Model{
		Width: w.hidden, FeedForward: w.feedForward, Heads: w.heads, EncoderLayers: w.layers, DecoderLayers: w.layers,
		TieSource: true, TieOutput: true,
	}
	if w.cell != "" {
		model.Cell.Cell, err = rnn.New(w.cell, w.hidden)
	}
	return model, err
}

// sentenceFLOPs counts the matrix products of one sentence as the peer does, with a multiply-add as
// two and training as three forward passes. It reads the matrices from the store, to suit any cell.
func (w *workload) sentenceFLOPs() int {
	n := w.steps
	attending := 4 * n * w.hidden // the scores and the context of one query
	source, target := 0, attending
	if w.layers > 0 {
		source, target = w.layers*attending, w.layers*attending+2*w.hidden*w.vocabulary // the output layer is the embedding
		if w.cell == "" {
			target += w.layers * attending
		}
	}
	for _, path := range w.store.Paths() {
		switch shape, _ := w.store.Shape(path); {
		case len(shape) != 2 || shape[0] == 1 || strings.HasSuffix(path, "embedding") || strings.HasPrefix(path, "bridge"):
		case multipliesSource.MatchString(path):
			source += 2 * shape[0] * shape[1]
		default:
			target += 2 * shape[0] * shape[1]
		}
	}
	forward := n*source + (1+(n-1)*w.width)*target
	if w.task == "train" {
		return 3 * forward
	}
	return forward
}

var multipliesSource = regexp.MustCompile(`^encoder|memory_layer|/attention/(key|value)/`)
