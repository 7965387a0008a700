package translate

import (
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/recipe"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
)

// These types are defined where they are used. Their fields have comments there, which "go doc -all" shows for each
// of the packages below internal/toolkit.
type (
	// Settings decide what a training run produces: equal settings and data give equal bytes. Start from a
	// [Preset], and change what you need. docs/settings.md describes each field, under the name of its flag.
	Settings = settings.Settings
	// Plan describes a run that is about to start: its [Info], the pairs that it uses and skips, and its [Doubt]s.
	Plan = recipe.Plan
	// Doubt is a sign that the pairs are not what was meant. The command refuses those that are grave.
	Doubt = recipe.Doubt
	// EpochReport describes a run after an epoch.
	EpochReport = recipe.EpochReport
	// Info describes a model: its Settings, its sizes, its Inputs and its Epochs.
	Info = modelfile.Info
	// AdapterInfo has the BaseName and the BaseChecksum of a model that is saved as an adapter, and its own Parameters.
	AdapterInfo = modelfile.AdapterInfo
	// Epoch has the losses and the dev score of one pass over the data.
	Epoch = modelfile.Epoch
	// Generation has a pretrained model's defaults for the [Options], and how else it is meant to be searched.
	Generation = modelfile.Generation
	// LanguagePair has the codes From and To of a direction in which a model translates. Its method Serves(from, to)
	// says whether it suits those of the [Options].
	LanguagePair = modelfile.LanguagePair
)

// ErrNoLanguages is wrapped by the error of a call whose [Options.From] and [Options.To] the model cannot serve.
var ErrNoLanguages = modelfile.ErrNoLanguages

// The kinds of [Doubt].
const (
	// DevOverlap is a dev set whose sources are trained on, so that its score is too good.
	DevOverlap = recipe.DevOverlap
	// WholeTargets are targets such as /tava/ that are one token each, so that the model can write no new one.
	WholeTargets = recipe.WholeTargets
	// NoFeatures is a model with features that is fine-tuned without any.
	NoFeatures = recipe.NoFeatures
	// WrongLines is the dev score wer for sentences, where that name often means the edits per word. It is never grave.
	WrongLines = recipe.WrongLines
	// UnknownTokens is text for which the base of an adapter has no tokens.
	UnknownTokens = recipe.UnknownTokens
)
