package nn

import (
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/engine/weights"
	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// StoreOptions are the settings of a new store.
type StoreOptions struct {
	// Seed decides the initial weights and all noise.
	Seed uint64
	// Float64 makes parameters float64, which is for checks. float32 is the fast path.
	Float64 bool
	// ShapesOnly makes a store that measures a model before it is allocated. Trace the model in a
	// [Function] that returns nothing, and then read [Store.Paths] and [Store.Shape]. The parameters
	// have no values, so reading one is an error. So is a model too intricate to trace quickly:
	// the store allows 10,000 uses of parameters and scopes in all.
	ShapesOnly bool
}

// maxUses bounds the work of tracing on a store with [StoreOptions.ShapesOnly].
const maxUses = 10_000

// Store holds a model's parameters by path, such as decoder/cell/0/kernel, with its untrained
// state, placeholders and metadata. Any number of goroutines may run functions on one store,
// but not while its parameters are being written.
type Store struct {
	options StoreOptions
	// generation rises when a parameter is replaced, which makes compiled plans stale.
	generation atomic.Uint64
	// placeholders maps names to a Placeholder. Every call reads it, so it is not behind mu.
	placeholders sync.Map
	uses         atomic.Int64 // towards maxUses

	mu         sync.Mutex
	frozen     bool
	parameters map[string]*weights.Parameter
	metadata   map[string]string
	states     map[string]State
	base       string          // the checksum of the base, whose parameters are not saved
	borrowed   map[string]bool // the paths of the parameters that belong to a base
}

// NewStore returns an empty store. Parameters are created as graphs first use them.
func NewStore(options StoreOptions) *Store {
	return &Store{
		options:    options,
		parameters: map[string]*weights.Parameter{},
		metadata:   map[string]string{},
		states:     map[string]State{},
	}
}

// Seed returns the seed of the initial weights and the noise.
func (s *Store) Seed() uint64 { return s.options.Seed }

// Dtype is the type of the parameters.
func (s *Store) Dtype() tensor.Dtype {
	if s.options.Float64 {
		return tensor.Float64
	}
	return tensor.Float32
}

// Freeze stops the store from creating parameters, so that a missing path is an error.
// A loaded store is frozen.
func (s *Store) Freeze() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frozen = true
}

// Unfreeze lets a loaded or frozen store create parameters again, such as those of a new output
// layer. A mistyped path then gives random weights, so build the old layers in a [Scope.Frozen],
// and call [Store.Freeze] once the new ones exist.
func (s *Store) Unfreeze() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frozen = false
}

// Paths lists the parameters in sorted order.
func (s *Store) Paths() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.parameters))
}

// Shape returns a parameter's shape, and whether there is one at the path.
func (s *Store) Shape(path string) ([]int, bool) {
	p, err := s.find(path)
	if err != nil {
		return nil, false
	}
	return slices.Clone(p.Type().Shape), true
}

// Get returns a copy of a parameter.
func (s *Store) Get(path string) (_ *tensor.Dense, err error) {
	defer op.Catch(&err)
	p, err := s.find(path)
	if err != nil {
		return nil, err
	}
	return p.Read().Clone().Dense(), nil
}

// Set copies a value, which must have the store's dtype, into a parameter. It adds the path if it is
// new, and may change the parameter's shape.
func (s *Store) Set(path string, value *tensor.Dense) error {
	return s.put(path, value, func(a op.Array) *weights.Parameter { return weights.NewParameter(a.Clone()) })
}

// Adopt is [Store.Set] for a large value that the caller will not use again: a new parameter is held as
// a loaded one is, and may take over the value's memory.
func (s *Store) Adopt(path string, value *tensor.Dense) error {
	return s.put(path, value, func(a op.Array) *weights.Parameter { return weights.NewLoaded(a, nil) })
}

