package modelfile

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
)

// Info describes a model.
type Info struct {
	// Settings are those that it was trained with, with every default filled in.
	Settings settings.Settings
	// Pretrained names a model that was imported, or fine-tuned from one that was.
	// The settings of the tokens and the network then say nothing about it.
	Pretrained string
	// Generation has a pretrained model's defaults for a search, or a student's Beam.
	Generation Generation
	// Languages are the pairs that it is known to translate.
	Languages []LanguagePair
	// Verbatim says that it reads text as it is written. Read its files with [text.Format].Verbatim.
	Verbatim bool
	// Inputs names the fields of an input that it reads: "text" and perhaps "features", or "sound".
	Inputs []string
	// Hearing is nil unless it reads sound.
	Hearing *Hearing
	// SourceVocabulary and TargetVocabulary count the tokens, apart from the four that a learnt vocabulary reserves.
	SourceVocabulary, TargetVocabulary int
	Parameters                         int
	Quantized                          bool
	// Adapter is nil unless it is saved as an adapter. Parameters then counts its base's too.
	Adapter *AdapterInfo
	// Calibrated says that it gives confidences: its training had a dev set, and finished.
	Calibrated bool
	// Sources is "words", "sentences" or "passages": what it was trained on here. It is empty if the file does not say.
	Sources string
	// Epochs are those that had finished when it was saved. It has the weights of BestEpoch.
	Epochs    []Epoch
	BestEpoch int
	// Retrained says that the Epochs are those of a trial, and that the model was then trained on all the pairs for
	// BestEpoch epochs.
	Retrained bool
}

// Epoch is what one pass over the data achieved.
type Epoch struct {
	// Number counts from 1, and Updates from the start of training.
	Number  int `json:"epoch"`
	Updates int `json:"updates"`
	// Rate is the learning rate at the epoch's end.
	Rate float64 `json:"rate"`
	// The losses are in nats per token. Only TrainLoss includes dropout and label smoothing.
	TrainLoss float64 `json:"train_loss"`
	DevLoss   float64 `json:"dev_loss"`
	// DevScore is the one that [Settings.DevScore] names. Both are zero with no dev set.
	DevScore float64 `json:"dev_score"`
}

// Info describes the model.
func (m *Model) Info() Info {
	d := m.Description
	info := Info{
		Settings: d.Settings, Pretrained: m.Origin.Name, Generation: m.Origin.Generation.clone(), Verbatim: m.Source.IsVerbatim(), Inputs: slices.Clone(d.Inputs),
		Parameters: CountParameters(m.Store), Quantized: m.Store.Quantized(), Calibrated: d.Calibration != nil,
		SourceVocabulary: m.Source.Len() - m.Source.Reserved(),
		TargetVocabulary: m.Target.Len() - m.Target.Reserved(),
		Epochs:           slices.Clone(d.Epochs), BestEpoch: d.BestEpoch, Retrained: d.Retrained, Languages: m.Languages(), Hearing: d.Sound.hearing(),
		Adapter: m.adapterInfo(),
	}
	if d.Corpus != nil {
		info.Sources = d.Corpus.Sources
	}
	return info
}
