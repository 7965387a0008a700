package translate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"math"
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
)

// The model file is a store with a description and two sides. docs/model-file.md specifies it.
const (
	descriptionKey = "translate.model"
	sourceKey      = "translate.source"
	targetKey      = "translate.target"

	fileFormat = 2

	textInput     = "text"
	featuresInput = "features"
)

// description is all that a model consists of, apart from its weights and its sides.
type description struct {
	Format       int             `json:"format"`
	Architecture string          `json:"architecture,omitempty"` // in format 1 only
	Inputs       []string        `json:"inputs"`
	Network      json.RawMessage `json:"network"`
	Length       lengthRule      `json:"length"`
	Settings     Settings        `json:"settings"`
	Epochs       []Epoch         `json:"epochs"`
	BestEpoch    int             `json:"best_epoch"`
	Calibration  *calibration    `json:"calibration,omitempty"`
	Pretrained   *origin         `json:"pretrained,omitempty"`
}

// MarshalJSON leaves out the settings that format 1 lacked, while they have their defaults.
func (d description) MarshalJSON() ([]byte, error) {
	type fields description
	d.Settings = d.Settings.stored()
	return json.Marshal(fields(d))
}

// setNetwork saves the architecture in the description's format.
func (d *description) setNetwork(n network) (err error) {
	if d.Format == 1 {
		return d.setFormat1Network(n)
	}
	d.Network, err = architectures.Marshal(n.architecture)
	return err
}

// network undoes setNetwork.
func (d description) network(source, target side) (network, error) {
	if d.Format == 1 {
		return d.format1Network(source, target)
	}
	architecture, err := architectures.Unmarshal(d.Network)
	if err == nil && architecture == nil {
		err = errors.New("the model is damaged: it has no network")
	}
	if err != nil {
		return network{}, err
	}
	n, err := newNetwork(architecture, d.Settings, source, target)
	return n, errors.Wrap(err, "the model is damaged")
}

// LoadOptions say how a loaded model runs.
type LoadOptions struct {
	// Threads limits the cores that one call uses. Zero means all. Results do not depend on it.
	Threads int
	// SourcePrefix, if not nil, replaces the [Settings.SourcePrefix] of a pretrained model.
	SourcePrefix *string
}

// Load reads a model file. At most one LoadOptions may be given.
func Load(path string, options ...LoadOptions) (*Model, error) {
	o, err := oneOption(options)
	if err != nil {
		return nil, err
	}
	store, err := nn.LoadStore(path)
	if err != nil {
		return nil, err
	}
	m, err := decodeModel(store, o)
	return m, errors.Wrap(err, path)
}

// Read is [Load] from a stream, such as an embedded file.
func Read(r io.Reader, options ...LoadOptions) (*Model, error) {
	o, err := oneOption(options)
	if err != nil {
		return nil, err
	}
	if r == nil {
		return nil, errors.New("there is no reader to read a model from")
	}
	store, err := nn.ReadStore(r)
	if err != nil {
		return nil, err
	}
	return decodeModel(store, o)
}

func oneOption(options []LoadOptions) (LoadOptions, error) {
	switch len(options) {
	case 0:
		return LoadOptions{}, nil
	case 1:
		return options[0], checkThreads(options[0].Threads)
	}
	return LoadOptions{}, errors.Errorf("give at most one LoadOptions, not %d", len(options))
}

func checkThreads(threads int) error {
	if threads < 0 {
		return errors.Errorf("threads must be 0, for all cores, or more, not %d", threads)
	}
	return nil
}

// Save replaces a file, atomically, with the model.
func (m *Model) Save(path string) error {
	if !m.usable() {
		return errors.WithStack(errNoModel)
	}
	return m.store.Save(path)
}

// Write is [Model.Save] to a stream.
func (m *Model) Write(w io.Writer) error {
	if !m.usable() {
		return errors.WithStack(errNoModel)
	}
	return m.store.Write(w)
}

func setJSON(store *nn.Store, key string, value any) error {
	data, err := json.Marshal(value)
	store.SetMetadata(key, string(data))
	return errors.WithStack(err)
}

