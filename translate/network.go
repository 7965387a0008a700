package translate

import (
	"cmp"
	"context"
	"slices"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// network returns the encoder-decoder of the settings, for [Settings.complete] to finish.
func (s Settings) network() (seq2seq.Model, error) {
	var encoderErr, decoderErr, mechanismErr error
	if s.Decoder == nil {
		s.Encoder, encoderErr = rnn.New(s.Cell, s.Units/2)
		s.Decoder, decoderErr = rnn.New(s.Cell, s.Units)
	}
	if s.Mechanism == nil {
		s.Mechanism, mechanismErr = attention.New(s.Attention, s.Units)
	}
	var bridge seq2seq.Bridge
	if s.EncoderLayers > s.Layers {
		bridge = seq2seq.BridgeTop
	}
	return seq2seq.Model{
		Start: startID, End: endID, Embedding: s.Embedding,
		Encoder: rnn.Spec{Cell: s.Encoder}, EncoderLayers: cmp.Or(s.EncoderLayers, s.Layers),
		Decoder: rnn.Spec{Cell: s.Decoder}, DecoderLayers: s.Layers, Bridge: bridge,
		Attention: attention.Spec{Mechanism: s.Mechanism},
		TieOutput: s.TieEmbeddings, TieSource: s.TieEmbeddings && s.JointVocabulary,
	}, cmp.Or(encoderErr, decoderErr, mechanismErr)
}

// complete gives a network what may change when it is fine-tuned.
func (s Settings) complete(network seq2seq.Model, source, target side) seq2seq.Model {
	network.SourceVocabulary, network.TargetVocabulary = source.Vocabulary.Len(), target.Vocabulary.Len()
	network.Dropout, network.MemoryDropout, network.TokenDropout = s.Dropout, s.MemoryDropout, s.TokenDropout
	network.LabelSmoothing = s.LabelSmoothing
	return network
}

// checkSize refuses a network that is too large before any of it is allocated. It counts as for an LSTM.
func (s Settings) checkSize(network seq2seq.Model) error {
	units, width := float64(s.Units), float64(s.Embedding)
	count := float64(network.SourceVocabulary)*width + float64(network.TargetVocabulary)*(width+units) +
		units*units*float64(6*network.EncoderLayers+8*network.DecoderLayers) + 8*units*width
	if count > MaxParameters {
		return errors.Errorf("the model would have about %.0f million parameters, and the limit is %d million: "+
			"lower units, layers or vocabulary-size", count/1e6, MaxParameters/1_000_000)
	}
	return nil
}

// loss is what training minimises.
func (m *Model) loss(s *nn.Scope) (sum, weight *gorgonia.Node) { return m.description.Network.Loss(s) }

// lossFunction computes a feed's summed loss and its number of tokens, without dropout or smoothing.
func (m *Model) lossFunction() *nn.Function {
	return nn.NewFunction(m.store, func(s *nn.Scope) nn.Tree {
		sum, weight := m.description.Network.Loss(s)
		return nn.List(nn.Leaf(sum), nn.Leaf(weight))
	})
}

// traceNetwork builds the whole network without running it. That fills a new store, and shows
// whether a loaded one has the weights that the network needs.
func traceNetwork(store *nn.Store, network seq2seq.Model) error {
	_, err := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		network.Loss(s)
		return nn.Tree{}
	}).Run(context.Background(), network.Feed([]seq2seq.Pair{{Source: []int{endID}}}))
	return err
}

// checkWeights keeps a file from claiming sizes that its weights do not bear out, or that would
// take more memory to run than those of any model that can be trained.
func checkWeights(store *nn.Store, network seq2seq.Model) error {
	for _, path := range store.Paths() {
		shape, _ := store.Shape(path)
		for _, length := range shape {
			if length > 8*maxUnits && length != network.SourceVocabulary && length != network.TargetVocabulary {
				return errors.Errorf("parameter %q has the shape %v, which is too wide", path, shape)
			}
		}
	}
	return traceNetwork(store, network)
}

// inherit copies another store's parameters into the leading corners of the model's own, which
// are larger where a vocabulary has grown.
func (m *Model) inherit(from *nn.Store) error {
	for _, path := range m.store.Paths() {
		old, err := from.Get(path)
		if err != nil {
			return err
		}
		fits := false
		err = m.store.Update(path, func(own *tensor.Dense) {
			if fits = old.Dtype() == own.Dtype() && isCorner(old.Shape(), own.Shape()); fits {
				copyCorner(nn.Data[float32](own), own.Shape(), nn.Data[float32](old), old.Shape())
			}
		})
		if err == nil && !fits {
			err = errors.Errorf("parameter %q, of shape %v, does not fit the network", path, old.Shape())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isCorner(small, large []int) bool {
	return slices.EqualFunc(small, large, func(a, b int) bool { return a <= b })
}

func copyCorner(to []float32, toShape []int, from []float32, fromShape []int) {
	if len(fromShape) <= 1 || len(from) == 0 {
		copy(to, from)
		return
	}
	toStep, fromStep := len(to)/toShape[0], len(from)/fromShape[0]
	for i := range fromShape[0] {
		copyCorner(to[i*toStep:(i+1)*toStep], toShape[1:], from[i*fromStep:(i+1)*fromStep], fromShape[1:])
	}
}
