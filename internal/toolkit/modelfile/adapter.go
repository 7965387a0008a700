package modelfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// An adapter is a model whose file has everything but the weights of its base. In training, its store borrows those.
// Once it is loaded or trained it is merged, and its store is then that of an ordinary model.

// Adapter is what a merged model keeps of its file.
type Adapter struct {
	// Store has the factors, and no base.
	Store *nn.Store
	Base  Base
}

// Base says where an adapter's base is. The zero value is the file of the recorded name beside the adapter.
type Base struct {
	// Path is the file, or a folder that has it under the recorded name.
	Path string
	// Model, if set, is used in place of any file.
	Model *Model
}

// AsBase refers to a model by its file, if it has one, so that its weights need not stay in memory.
func (m *Model) AsBase() Base {
	if m.Path != "" {
		return Base{Path: m.Path}
	}
	return Base{Model: m}
}

// file returns the path of a base that has been located, or "" if it has none.
func (b Base) file() string {
	if b.Model != nil {
		return b.Model.Path
	}
	return b.Path
}

// Name is what an adapter records of its base's path.
func (b Base) Name() string {
	if b.file() == "" {
		return ""
	}
	return strings.ToValidUTF8(filepath.Base(b.file()), "\uFFFD")
}

// CheckSpared refuses a path to write to, if that is the base's file.
func (b Base) CheckSpared(path string) error {
	base, baseErr := os.Stat(b.file())
	target, err := os.Stat(path)
	if cmp.Or(baseErr, err) == nil && os.SameFile(base, target) {
		return errors.Errorf("%s is the adapter's base, and writing it would destroy both", path)
	}
	return nil
}

// locate returns a base that is a model or the path of a file. adapterPath is empty for a stream.
func (b Base) locate(name, adapterPath string) (Base, error) {
	if b.Model != nil {
		return b, nil
	}
	folder := b.Path
	if info, err := os.Stat(b.Path); b.Path != "" && (err != nil || !info.IsDir()) {
		folder = ""
	} else if b.Path == "" && adapterPath != "" {
		folder = filepath.Dir(adapterPath)
	}
	if folder != "" && name != "" {
		b.Path = filepath.Join(folder, name)
	} else if folder != "" || b.Path == "" {
		return b, errors.WithStack(ErrNoBase)
	}
	path, err := filepath.Abs(b.Path) // the program may change its folder
	return Base{Path: path}, errors.WithStack(err)
}

// ErrNoBase is wrapped by the error of an adapter whose base is not found.
var ErrNoBase = errors.New("it is an adapter, and its base is missing")

// lendTo gives a store the base's weights.
func (b Base) lendTo(store *nn.Store) error {
	if b.Model != nil {
		return errors.WithMessage(store.SetBase(b.Model.Store), "the base")
	}
	weights, err := loadBase(b.Path)
	if err != nil {
		return err
	}
	return errors.WithMessage(store.SetBase(weights), b.Path)
}

func loadBase(path string) (*nn.Store, error) {
	weights, err := nn.LoadStore(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.WithStack(fmt.Errorf("%w: there is no %s", ErrNoBase, path))
	}
	if err == nil && weights.BaseChecksum() != "" { // as when an adapter has its base's name, in another folder
		return nil, errors.WithStack(fmt.Errorf("%w: %s is an adapter, and no base", ErrNoBase, path))
	}
	return weights, errors.WithMessage(err, "the base")
}

// decodeAdapter is [Decode] for a store that still needs its base. path is the adapter's own, if it has one.
func decodeAdapter(store *nn.Store, path string, base Base, sourcePrefix *string) (*Model, error) {
	d, err := decodeDescription(store)
	if err != nil {
		return nil, err
	}
	if d.Base != filepath.Base(d.Base) || !filepath.IsLocal(d.Base) { // a file may not lead us out of its folder
		d.Base = ""
	}
	if base, err = base.locate(d.Base, path); err == nil {
		err = base.lendTo(store)
	}
	if err != nil {
		return nil, err
	}
	m, err := Decode(store, sourcePrefix)
	if err != nil {
		return nil, err
	}
	return m, m.Merge(base)
}

// Merge makes an adapter whose store borrows its base's weights ready for use.
func (m *Model) Merge(base Base) error {
	own, err := copyOf(m.Store)
	if err != nil {
		return err
	}
	m.Adapter = &Adapter{own, base}
	if err := m.Store.MergeLoRA(); err != nil {
		return errors.Wrap(err, "the model is damaged")
	}
	return m.SaveDescription()
}

