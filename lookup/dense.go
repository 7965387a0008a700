package lookup

import (
	"math/bits"
	"slices"

	"github.com/pkg/errors"
)

// DenseOptions are the settings of a [Dense] table.
type DenseOptions[K Key, V Value] struct {
	// KeyShape and ValueShape are the shapes of one key and one value; empty for scalars.
	KeyShape, ValueShape []int
	// Default is the value of a missing key, row-major; empty for zeros.
	Default []V
	// EmptyKey and DeletedKey are two different keys that the table refuses, as
	// TensorFlow's does. This table needs no markers, so both may be left out.
	EmptyKey, DeletedKey []K
	// Buckets is a hint of the capacity: 0, or a power of two from 4 up.
	Buckets int
}

// Dense is a mutable table whose keys have a shape too, such as n-grams of ids:
// TensorFlow's MutableDenseHashTable.
type Dense[K Key, V Value] struct {
	changing[K, V]
}

// NewDense returns an empty table.
func NewDense[K Key, V Value](options DenseOptions[K, V]) (*Dense[K, V], error) {
	t := new(Dense[K, V])
	if err := t.setDefault(options.ValueShape, options.Default); err != nil {
		return nil, err
	}
	if err := checkShape("key", options.KeyShape); err != nil {
		return nil, err
	}
	t.keyShape = slices.Clone(options.KeyShape)
	for _, marker := range [][]K{options.EmptyKey, options.DeletedKey} {
		if len(marker) == 0 {
			continue
		}
		if err := t.checkKey(marker); err != nil {
			return nil, errors.Wrap(err, "the empty and deleted keys must be two different keys")
		}
		t.reserved = append(t.reserved, slices.Clone(marker))
	}
	if n := options.Buckets; n != 0 && (n < 4 || bits.OnesCount(uint(n)) != 1) {
		return nil, errors.Errorf("lookup: %d buckets is not a power of two from 4 up", n)
	}
	t.keys = make([]K, 0, min(options.Buckets, 1<<20))
	return t, nil
}

// Get returns a copy of the elements of key's value, or the default and false.
// A key that cannot be stored is simply missing.
func (t *Dense[K, V]) Get(key []K) ([]V, bool) { return t.get(key) }

// Set stores a value, given as its elements.
func (t *Dense[K, V]) Set(key []K, value ...V) error { return t.set(key, value) }

// Delete removes key if it is present.
func (t *Dense[K, V]) Delete(key []K) {
	if t.checkKey(key) == nil {
		t.remove(key)
	}
}
