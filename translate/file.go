package translate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
)

// The model file is a store with three more entries of metadata. docs/model-file.md specifies it.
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
}

// Load reads a model file. At most one LoadOptions may be given.
func Load(path string, options ...LoadOptions) (*Model, error) {
	threads, err := threadsOf(options)
	if err != nil {
		return nil, err
	}
	store, err := nn.LoadStore(path)
	if err != nil {
		return nil, err
	}
	m, err := decodeModel(store, threads)
	return m, errors.Wrap(err, path)
}

// Read is [Load] from a stream, such as an embedded file.
func Read(r io.Reader, options ...LoadOptions) (*Model, error) {
	threads, err := threadsOf(options)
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
	return decodeModel(store, threads)
}

func threadsOf(options []LoadOptions) (int, error) {
	switch len(options) {
	case 0:
		return 0, nil
	case 1:
		return options[0].Threads, checkThreads(options[0].Threads)
	}
	return 0, errors.Errorf("give at most one LoadOptions, not %d", len(options))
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

func decodeModel(store *nn.Store, threads int) (*Model, error) {
	if err := checkFormat(store.Metadata(descriptionKey)); err != nil {
		return nil, err
	}
	var d description
	var source, target side
	err := cmp.Or(getJSON(store, descriptionKey, &d), getJSON(store, sourceKey, &source), getJSON(store, targetKey, &target))
	if err != nil {
		return nil, err
	}
	d.Settings = d.Settings.withDefaults()
	if err := d.check(source, target); err != nil {
		return nil, errors.Wrap(err, "the model is damaged")
	}
	n, err := d.network(source, target)
	if err != nil {
		return nil, err
	}
	if err = n.checkSize(); err == nil {
		err = n.trace(store)
	}
	if err != nil {
		return nil, errors.Wrap(err, "the model is damaged")
	}
	return newModel(d, n, source, target, store, threads), nil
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

func (d description) check(source, target side) error {
	if !slices.Equal(d.Inputs, []string{textInput}) && !slices.Equal(d.Inputs, []string{textInput, featuresInput}) {
		return errors.Errorf("its inputs must be %s and perhaps %s", textInput, featuresInput)
	}
	return cmp.Or(
		errors.Wrap(source.check(), "source"),
		errors.Wrap(target.check(), "target"),
		within("the length's slope", d.Length.Slope, 0, 2*MaxTokens),
		within("the length's offset", d.Length.Offset, 1, 2*MaxTokens),
		within("the best epoch", d.BestEpoch, 0, len(d.Epochs)),
		d.Settings.check(),
	)
}
