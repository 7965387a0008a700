package modelfile

import (
	"cmp"
	"encoding/json"
	"io"
	"math"
	"path/filepath"

	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/tokenize"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
)

// Load is [Decode] for a file. If that is an adapter, it is merged with its base.
func Load(path string, base Base, sourcePrefix *string) (*Model, error) {
	store, err := nn.LoadStore(path)
	if err != nil {
		return nil, err
	}
	m, err := decodeAny(store, path, base, sourcePrefix)
	if err == nil {
		m.Path, err = filepath.Abs(path)
	}
	return m, errors.Wrap(err, path)
}

// Read is [Load] for a stream.
func Read(r io.Reader, base Base, sourcePrefix *string) (*Model, error) {
	store, err := nn.ReadStore(r)
	if err != nil {
		return nil, err
	}
	return decodeAny(store, "", base, sourcePrefix)
}

func decodeAny(store *nn.Store, path string, base Base, sourcePrefix *string) (*Model, error) {
	if store.BaseChecksum() != "" {
		return decodeAdapter(store, path, base, sourcePrefix)
	}
	return Decode(store, sourcePrefix)
}

func decodeDescription(store *nn.Store) (d Description, err error) {
	if err = checkFormat(store.Metadata(descriptionKey)); err == nil {
		err = tokenize.GetJSON(store, descriptionKey, &d)
	}
	d.Settings = settings.WithDefaults(d.Settings)
	return d, err
}

// Decode checks a store of any format, and returns its model in today's. A sourcePrefix, if not nil,
// replaces the model's own.
func Decode(store *nn.Store, sourcePrefix *string) (_ *Model, err error) {
	m := &Model{Store: store}
	d := &m.Description
	if *d, err = decodeDescription(store); err != nil {
		return nil, err
	}
	ids, err := d.Pretrained.ids()
	if err == nil {
		m.Sides, err = tokenize.Load(store, ids)
	}
	if err = cmp.Or(err, d.check()); err != nil {
		return nil, errors.Wrap(err, "the model is damaged")
	}
	if err := d.migrate(m.Sides); err != nil {
		return nil, err
	}
	architecture, err := settings.Architectures.Unmarshal(d.Network)
	if err != nil {
		return nil, err
	}
	hasOtherPrefix := sourcePrefix != nil && *sourcePrefix != d.Settings.SourcePrefix
	if hasOtherPrefix {
		d.Settings.SourcePrefix, d.Corpus = *sourcePrefix, nil // the corpus was that of another task
	}
	if m.Sides, err = m.WithPrefix(d.Settings.SourcePrefix); err != nil {
		return nil, err
	}
	if err = m.SetNetwork(architecture); err == nil {
		err = m.checkWeights()
	}
	if err != nil {
		return nil, errors.Wrap(err, "the model is damaged")
	}
	if hasOtherPrefix {
		return m, m.SaveDescription()
	}
	return m, nil
}

// checkWeights refuses a frozen store that lacks what its network needs.
func (m *Model) checkWeights() error {
	if err := m.Network.CheckSize(math.MaxInt); err != nil {
		return err
	}
	return m.Network.Trace(m.Store)
}

// checkFormat reads only the field that every future format keeps.
func checkFormat(metadata string) error {
	var d struct{ Format int }
	switch err := json.Unmarshal([]byte(metadata), &d); {
	case metadata == "":
		return errors.Errorf("not a translation model: it has no metadata %q", descriptionKey)
	case d.Format > Format:
		return errors.Errorf("the model has format %d, and this version reads up to %d: upgrade gorgoseq", d.Format, Format)
	case err != nil || d.Format < 1:
		return errors.Errorf("the model is damaged: its metadata %q names no format", descriptionKey)
	}
	return nil
}

// Describe returns a file's description as it is written, and reads no weights.
func Describe(path string) (d Description, err error) {
	file, err := tensorfile.Open(path)
	if err != nil {
		return d, err
	}
	defer file.Close()
	err = json.Unmarshal([]byte(file.Metadata[descriptionKey]), &d)
	return d, errors.WithStack(err)
}