// getJSON refuses unknown fields, which could change the meaning of the rest.
func getJSON(store *nn.Store, key string, value any) error {
	decoder := json.NewDecoder(bytes.NewBufferString(store.Metadata(key)))
	decoder.DisallowUnknownFields()
	return errors.Wrapf(decoder.Decode(value), "cannot read its metadata %q", key)
}

func decodeModel(store *nn.Store, options LoadOptions) (*Model, error) {
	if err := checkFormat(store.Metadata(descriptionKey)); err != nil {
		return nil, err
	}
	var d description
	if err := getJSON(store, descriptionKey, &d); err != nil {
		return nil, err
	}
	d.Settings = d.Settings.withDefaults()
	if options.SourcePrefix != nil {
		d.Settings.SourcePrefix = *options.SourcePrefix
		if err := cmp.Or(d.checkPrefix(), setJSON(store, descriptionKey, d)); err != nil {
			return nil, err
		}
	}
	source, target, err := d.loadSides(store)
	if err != nil {
		return nil, err
	}
	if err := d.check(); err != nil {
		return nil, errors.Wrap(err, "the model is damaged")
	}
	n, err := d.network(source, target)
	if err != nil {
		return nil, err
	}
	if err := d.checkWeights(n, store); err != nil {
		return nil, errors.Wrap(err, "the model is damaged")
	}
	return newModel(d, n, source, target, store, options.Threads), nil
}

// checkWeights refuses a frozen store that lacks what its network needs.
func (d description) checkWeights(n network, store *nn.Store) error {
	mostParameters := MaxParameters
	if d.Pretrained != nil { // it need never be trained here
		mostParameters = math.MaxInt
	}
	if err := n.checkSize(mostParameters); err != nil {
		return err
	}
	return n.trace(store)
}

// save puts the description and the sides into a store.
func (d description) save(store *nn.Store, source, target side) error {
	if err := setJSON(store, descriptionKey, d); err != nil {
		return err
	}
	if d.Pretrained != nil {
		return saveImported(store, source, target)
	}
	return cmp.Or(setJSON(store, sourceKey, source.tokenizer), setJSON(store, targetKey, target.tokenizer))
}

func (d description) loadSides(store *nn.Store) (source, target side, err error) {
	if d.Pretrained != nil {
		source, target, err = d.loadImported(store)
		return source, target, errors.Wrap(err, "the model is damaged")
	}
	var s, t learnt
	if err := cmp.Or(getJSON(store, sourceKey, &s), getJSON(store, targetKey, &t)); err != nil {
		return source, target, err
	}
	return side{s}, side{t}, errors.Wrap(cmp.Or(errors.Wrap(s.check(), "source"), errors.Wrap(t.check(), "target")), "the model is damaged")
}

// checkFormat reads only the field that every future format keeps.
func checkFormat(metadata string) error {
	var d struct{ Format int }
	switch err := json.Unmarshal([]byte(metadata), &d); {
	case metadata == "":
		return errors.Errorf("not a translation model: it has no metadata %q", descriptionKey)
	case d.Format > fileFormat:
		return errors.Errorf("the model has format %d, and this version reads up to %d: upgrade gorgoseq", d.Format, fileFormat)
	case err != nil || d.Format < 1:
		return errors.Errorf("the model is damaged: its metadata %q names no format", descriptionKey)
	}
	return nil
}

func (d description) check() error {
	if !slices.Equal(d.Inputs, []string{textInput}) && !slices.Equal(d.Inputs, []string{textInput, featuresInput}) {
		return errors.Errorf("its inputs must be %s and perhaps %s", textInput, featuresInput)
	}
	return cmp.Or(
		within("the length's slope", d.Length.Slope, 0, 2*MaxTokens),
		within("the length's offset", d.Length.Offset, 1, 2*MaxTokens),
		within("the best epoch", d.BestEpoch, 0, len(d.Epochs)),
		d.Settings.check(),
	)
}
