package translate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// run is one call of Train.
type run struct {
	options      TrainOptions
	model        *Model
	data         *dataset
	dev          *devScorer // nil with no dev set
	plan         Plan
	fingerprints map[string]string
}

// inherited names the settings that fine-tuning cannot change.
var inherited = []string{
	"source-tokens", "target-tokens", "joint-vocabulary", "normalize", "normalize-source",
	"cell", "attention", "layers", "encoder-layers", "units", "embedding", "tie-embeddings",
}

// newRun checks everything that can be checked, cheapest first, and makes the untrained model.
func newRun(ctx context.Context, s Settings, pairs, dev *text.Corpus, options TrainOptions) (*run, error) {
	s, err := s.resolve()
	if err = cmp.Or(err, checkCorpora(pairs, dev), options.check()); err != nil {
		return nil, err
	}
	network, source, target, err := s.startingPoint(ctx, pairs, options.Init)
	if err != nil {
		return nil, err
	}
	network = s.complete(network, source, target)
	if err := s.checkSize(network); err != nil {
		return nil, err
	}

	r := &run{options: options}
	if r.data, r.plan.TooLong = newDataset(pairs, source, target, network, s.MaxLength); r.data.Len() == 0 {
		return nil, errors.Errorf("all %d training pairs are over the limit of %d tokens that max-length sets", pairs.Len(), s.MaxLength)
	}
	r.data.subwordDropout, r.data.seed = s.SubwordDropout, s.Seed
	s.Encoder, s.Decoder, s.Mechanism = nil, nil, nil // the network has them, as it does in a loaded model
	d := description{
		Format: fileFormat, Architecture: architecture, Inputs: []string{textInput},
		Network: network, Length: r.data.lengthRule(), Settings: s,
	}
	if options.Init != nil {
		old := options.Init.description
		d.Inputs = old.Inputs
		d.Length = lengthRule{max(d.Length.Slope, old.Length.Slope), max(d.Length.Offset, old.Length.Offset)}
	}
	if hasFeatures(pairs) {
		d.Inputs = []string{textInput, featuresInput}
	}
	if r.model, err = untrainedModel(d, source, target, options); err != nil {
		return nil, err
	}
	r.plan.Info, r.plan.Pairs = r.model.Info(), r.data.Len()

	if dev != nil {
		var data *dataset
		if data, r.plan.DevTooLong = newDataset(dev, source, target, network, MaxTokens); data.Len() == 0 {
			return nil, errors.Errorf("all %d dev pairs are over the limit of %d tokens", dev.Len(), MaxTokens)
		}
		r.dev, r.plan.DevPairs = newDevScorer(r.model, data, options.Group), data.Len()
	}
	r.fingerprints, err = fingerprints(d, pairs, dev, options.Init)
	return r, err
}

func checkCorpora(pairs, dev *text.Corpus) error {
	if pairs == nil || pairs.Len() == 0 {
		return errors.New("there are no training pairs")
	}
	if dev != nil && dev.Len() == 0 {
		return errors.New("there are no dev pairs")
	}
	return nil
}

// startingPoint learns the sides and builds the network, or takes both from the model to fine-tune.
func (s Settings) startingPoint(ctx context.Context, pairs *text.Corpus, init *Model) (network seq2seq.Model, source, target side, err error) {
	if init == nil {
		if network, err = s.network(); err == nil {
			source, target, err = learnSides(ctx, s, pairs, fileFormat)
		}
		return network, source, target, err
	}
	if err = s.checkInit(init); err == nil {
		source, target, err = extendSides(ctx, s, pairs, init.source, init.target)
		network = init.description.Network
	}
	return network, source, target, err
}

func (s Settings) checkInit(init *Model) error {
	if !init.usable() {
		return errors.WithStack(errNoModel)
	}
	if init.store.Quantized() {
		return errors.New("the model to fine-tune is int8: use the one that it was made from")
	}
	if s.Decoder != nil || s.Mechanism != nil {
		return errors.New("the model to fine-tune keeps its own cells and mechanism: leave Encoder, Decoder and Mechanism nil")
	}
	now, old := s.byName(), init.description.Settings.byName()
	if i := slices.IndexFunc(inherited, func(name string) bool { return now[name] != old[name] }); i >= 0 {
		name := inherited[i]
		return errors.Errorf("%s is %s, but %s in the model to fine-tune, where it cannot change", name, now[name], old[name])
	}
	return nil
}

func untrainedModel(d description, source, target side, options TrainOptions) (*Model, error) {
	store := nn.NewStore(nn.StoreOptions{Seed: d.Settings.Seed})
	err := cmp.Or(setJSON(store, descriptionKey, d), setJSON(store, sourceKey, source), setJSON(store, targetKey, target))
	if err != nil {
		return nil, err
	}
	m := newModel(d, source, target, store, options.Threads)
	if err = traceNetwork(store, d.Network); err == nil && options.Init != nil {
		err = errors.Wrap(m.inherit(options.Init.store), "the model to fine-tune")
	}
	return m, err
}

// fingerprints names whatever must be the same when a run is resumed, or shared between processes.
func fingerprints(d description, pairs, dev *text.Corpus, init *Model) (map[string]string, error) {
	prints := d.Settings.byName()
	if !d.Settings.decaysToTheEnd() {
		delete(prints, "epochs")
	}
	prints["the training data"], prints["the dev data"], prints["init"] = corpusDigest(pairs), corpusDigest(dev), "none"
	if d.Settings.Cell == custom || d.Settings.Attention == custom {
		parts, err := json.Marshal([]any{d.Network.Encoder, d.Network.Decoder, d.Network.Attention})
		if err != nil {
			return nil, errors.WithStack(err)
		}
		prints["the custom parts"] = string(parts)
	}
	if init != nil {
		hash := sha256.New()
		if err := init.Write(hash); err != nil {
			return nil, err
		}
		prints["init"] = fmt.Sprintf("a model with the hash %.8x", hash.Sum(nil))
	}
	return prints, nil
}
