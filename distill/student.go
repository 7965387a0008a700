package distill

import (
	"github.com/gorgoseq/gorgoseq/internal/toolkit/segment"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/tokenize"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

// A student sees about pairsSeen pairs in all, within these bounds on the epochs.
const pairsSeen, fewestEpochs, mostEpochs = 1_000_000, 4, 40

// studentSettings chooses a student for the teacher's task, and lets the caller adjust it.
func (o Options) studentSettings(teacher translate.Info, pairs *text.Corpus) translate.Settings {
	epochs := min(max((pairsSeen+pairs.Len()-1)/pairs.Len(), fewestEpochs), mostEpochs)
	isTrainedHere := teacher.Pretrained == ""
	var s translate.Settings
	switch {
	case isTrainedHere && tokenize.IsLetters(teacher.Settings.SourceTokens) && teacher.Settings.TargetTokens != text.Subwords:
		s = letterStudent(teacher.Settings.SourceTokens, teacher.Settings.TargetTokens, pairs, epochs)
	case areWords(pairs):
		s = letterStudent(text.Decomposed, text.Decomposed, pairs, epochs)
	default:
		s = sentenceStudent(pairs.Len(), epochs, o.Train.Device != "")
	}
	if isTrainedHere {
		s.Normalize, s.NormalizeSource = teacher.Settings.Normalize, teacher.Settings.NormalizeSource
	}
	if chosen := s; o.Adjust != nil {
		if o.Adjust(&s); settings.DecaysToTheEnd(s) && !settings.DecaysToTheEnd(chosen) && s.CoolDown == sentenceCoolDown {
			s.CoolDown = 0 // the caller's decay takes its place
		}
	}
	return s
}

func areWords(pairs *text.Corpus) bool {
	return segment.SurveyOf(func(yield func(text.Example) bool) {
		for i := range settings.Surveyed(pairs.Len()) {
			if !yield(pairs.At(i)) {
				return
			}
		}
	}).Sources == segment.Words
}

// letterStudent is the network that the preset g2p or chars chooses for the pairs, but narrow, and never an ensemble.
func letterStudent(source, target text.Unit, pairs *text.Corpus, epochs int) translate.Settings {
	preset := "chars"
	if target == text.Words {
		preset = "g2p"
	}
	s, _ := translate.Preset(preset)
	s.SourceTokens, s.TargetTokens = source, target
	s.Units, s.Embedding, s.Ensemble = 128, 64, 1
	if adapted, _ := s.Adapt(pairs); epochs < min(adapted.Epochs, mostEpochs) {
		s.Epochs = epochs
	}
	return s
}

const sentenceCoolDown = 0.6

// sentenceStudent has most of its layers in the encoder, which runs once, and a recurrent decoder, which needs no cache.
// A teacher's outputs are more regular than people's, so it needs little dropout unless it sees them many times.
func sentenceStudent(pairs, epochs int, isOnDevice bool) translate.Settings {
	s, _ := translate.Preset("transformer")
	s.VocabularySize, s.Cell, s.EncoderLayers, s.Layers, s.Units, s.FeedForward = 6000, "ssru", 4, 2, 192, 512
	s.Dropout, s.LabelSmoothing, s.Average = float64(epochs)/200, 0, 0
	if !isOnDevice { // which has only Adam
		s.Optimizer = "muon"
	}
	if epochs < mostEpochs { // there are updates to spare, and each of Muon's costs as much as a small batch
		s.Accumulate = 2
	}
	const pairsInABatch, longestWarmup = 128, 200
	s.Rate, s.Warmup = 3e-3, min(pairs*epochs/pairsInABatch/10, longestWarmup)
	s.Epochs, s.Decay, s.CoolDown, s.DevScore = epochs, "none", sentenceCoolDown, "chrf"
	return s
}
