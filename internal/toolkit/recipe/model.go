package recipe

import (
	"cmp"
	"context"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/segment"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/tokenize"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// untrainedModel makes a model with no store yet. It builds the architecture and learns the sides, or takes both from
// the model to fine-tune.
func (r *run) untrainedModel(ctx context.Context, s settings.Settings, pairs *text.Corpus, init *modelfile.Model) (m *modelfile.Model, err error) {
	format := r.format
	if continuesPlainModel := format == 1 || init != nil && !init.Description.Settings.Copy; continuesPlainModel {
		s.Copy = false // so that the mt preset, which has it, also suits models from before it did
	}
	m = &modelfile.Model{Description: modelfile.Description{Format: modelfile.Format, Inputs: []string{modelfile.TextInput}, Settings: settings.WithoutParts(s), Corpus: new(surveyCorpus(pairs, init))}}
	d := &m.Description
	var architecture seq2seq.Architecture
	if init == nil {
		if architecture, err = settings.ArchitectureOf(s, format); err == nil {
			m.Sides, err = tokenize.Learn(ctx, settings.LearningOf(s, format), pairs)
		}
	} else if err = checkInit(s, pairs, init); err == nil {
		if m.Sides = init.Sides; s.LoRA == 0 { // an adapter leaves the embeddings as they are
			m.Sides, err = init.Extended(ctx, settings.LearningOf(s, format), pairs)
		}
		if err == nil {
			architecture, d.Inputs, d.Pretrained = init.Network.Architecture, init.Description.Inputs, init.Description.Pretrained.FineTuned(m.Sides)
			d.Beam = init.Description.Beam
		}
	}
	if hasFeatures(pairs) {
		d.Inputs = []string{modelfile.TextInput, modelfile.FeaturesInput}
	}
	if r.clips != nil {
		d.Inputs, d.Sound, d.Corpus = []string{modelfile.SoundInput}, &r.clips.sound, nil
	}
	if err == nil {
		m.Sides, err = m.WithPrefix(s.SourcePrefix)
	}
	if err == nil {
		err = m.SetNetwork(architecture)
	}
	if err != nil {
		return nil, err
	}
	if s.LoRA > 0 { // its base is in memory already, whatever its size
		return m, nil
	}
	if err := m.Network.CheckSize(limits.Parameters); err != nil && init != nil {
		return nil, errors.WithMessage(err, "too large to fine-tune without lora")
	} else if err != nil {
		return nil, errors.WithMessagef(err, "with %s and vocabularies of %d and %d tokens", settings.SizesOf(s), m.Source.Len(), m.Target.Len())
	}
	return m, m.Network.CheckSearch()
}

func checkInit(s settings.Settings, pairs *text.Corpus, init *modelfile.Model) error {
	switch {
	case init.Store.Quantized() && s.LoRA == 0:
		return errors.New("the model to fine-tune is int8: use the one that it was made from, or train an adapter with lora")
	case s.Network != nil || s.Decoder != nil || s.Mechanism != nil:
		return errors.New("the model to fine-tune keeps its own network: leave Network, Encoder, Decoder and Mechanism nil")
	case init.Source.IsVerbatim() && hasFeatures(pairs):
		return errors.WithStack(tokenize.ErrNoFeatures)
	case init.Source.IsVerbatim() && (s.SubwordDropout > 0 || s.VocabularySize > 0 || s.MinCount > 0):
		return errors.New("subword-dropout, vocabulary-size and min-count do not apply to a pretrained model's tokens")
	}
	return settings.CheckFixed(s, init.Description.Settings)
}

// drawWeights gives the model its store. init may be nil.
func (r *run) drawWeights(init *modelfile.Model) error {
	m := r.model
	m.Store = nn.NewStore(nn.StoreOptions{Seed: m.Description.Settings.Seed})
	isAdapter := m.Description.Settings.LoRA > 0
	if isAdapter {
		if err := r.borrowWeights(init); err != nil {
			return err
		}
	}
	if err := cmp.Or(m.SaveDescription(), m.SaveTo(m.Store), m.Network.Trace(m.Store)); err != nil || init == nil || isAdapter {
		return err
	}
	return errors.Wrap(inherit(m, init), "the model to fine-tune")
}

// surveyCorpus records what a model is trained on. Fine-tuning on single words, such as terms, changes nothing.
func surveyCorpus(pairs *text.Corpus, init *modelfile.Model) segment.Survey {
	s := segment.SurveyOf(func(yield func(text.Example) bool) {
		for i := range settings.Surveyed(pairs.Len()) {
			if !yield(pairs.At(i)) {
				return
			}
		}
	})
	if hasFeatures(pairs) {
		s.Sources = segment.Words // the features belong to the whole source
	}
	if init == nil || init.Description.Corpus == nil {
		return s
	}
	if s.Sources == segment.Words {
		return *init.Description.Corpus
	}
	s.Entities = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Entities, init.Description.Corpus.Entities))))
	return s
}
