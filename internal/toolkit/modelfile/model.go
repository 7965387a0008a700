package modelfile

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/segment"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/tokenize"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
)

const (
	// descriptionKey is the metadata that holds a [Description].
	descriptionKey = "translate.model"
	// Format is the one that is written.
	Format = 3
)

// The inputs that a model may read.
const (
	TextInput     = "text"
	FeaturesInput = "features"
	SoundInput    = "sound"
)

// Model is a network, its two sides and its description, however it was made.
type Model struct {
	Description Description
	tokenize.Sides
	Network Network
	Store   *nn.Store
	// Origin is the description's Pretrained. Any other model's is zero, apart from the Beam of its Generation.
	Origin Origin
	// Stop says when a beam search ends.
	Stop seq2seq.Stop
	// Path is the absolute one of the file that it was loaded from, if any.
	Path string
	// Adapter is nil unless the model is an adapter that has been merged.
	Adapter *Adapter
}

// SetNetwork gives an architecture the sides and the settings, and derives what a search needs from the description.
func (m *Model) SetNetwork(architecture seq2seq.Architecture) (err error) {
	if architecture == nil {
		return errors.New("it has no network")
	}
	m.Origin.Generation.Beam = m.Description.Beam
	if m.Stop = seq2seq.StopAtBest; m.Description.Pretrained != nil { // Transformers has other rules
		if m.Origin, m.Stop = *m.Description.Pretrained, seq2seq.StopAtWorst; m.Origin.Generation.EarlyStopping {
			m.Stop = seq2seq.StopAtOnce
		}
	}
	if err := cmp.Or(m.Description.Sound.check(m.Target.Len()), m.checkTrainedPair()); err != nil {
		return err
	}
	if m.Network, err = newNetwork(architecture, m.Description, m.Source, m.Target); err == nil {
		m.Description.Network, err = settings.Architectures.Marshal(architecture)
	}
	return err
}

// SetBeam gives a model that is not pretrained a default for the width of a search.
func (m *Model) SetBeam(width int) error {
	m.Description.Beam, m.Origin.Generation.Beam = width, width
	return m.SaveDescription()
}

// SaveDescription brings the store's metadata up to date.
func (m *Model) SaveDescription() error {
	err := tokenize.SetJSON(m.SavedStore(), descriptionKey, m.Description)
	if err == nil && m.Adapter != nil {
		err = tokenize.SetJSON(m.Store, descriptionKey, m.Description.whole())
	}
	return err
}

// Description is all that a model consists of, apart from its weights and its sides.
type Description struct {
	Format       int               `json:"format"`
	Architecture string            `json:"architecture,omitempty"` // in format 1 only, until it is migrated
	Inputs       []string          `json:"inputs"`
	Network      json.RawMessage   `json:"network"`
	Length       LengthRule        `json:"length"`
	Settings     settings.Settings `json:"settings"`
	Epochs       []Epoch           `json:"epochs"`
	BestEpoch    int               `json:"best_epoch"`
	Calibration  *Calibration      `json:"calibration,omitempty"`
	Retrained    bool              `json:"retrained,omitempty"`
	Pretrained   *Origin           `json:"pretrained,omitempty"`
	Corpus       *segment.Survey   `json:"corpus,omitempty"` // nil if it was not trained here, or before format 3
	Languages    []LanguagePair    `json:"languages,omitempty"`
	Beam         int               `json:"beam,omitempty"` // the default of a student, and of a model that is fine-tuned from one
	Sound        *Sound            `json:"sound,omitempty"`
	Base         string            `json:"base,omitempty"` // the name of the file of an adapter's base
}

// MarshalJSON leaves out the settings that format 1 lacked, while they have their defaults.
func (d Description) MarshalJSON() ([]byte, error) {
	type fields Description
	d.Settings = settings.Stored(d.Settings)
	return json.Marshal(fields(d))
}

func (d Description) check() error {
	if hears := d.Sound != nil; hears != slices.Equal(d.Inputs, []string{SoundInput}) || hears != (d.Settings.SourceTokens == settings.Sound) {
		return errors.New("its inputs, its settings and its sound disagree")
	} else if !hears && !slices.Equal(d.Inputs, []string{TextInput}) && !slices.Equal(d.Inputs, []string{TextInput, FeaturesInput}) {
		return errors.Errorf("its inputs must be %s and perhaps %s", TextInput, FeaturesInput)
	}
	return cmp.Or(
		limits.Within("the length's slope", d.Length.Slope, 0, 2*limits.Tokens),
		limits.Within("the length's offset", d.Length.Offset, 1, 2*limits.Tokens),
		limits.Within("its beam", d.Beam, 0, limits.Beam),
		limits.Within("the best epoch", d.BestEpoch, 0, len(d.Epochs)),
		settings.Check(d.Settings),
	)
}

// LengthRule limits an output to Slope times the source's tokens plus Offset, the end token included.
type LengthRule struct {
	Slope  float64 `json:"slope"`
	Offset int     `json:"offset"`
}

// Limit is the most tokens of an output.
func (r LengthRule) Limit(sourceTokens int) int {
	return min(int(math.Ceil(r.Slope*float64(sourceTokens)))+r.Offset, limits.Tokens)
}
