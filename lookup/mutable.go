package lookup

import (
	"slices"

	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// changing adds to entries what both mutable tables do on tensors.
type changing[K Key, V Value] struct {
	entries[K, V]
}

// Insert stores values of shape batch+value under keys of shape batch+key. It
// overwrites, and the last of repeated keys wins. After an error nothing has changed.
func (t *changing[K, V]) Insert(keys, values *tensor.Dense) error {
	flatKeys, flatValues, err := t.checkEntries(keys, values)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.put(flatKeys, flatValues)
	return nil
}

// Import replaces all entries, typically by the result of an Export. After an
// error nothing has changed.
func (t *changing[K, V]) Import(keys, values *tensor.Dense) error {
	return t.replace(keys, values, nil)
}

// replace is Import, with a new default if fallback is not nil.
func (t *changing[K, V]) replace(keys, values *tensor.Dense, fallback []V) error {
	flatKeys, flatValues, err := t.checkEntries(keys, values)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if fallback != nil {
		t.fallback = fallback
	}
	t.keys, t.values, t.single, t.joined = nil, nil, nil, nil
	t.put(flatKeys, flatValues)
	return nil
}

// Remove deletes keys of shape batch+key, ignoring those that are missing.
func (t *changing[K, V]) Remove(keys *tensor.Dense) error {
	flat, _, err := t.checkKeys(keys)
	if err == nil {
		t.remove(flat)
	}
	return err
}

func (t *changing[K, V]) remove(keys []K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key := range slices.Chunk(keys, size(t.keyShape)) {
		t.drop(key)
	}
}

func (t *changing[K, V]) get(key []K) ([]V, bool) {
	value := make([]V, size(t.valueShape))
	t.mu.RLock()
	defer t.mu.RUnlock()
	return value, t.read(key, value)
}

func (t *changing[K, V]) set(key []K, value []V) error {
	if err := t.checkKey(key); err != nil {
		return err
	}
	if len(value) != size(t.valueShape) {
		return errors.Errorf("lookup: a value has %d elements, but the table's have shape %v", len(value), t.valueShape)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.put(key, value)
	return nil
}

func (t *changing[K, V]) setDefault(shape []int, fallback []V) error {
	if err := checkShape("value", shape); err != nil {
		return err
	}
	if len(fallback) > 0 && len(fallback) != size(shape) {
		return errors.Errorf("lookup: the default has %d elements, but values have shape %v", len(fallback), shape)
	}
	t.valueShape, t.fallback = slices.Clone(shape), slices.Clone(fallback)
	return nil
}

// maxElements bounds the size of one key or value.
const maxElements = 1 << 24

func checkShape(role string, shape []int) error {
	elements := 1
	for _, d := range shape {
		if d < 1 || d > maxElements/elements {
			return errors.Errorf("lookup: the %s shape %v must have from 1 to %d elements", role, shape, maxElements)
		}
		elements *= d
	}
	return nil
}

// MutableOptions are the settings of a [Mutable] table.
type MutableOptions[V Value] struct {
	// ValueShape is the shape of one value; empty for a scalar.
	ValueShape []int
	// Default is the value of a missing key, row-major; empty for zeros.
	Default []V
}

// Mutable maps scalar keys to values of one shape: TensorFlow's
// MutableHashTable. The zero value is an empty table of scalars.
type Mutable[K Key, V Value] struct {
	changing[K, V]
}

// NewMutable returns an empty table.
func NewMutable[K Key, V Value](options MutableOptions[V]) (*Mutable[K, V], error) {
	t := new(Mutable[K, V])
	if err := t.setDefault(options.ValueShape, options.Default); err != nil {
		return nil, err
	}
	return t, nil
}

// Get returns a copy of the elements of key's value, or the default and false.
func (t *Mutable[K, V]) Get(key K) ([]V, bool) { return t.get([]K{key}) }

// Set stores a value, given as its elements.
func (t *Mutable[K, V]) Set(key K, value ...V) error { return t.set([]K{key}, value) }

// Delete removes key if it is present.
func (t *Mutable[K, V]) Delete(key K) { t.remove([]K{key}) }
