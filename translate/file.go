package translate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
)

// The model file is a store with three more entries of metadata. docs/model-file.md specifies it.
const (
	descriptionKey = "translate.model"
	sourceKey      = "translate.source"
	targetKey      = "translate.target"

	fileFormat   = 1
	architecture = "attentional-rnn"

	textInput     = "text"
	featuresInput = "features"
)

// description is all that a model consists of, apart from its weights and its sides.
type description struct {
	Format       int           `json:"format"`
	Architecture string        `json:"architecture"`
	Inputs       []string      `json:"inputs"`
	Network      seq2seq.Model `json:"network"`
	Length       lengthRule    `json:"length"`
	Settings     Settings      `json:"settings"`
	Epochs       []Epoch       `json:"epochs"`
	BestEpoch    int           `json:"best_epoch"`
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
	if err := checkKind(store.Metadata(descriptionKey)); err != nil {
		return nil, err
	}
	var d description
	var source, target side
	err := cmp.Or(getJSON(store, descriptionKey, &d), getJSON(store, sourceKey, &source), getJSON(store, targetKey, &target))
	if err != nil {
		return nil, err
	}
	if err := d.check(source, target); err != nil {
		return nil, errors.Wrap(err, "the model is damaged")
	}
	if err := checkWeights(store, d.Network); err != nil {
		return nil, errors.Wrap(err, "the model is damaged")
	}
	return newModel(d, source, target, store, threads), nil
}

// checkKind reads only the fields that every future format keeps.
func checkKind(metadata string) error {
	var kind struct {
		Format       int
		Architecture string
	}
	switch err := json.Unmarshal([]byte(metadata), &kind); {
	case metadata == "":
		return errors.Errorf("not a translation model: it has no metadata %q", descriptionKey)
	case kind.Format > fileFormat:
		return errors.Errorf("the model has format %d, and this version reads up to %d: upgrade gorgoseq", kind.Format, fileFormat)
	case err != nil || kind.Format < 1:
		return errors.Errorf("the model is damaged: its metadata %q names no format", descriptionKey)
	case kind.Architecture != architecture:
		return errors.Errorf("the model has the architecture %.40q, which this version lacks: upgrade gorgoseq", kind.Architecture)
	}
	return nil
}

func (d description) check(source, target side) error {
	if err := cmp.Or(errors.Wrap(source.check(), "source"), errors.Wrap(target.check(), "target")); err != nil {
		return err
	}
	n := d.Network
	switch {
	case !slices.Equal(d.Inputs, []string{textInput}) && !slices.Equal(d.Inputs, []string{textInput, featuresInput}):
		return errors.Errorf("its inputs must be %s and perhaps %s", textInput, featuresInput)
	case n.SourceVocabulary != source.Vocabulary.Len() || n.TargetVocabulary != target.Vocabulary.Len():
		return errors.New("its network and its vocabularies differ in size")
	case n.Start != startID || n.End != endID:
		return errors.New("its network has the wrong start or end token")
	}
	return cmp.Or(
		within("the encoder's layers", n.EncoderLayers, 1, maxLayers),
		within("the decoder's layers", n.DecoderLayers, 1, maxLayers),
		within("the embedding", n.Embedding, 1, maxUnits),
		within("the length's slope", d.Length.Slope, 0, 2*MaxTokens),
		within("the length's offset", d.Length.Offset, 1, 2*MaxTokens),
		within("the best epoch", d.BestEpoch, 0, len(d.Epochs)),
		d.Settings.check(),
	)
}
