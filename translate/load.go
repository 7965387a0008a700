package translate

import (
	"io"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
)

// LoadOptions say how a loaded model runs.
type LoadOptions struct {
	// Threads limits the cores that one call uses. Zero means all. Results do not depend on it.
	Threads int
	// SourcePrefix, if not nil, replaces the [Settings.SourcePrefix] of a pretrained model.
	SourcePrefix *string
	// Languages, if set, replaces the model's [Info.Languages] by a list such as "en:de" or "fr:en,es:en".
	Languages string

	// BasePath is the file of an adapter's base, or a folder that has it under the name that the adapter records.
	// Empty means the adapter's own folder. Other models ignore it.
	BasePath string
	// Base, if set, is an adapter's base in place of any file. It stays as it is, and shares the weights that are not adapted.
	Base *Model
}

// These are wrapped by the error of an adapter whose base is not found, or has other weights than it was trained on.
var (
	ErrNoBase    = modelfile.ErrNoBase
	ErrWrongBase = nn.ErrWrongBase
)

func (o LoadOptions) base() modelfile.Base {
	if o.Base.usable() {
		return modelfile.Base{Model: o.Base.file}
	}
	return modelfile.Base{Path: o.BasePath}
}

// Load reads a model file, and merges an adapter with its base. At most one LoadOptions may be given.
func Load(path string, options ...LoadOptions) (*Model, error) {
	return open(options, func(o LoadOptions) (*modelfile.Model, error) { return modelfile.Load(path, o.base(), o.SourcePrefix) })
}

// Read is [Load] from a stream, such as an embedded file.
func Read(r io.Reader, options ...LoadOptions) (*Model, error) {
	if r == nil {
		return nil, errors.New("there is no reader to read a model from")
	}
	return open(options, func(o LoadOptions) (*modelfile.Model, error) { return modelfile.Read(r, o.base(), o.SourcePrefix) })
}

// Assemble is how package pretrained makes a model of the parts that it has read.
func Assemble(parts modelfile.Imported, options ...LoadOptions) (*Model, error) {
	return open(options, func(o LoadOptions) (*modelfile.Model, error) { return parts.Assemble(o.SourcePrefix) })
}

// Disassemble is how this module's other packages get at the parts of a model. Programs have no use for it or for [Assemble].
func Disassemble(m *Model) (*modelfile.Model, error) {
	if !m.usable() {
		return nil, errors.WithStack(errNoModel)
	}
	return m.file, nil
}

func open(options []LoadOptions, read func(LoadOptions) (*modelfile.Model, error)) (*Model, error) {
	if len(options) > 1 {
		return nil, errors.Errorf("give at most one LoadOptions, not %d", len(options))
	}
	o := append(options, LoadOptions{})[0]
	if err := limits.CheckThreads(o.Threads); err != nil {
		return nil, err
	}
	file, err := read(o)
	if err == nil && o.Languages != "" {
		err = file.SetLanguages(o.Languages)
	}
	if err != nil {
		return nil, err
	}
	return newModel(file, o.Threads), nil
}

// Save replaces a file, atomically, with the model. An adapter is saved without its base, whose file it refuses to replace.
func (m *Model) Save(path string) error {
	if !m.usable() {
		return errors.WithStack(errNoModel)
	}
	if adapter := m.file.Adapter; adapter != nil {
		if err := adapter.Base.CheckSpared(path); err != nil {
			return err
		}
	}
	return m.file.SavedStore().Save(path)
}

// Write is [Model.Save] to a stream.
func (m *Model) Write(w io.Writer) error {
	if !m.usable() {
		return errors.WithStack(errNoModel)
	}
	return m.file.SavedStore().Write(w)
}
