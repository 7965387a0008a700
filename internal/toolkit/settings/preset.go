package settings

import (
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// Preset returns a preset's values, before any corpus has been seen.
func Preset(name string) (Settings, error) {
	s := Settings{
		SourceTokens: text.Decomposed, TargetTokens: text.Decomposed, MaxLength: 250,
		Architecture: "rnn", Cell: "lstm", Attention: "luong", Layers: 1, Units: 256, Embedding: 128,
		Dropout: 0.3, LabelSmoothing: 0.1,
		Epochs: 40, BatchSize: 32, Accumulate: 1, Rate: 1e-3, Decay: "none", CoolDown: 0.3, ClipNorm: 1, Average: 0.998, Seed: 1,
		DevScore: "wer", PlateauFactor: 0.5, PlateauPatience: 2,
		origin: settingsOrigin{preset: name, isLayered: true},
	}
	switch name {
	case "chars":
	case "g2p":
		s.TargetTokens = text.Words
		s = s.withAdditiveAttention()
	case "mt", transformerName:
		s.SourceTokens, s.TargetTokens, s.VocabularySize, s.MaxLength = text.Subwords, text.Subwords, 8000, 100
		s.Units, s.Embedding, s.JointVocabulary, s.TieEmbeddings = 512, 256, true, true
		s.TokenDropout, s.WeightDecay, s.Average = 0.1, 0.05, 0.999
		s.Epochs, s.BatchSize, s.Rate = 16, 64, 2e-3
		s.DevScore, s.PlateauPatience, s.PlateauGain = LossScore, 0, 0.005
		s.Copy = true
		if name == transformerName {
			s = s.withTransformer()
		}
	case "speech":
		s = s.withSound()
	default:
		return Settings{}, errors.Errorf("preset must be one of g2p, chars, mt, transformer, speech, not %q", name)
	}
	return s, nil
}

// withAdditiveAttention gives the network and the updates that suit thousands of words.
func (s Settings) withAdditiveAttention() Settings {
	s.EncoderLayers, s.Attention, s.MemoryDropout, s.WeightDecay = 2, "bahdanau", 0.3, 0.1
	s.Epochs, s.Rate, s.PlateauPatience = 40, 3e-3, 3
	s.ClipNorm = 0.25 // a gradient's norm is usually about 0.2, but an odd batch's can be ten times that
	return s
}

// withTransformer gives the network and the updates that suit tens of thousands of sentences.
func (s Settings) withTransformer() Settings {
	s.Architecture, s.Cell, s.Layers, s.Units, s.Heads, s.FeedForward = transformerName, selfAttention, 4, 128, 4, 256
	s.Copy, s.Dropout, s.TokenDropout = false, 0.2, 0
	s.Epochs, s.BatchTokens, s.Rate, s.Warmup, s.Decay = 40, 2048, 4e-3, 800, "inverse-sqrt"
	s.CoolDown, s.PlateauFactor, s.PlateauGain = 0, 0, 0
	return s
}

// withSound gives the tokens, the network and the updates that suit an hour or a few of speech.
func (s Settings) withSound() Settings {
	s.SourceTokens, s.TargetTokens, s.VocabularySize, s.MaxLength = Sound, text.Subwords, 64, 500
	s.EncoderLayers, s.Units, s.Embedding, s.Attention, s.Bridge = 2, 256, 192, "luong", "zero"
	s.CTC, s.SpecAugment, s.Dropout, s.MemoryDropout, s.TokenDropout, s.WeightDecay = 0.5, 0.3, 0.25, 0.15, 0.1, 0.1
	s.Optimizer, s.Epochs, s.BatchSize, s.Rate, s.Warmup, s.CoolDown = "muon", 130, 16, 3e-3, 50, 0.5
	s.DevScore, s.PlateauFactor, s.PlateauPatience, s.Average = "edit", 0, 0, 0.995
	return s
}
