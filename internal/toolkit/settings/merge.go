package settings

import (
	"maps"
	"slices"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// settingsOrigin says who set what.
type settingsOrigin struct {
	preset string
	// isLayered says that a setting gives way to the corpus, the model or the checkpoint unless the caller has set it.
	isLayered bool
	// named has a bit for each setting that [Settings.With] has set, in the order of the fields.
	named uint64
}

// With returns the settings with the values that others have for some names, such as "units". They then count as set
// even where they equal the preset's, which a plain assignment cannot say. Names that are no settings are ignored.
func (s Settings) With(others Settings, names ...string) Settings {
	values := slices.Collect(others.all())
	for i, own := range slices.Collect(s.all()) {
		if slices.Contains(names, own.name) {
			own.value.Set(values[i].value)
			s.origin.named |= 1 << i
		}
	}
	s.origin.isLayered = true
	return s
}

// Layers are what the caller's settings lie over, each over the last. The preset comes before them.
type Layers struct {
	Corpus *text.Corpus
	// Model has the settings of the model to fine-tune, if any. With HasOwnRecipe they replace all of a
	// preset's but the dev score, and otherwise only those of the tokens and the network.
	Model        *Settings
	HasOwnRecipe bool
	// Resumed has those of the checkpoint, if any.
	Resumed *Settings
}

// Merged is the settings of a run.
type Merged struct {
	Settings
	// IsSet has the names of those that the caller set.
	IsSet map[string]bool
	// Choice says what the preset chose for the corpus, if it did.
	Choice string
	// HoldsOut says that a run with no dev set makes one by default, as the command's does.
	HoldsOut bool
}

// Merge is the one place where settings of different origins meet. The result has its defaults, and is checked.
func Merge(s Settings, l Layers) (m Merged, err error) {
	var base Settings
	if s.origin.preset != "" {
		base, _ = Preset(s.origin.preset)
	} else if l.Model != nil {
		base = *l.Model
	}
	m = Merged{Settings: s, IsSet: s.setOver(base), HoldsOut: s.origin != settingsOrigin{}}
	if err := s.checkNamed(l.Model); err != nil {
		return m, err
	}
	if s.SourceTokens == Sound && l.Model != nil && l.Model.SourceTokens != Sound {
		return m, errors.New("the settings are for sound, and the model to fine-tune reads text")
	}
	switch {
	case !s.origin.isLayered:
	case l.Resumed != nil:
		m.Settings = m.over(*l.Resumed)
	case l.Model != nil:
		m.Settings = m.withUpdatesFollowing(m.over(base.With(*l.Model, l.inherited()...)))
	default:
		m.mergeNew(base, l.Corpus)
	}
	if hasResumedRate := s.origin.isLayered && l.Resumed != nil; l.Model != nil && !m.IsSet["rate"] && !hasResumedRate {
		m.Rate = rateFollowing(m.Settings, *l.Model)
	}
	m.Settings, err = resolveSettings(m.Settings)
	return m, err
}

// setOver names the settings that differ from a base, or that [Settings.With] has set.
func (s Settings) setOver(base Settings) map[string]bool {
	isSet, usual := map[string]bool{}, slices.Collect(base.all())
	for i, own := range slices.Collect(s.all()) {
		if s.origin.named&(1<<i) != 0 || !own.value.Equal(usual[i].value) {
			isSet[own.name] = true
		}
	}
	return isSet
}

// checkNamed refuses values that stand for "the usual" in a struct, and so are a mistake when they are given by name.
func (s Settings) checkNamed(model *Settings) error {
	for i, own := range slices.Collect(s.all()) {
		switch usual := own.tag.Get("zero"); {
		case s.origin.named&(1<<i) == 0:
		case own.value.IsZero() && usual != "" && usual != "none":
			return errors.Errorf("%s cannot be %#v", own.name, own.value.Interface())
		case own.name == "copy" && s.Copy && model != nil && !model.Copy:
			return errors.New("the model to fine-tune does not copy, and cannot start to: leave out --copy")
		}
	}
	return nil
}

// inherited names the settings that come from the model to fine-tune, and not from a preset.
func (l Layers) inherited() (names []string) {
	for setting := range l.Model.all() {
		if group := setting.tag.Get("group"); group == "Tokens" || group == "Network" || setting.name == "lora" || l.HasOwnRecipe && setting.name != "dev-score" {
			names = append(names, setting.name)
		}
	}
	return names
}

// over lays what the caller set over other settings.
func (m Merged) over(base Settings) Settings {
	base = base.With(m.Settings, slices.Collect(maps.Keys(m.IsSet))...)
	base.Network, base.Encoder, base.Decoder, base.Mechanism = m.Network, m.Encoder, m.Decoder, m.Mechanism
	return base
}

// mergeNew finds the settings of a new model. The presets g2p and chars first look at the corpus.
func (m *Merged) mergeNew(preset Settings, corpus *text.Corpus) {
	s := m.withNetworkFollowing(m.over(preset), preset)
	if name := preset.origin.preset; name == "g2p" || name == "chars" {
		onlyAnRNNHas := m.IsSet["attention"] || m.IsSet["bridge"] || s.TieEmbeddings || m.IsSet["copy"] && !s.Copy
		adapted, choice := s.adapt(corpus, s.Architecture == "rnn" && (m.IsSet["architecture"] || onlyAnRNNHas))
		if s, m.Choice = m.withNetworkFollowing(m.over(adapted), preset), choice; choice != "" && !maps.Equal(ByName(s), ByName(adapted)) {
			m.Choice += ", before your own settings"
		}
	}
	m.Settings = m.withUpdatesFollowing(s)
}

// withNetworkFollowing changes those of a preset's tokens and network that would contradict what the caller set.
func (m Merged) withNetworkFollowing(s, preset Settings) Settings {
	isEitherComposed := s.SourceTokens == text.Characters || s.TargetTokens == text.Characters
	if isEitherComposed && preset.TargetTokens == text.Decomposed && m.IsSet["source-tokens"] != m.IsSet["target-tokens"] {
		s.SourceTokens, s.TargetTokens = text.Characters, text.Characters // or "é" could not be copied
	}
	if m.IsSet["layers"] && !m.IsSet["encoder-layers"] {
		s.EncoderLayers = 0
	}
	if s.SourceTokens != s.TargetTokens && !m.IsSet["joint-vocabulary"] {
		s.JointVocabulary = false
	}
	if m.IsSet["architecture"] && !m.IsSet["cell"] {
		s.Cell = "" // each architecture has its own default
	}
	if (m.IsSet["architecture"] && s.Architecture != "rnn" || s.Network != nil) && !m.IsSet["copy"] {
		s.Copy = false // the preset's copying suits its own network, and another may have no alignments
	}
	return s
}

// withUpdatesFollowing does the same for the updates.
func (m Merged) withUpdatesFollowing(s Settings) Settings {
	if m.IsSet["decay"] && DecaysToTheEnd(s) && !m.IsSet["cool-down"] {
		s.CoolDown = 0
	}
	if m.IsSet["batch-size"] && !m.IsSet["batch-tokens"] {
		s.BatchTokens = 0
	}
	const shortWindow = 10 // seconds, with which all the clips of one of Whisper's updates fit in one batch
	if m.IsSet["window"] && s.Window > 0 && s.Window <= shortWindow && !m.IsSet["batch-size"] && !m.IsSet["accumulate"] {
		s.BatchSize, s.Accumulate = s.BatchSize*s.Accumulate, min(s.Accumulate, 1)
	}
	return s
}

// DecaysToTheEnd reports whether the rate of an update depends on the number of epochs.
func DecaysToTheEnd(s Settings) bool { return s.Decay == "linear" || s.Decay == "cosine" }
