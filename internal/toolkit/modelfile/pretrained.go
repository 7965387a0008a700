package modelfile

import (
	"cmp"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/tokenize"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/text/tokenizers"
	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// Imported is the parts of a model that another program trained. Package pretrained fills one in
// from a Hugging Face folder.
type Imported struct {
	// Name says what the model is, in [Info.Pretrained]. It must not be empty.
	Name string
	// Architecture must have been given to translate.Register.
	Architecture seq2seq.Architecture
	// Weights become the model's own, without a copy. Do not use them afterwards.
	Weights *nn.Store
	// Source and Target may be the same.
	Source, Target *tokenizers.Tokenizer
	// SourceVocabulary and TargetVocabulary count the ids that the network has. A token beyond them
	// is unknown, and an id that has no token is never written.
	SourceVocabulary, TargetVocabulary int
	// Start is the id that the decoder is fed first. End ends a source and an output.
	Start, End int
	Generation Generation
	// Languages are as the model's files name them. What is no code is left out, and Marian's own tokens name the targets.
	Languages []LanguagePair
	// These go into the model's settings, which are the defaults for fine-tuning it. A Rate of 0 means 0.0001.
	Dropout, MemoryDropout, Rate float64
	// Sound is nil for a model that reads text.
	Sound *Sound
	// Int8 quantises the weights in place.
	Int8 bool
}

// Origin is what a model file keeps of [Imported], beside the network, the tokenisers and the settings.
type Origin struct {
	Name             string     `json:"name"`
	SourceVocabulary int        `json:"source_vocabulary"`
	TargetVocabulary int        `json:"target_vocabulary"`
	Start            int        `json:"start"`
	End              int        `json:"end"`
	Generation       Generation `json:"generation"`
}

// Assemble checks that the parts fit together, and makes a model of them.
func (p Imported) Assemble(sourcePrefix *string) (_ *Model, err error) {
	if p.Architecture == nil || p.Weights == nil || p.Source == nil || p.Target == nil {
		return nil, errors.New("a pretrained model needs an Architecture, Weights, a Source and a Target")
	}
	if p.Weights.Dtype() != tensor.Float32 {
		return nil, errors.Errorf("the weights must be float32, not %v", p.Weights.Dtype())
	}
	m := &Model{Description: p.description(), Store: p.Weights}
	d := &m.Description
	d.Settings.SourcePrefix = *cmp.Or(sourcePrefix, new(""))
	ids, err := d.Pretrained.ids()
	if err != nil {
		return nil, err
	}
	m.Sides, err = tokenize.Import(p.Source, p.Target, *ids)
	if err = cmp.Or(err, d.check()); err != nil {
		return nil, err
	}
	if m.Sides, err = m.WithPrefix(d.Settings.SourcePrefix); err != nil {
		return nil, err
	}
	if err := m.SetNetwork(p.Architecture); err != nil {
		return nil, err
	}
	d.Languages = m.knownPairs(p.Languages)
	p.Weights.Freeze()
	if err = cmp.Or(m.checkWeights(), m.SaveDescription(), m.SaveTo(m.Store)); err == nil && p.Int8 {
		err = m.Network.quantize(m.Store)
	}
	return m, err
}

func (p Imported) description() Description {
	g := p.Generation.clone()
	g.MinLength, g.MaxLength = min(g.MinLength, limits.Tokens), min(g.MaxLength, limits.Tokens)
	d := Description{
		Format: Format, Inputs: []string{TextInput},
		Length:     LengthRule{Slope: 2, Offset: 128}, // a short question may have a long answer
		Pretrained: &Origin{p.Name, p.SourceVocabulary, p.TargetVocabulary, p.Start, p.End, g},
		Settings: settings.WithDefaults(settings.Settings{
			SourceTokens: text.Subwords, TargetTokens: text.Subwords, Architecture: settings.Custom, MaxLength: 512,
			Dropout: p.Dropout, MemoryDropout: p.MemoryDropout,
			Rate: cmp.Or(p.Rate, 1e-4), Decay: "linear", Epochs: 3, BatchSize: 16, ClipNorm: 1, Seed: 1,
		}),
	}
	if s := &d.Settings; p.Sound != nil {
		// A window is 1,500 positions, so an update takes a few at a time.
		d.Inputs, d.Sound, s.SourceTokens, s.DevScore, s.SpecAugment = []string{SoundInput}, p.Sound, settings.Sound, "edit", 0.1
		s.BatchSize, s.Accumulate, s.Warmup = 2, 4, 20
	}
	return d
}

// maxVocabulary bounds the ids of a pretrained network.
const maxVocabulary = 1 << 21

// ids checks the origin, and returns those of its network. Both may be nil.
func (o *Origin) ids() (*tokenize.NetworkIDs, error) {
	if o == nil {
		return nil, nil
	}
	if o.Name == "" {
		return nil, errors.New("a pretrained model needs a name")
	}
	return &tokenize.NetworkIDs{SourceVocabulary: o.SourceVocabulary, TargetVocabulary: o.TargetVocabulary, Start: o.Start, End: o.End, First: o.Generation.First, Banned: o.Generation.Banned}, cmp.Or(
		limits.Within("the source's vocabulary", o.SourceVocabulary, 1, maxVocabulary),
		limits.Within("the target's vocabulary", o.TargetVocabulary, 1, maxVocabulary),
		limits.Within("the start id", o.Start, 0, o.TargetVocabulary-1),
		limits.Within("the end id", o.End, 0, min(o.SourceVocabulary, o.TargetVocabulary)-1),
		o.Generation.check(o.TargetVocabulary),
	)
}

// FineTuned returns the origin of a model that is fine-tuned from one with this, which may be nil.
func (o *Origin) FineTuned(s tokenize.Sides) *Origin {
	if o == nil {
		return nil
	}
	tuned := *o
	tuned.SourceVocabulary, tuned.TargetVocabulary = s.Source.Len(), s.Target.Len()
	g := &tuned.Generation
	g.MinLength, g.MaxLength, g.NoRepeat, g.NoSourceRepeat, g.RepetitionPenalty = 0, 0, 0, 0, 0
	return &tuned
}