// put sets a parameter. create makes a new one.
func (s *Store) put(path string, value *tensor.Dense, create func(op.Array) *weights.Parameter) (err error) {
	defer op.Catch(&err)
	a, err := op.FromValue(value)
	if err == nil && a.Dtype != s.Dtype() {
		err = errors.Errorf("the store holds %v, not %v", s.Dtype(), a.Dtype)
	}
	if err == nil {
		err = checkPath(path)
	}
	if err != nil {
		return errors.Wrapf(err, "parameter %q", path)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.borrowed[path] {
		return errBorrowed(path)
	}
	p := s.parameters[path]
	if p == nil || p.Quantized != nil || !p.Type().Equal(a.Type) {
		s.parameters[path] = create(a)
		s.generation.Add(1)
		return nil
	}
	p.Write(func(old op.Array) { reflect.Copy(reflect.ValueOf(old.Data), reflect.ValueOf(a.Data)) })
	return nil
}

// Update lets change alter a parameter's elements in place. It must not keep the tensor.
func (s *Store) Update(path string, change func(*tensor.Dense)) (err error) {
	defer op.Catch(&err)
	p, err := s.find(path)
	if err != nil {
		return err
	}
	if s.Borrows(path) {
		return errBorrowed(path)
	}
	if p.Quantized != nil {
		return errors.Errorf("parameter %q is int8, and cannot be trained", path)
	}
	if change == nil {
		return errors.Errorf("updating parameter %q needs a function", path)
	}
	p.Write(func(a op.Array) { change(a.Dense()) })
	return nil
}

// Metadata returns the text kept under a key, which is empty if there is none.
func (s *Store) Metadata(key string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.metadata[key]
}

// SetMetadata keeps UTF-8 text, such as a model's settings, to be saved with the store.
// Empty text removes the key.
func (s *Store) SetMetadata(key, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.metadata[key] = text; text == "" {
		delete(s.metadata, key)
	}
}

func (s *Store) find(path string) (*weights.Parameter, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.parameters[path]; p != nil {
		return p, nil
	}
	return nil, errors.Errorf("the store has no parameter %q", path)
}

// provide returns the parameter at a path, creating it on first use.
func (s *Store) provide(path string, initializer Initializer, shape []int) *weights.Parameter {
	s.countUse()
	want := op.Type{Dtype: s.Dtype(), Shape: slices.Clone(shape)}
	op.CheckType(want)
	if err := checkPath(path); err != nil {
		Failf("parameter %q: %v", path, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.parameters[path]
	switch {
	case p != nil && !p.Type().Equal(want):
		Failf("parameter %q is %v in the store, but the graph needs %v", path, p.Type(), want)
	case p == nil && s.base != "" && s.borrowed == nil:
		Failf("the store has no parameter %q: it was saved with a base, so call Store.SetBase", path)
	case p == nil && s.frozen:
		Failf("the store has no parameter %q, and creates none once it is loaded or frozen; to add a layer, call Store.Unfreeze", path)
	case p == nil && s.options.ShapesOnly:
		p = weights.NewValueless(want)
	case p == nil && s.options.Float64:
		p = initialize[float64](want, initializer, s.generator(path))
	case p == nil:
		p = initialize[float32](want, initializer, s.generator(path))
	}
	s.parameters[path] = p
	return p
}

// countUse is called for each use of a parameter or a scope. Nested parts multiply those, even if
// they share their weights.
func (s *Store) countUse() {
	if s.options.ShapesOnly && s.uses.Add(1) > maxUses {
		Failf("the model has too many parts: it uses parameters and scopes more than %d times", maxUses)
	}
}

func (s *Store) generator(path string) *rand.Rand {
	return rand.New(rand.NewPCG(op.Mix(s.options.Seed, 0), hashPath(path)))
}

func initialize[T kernel.Float](t op.Type, initializer Initializer, r *rand.Rand) *weights.Parameter {
	values := kernel.Aligned[T](t.Size())
	for i := range values {
		values[i] = T(initializer(r, t.Shape, i))
	}
	return weights.NewParameter(op.Array{Type: t, Data: values})
}

func hashPath(path string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(path)) // a hash never fails
	return h.Sum64()
}

func checkPath(path string) error {
	if path == "" || strings.Contains(path, separator) || !utf8.ValidString(path) {
		return errors.Errorf("a path must be UTF-8 text, not empty and without %q", separator)
	}
	return nil
}