// copyOf is for an adapter's store, whose copy has no base.
func copyOf(store *nn.Store) (*nn.Store, error) {
	var file bytes.Buffer
	if err := store.Write(&file); err != nil {
		return nil, err
	}
	return nn.ReadStore(bytes.NewReader(file.Bytes()))
}

// Whole returns the model as one that needs no base.
func (m *Model) Whole() *Model {
	whole := *m
	whole.Adapter, whole.Path, whole.Description = nil, "", m.Description.whole()
	return &whole
}

func (d Description) whole() Description {
	d.Base, d.Settings = "", settings.WithoutAdapter(d.Settings)
	return d
}

// SavedStore is the one that the model's file has.
func (m *Model) SavedStore() *nn.Store {
	if m.Adapter != nil {
		return m.Adapter.Store
	}
	return m.Store
}

// WithBaseLoaded returns the model that an adapter's training starts from. For an adapter that is a copy which has
// its base in memory again, since merging has replaced the kernels.
func (m *Model) WithBaseLoaded() (*Model, error) {
	if m.Adapter == nil || m.Adapter.Base.Model != nil {
		return m, nil
	}
	path := m.Adapter.Base.Path
	weights, err := loadBase(path)
	loaded := *m
	loaded.Adapter = &Adapter{m.Adapter.Store, Base{Model: &Model{Store: weights, Path: path}}}
	return &loaded, err
}

// LendTo gives a store the weights that an adapter starts from, and says where their base is. They are the model's
// own or, if it is an adapter that has [Model.WithBaseLoaded], its base's and a copy of its factors.
func (m *Model) LendTo(store *nn.Store) (Base, error) {
	if m.Adapter == nil {
		return m.AsBase(), store.SetBase(m.Store)
	}
	base, own := m.Adapter.Base.Model, m.Adapter.Store
	err := store.SetBase(base.Store)
	if err == nil && store.BaseChecksum() != own.BaseChecksum() {
		err = errors.Wrapf(nn.ErrWrongBase, "%s has changed", base.Path)
	}
	for _, path := range own.Paths() {
		factor, _ := own.Get(path) // it has values
		err = cmp.Or(err, store.Set(path, factor))
	}
	return base.AsBase(), err
}

// EmptyAdapter returns the store of an adapter of the model, to which the caller adds factors of the rank.
func (m *Model) EmptyAdapter(rank int) (*nn.Store, error) {
	if m.Adapter != nil {
		return nil, errors.New("the base is an adapter itself")
	}
	adapter := Model{Description: m.Description, Store: nn.NewStore(nn.StoreOptions{})}
	d := &adapter.Description
	d.Base, d.Settings = m.AsBase().Name(), settings.WithAdapter(d.Settings, rank)
	d.Epochs, d.BestEpoch, d.Calibration, d.Retrained = nil, 0, nil, false
	return adapter.Store, cmp.Or(settings.Check(d.Settings), adapter.Store.SetBase(m.Store), adapter.SaveDescription(), m.SaveTo(adapter.Store))
}

// AddFactors gives the network's linear layers factors of a rank, in a store that has the other weights.
func (n Network) AddFactors(store *nn.Store, rank int) error {
	return n.trace(store, hiddenLayers{nn.LoRA{Rank: rank}, n.Task.TargetVocabulary})
}

// hiddenLayers leaves out an output layer of a large vocabulary, whose logits could then not be computed in blocks.
type hiddenLayers struct {
	nn.LoRA
	vocabulary int
}

const largeVocabulary = 4096

func (h hiddenLayers) Product(s *nn.Scope, x, kernel *gorgonia.Node) *gorgonia.Node {
	if h.vocabulary > largeVocabulary && nn.Dim(kernel, 1) == h.vocabulary {
		return nn.MatMul(x, kernel)
	}
	return h.LoRA.Product(s, x, kernel)
}

// AdapterInfo describes a model that is saved as an adapter.
type AdapterInfo struct {
	// BaseName is the recorded name of its base's file, and BaseChecksum identifies that one's weights.
	BaseName, BaseChecksum string
	// BasePath is the absolute path of that file, if the base came from one.
	BasePath string
	// Parameters counts those of its own.
	Parameters int
}

func (m *Model) adapterInfo() *AdapterInfo {
	store := m.SavedStore()
	if store.BaseChecksum() == "" {
		return nil
	}
	info := &AdapterInfo{BaseName: m.Description.Base, BaseChecksum: store.BaseChecksum()}
	if m.Adapter != nil {
		info.BasePath = m.Adapter.Base.file()
	}
	for _, path := range store.Paths() {
		if shape, _ := store.Shape(path); !store.Borrows(path) {
			info.Parameters += tensor.ProdInts(shape)
		}
	}
	return info
}
