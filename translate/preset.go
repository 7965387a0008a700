package translate

import (
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// Preset returns settings that suit a kind of task:
//
//	g2p    pronunciation: decomposed characters to space-separated symbols
//	chars  transliteration, inflection, normalisation: characters to characters
//	mt     translation: 8,000 subwords on each side
func Preset(name string) (Settings, error) {
	s := Settings{
		SourceTokens: text.Characters, TargetTokens: text.Characters, MaxLength: 250,
		Cell: "lstm", Attention: "luong", Layers: 1, Units: 256, Embedding: 128,
		Dropout: 0.3, LabelSmoothing: 0.1,
		Epochs: 40, BatchSize: 32, Accumulate: 1, Rate: 1e-3, Decay: "none", ClipNorm: 1, Average: 0.998, Seed: 1,
		DevScore: "wer", PlateauFactor: 0.5, PlateauPatience: 2,
	}
	switch name {
	case "chars":
	case "g2p":
		s.SourceTokens, s.TargetTokens = text.Decomposed, text.Words
	case "mt":
		s.SourceTokens, s.TargetTokens, s.VocabularySize, s.MaxLength = text.Subwords, text.Subwords, 8000, 100
		s.Units, s.Embedding = 512, 256
		s.Epochs, s.BatchSize = 12, 64
		s.DevScore, s.PlateauPatience, s.PlateauGain = lossScore, 0, 0.02
	default:
		return Settings{}, errors.Errorf("preset must be one of g2p, chars, mt, not %q", name)
	}
	return s, nil
}
