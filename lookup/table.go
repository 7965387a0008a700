package lookup

import (
	"reflect"
	"slices"

	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// Key lists the element types of keys.
type Key interface {
	string | int | int32 | int64
}

// Value lists the element types of values.
type Value interface {
	Key | float32 | float64 | bool
}

// Table is what every table offers on tensors, whatever its Go types.
type Table interface {
	// Lookup maps keys of shape batch+key to values of shape batch+value, for
	// a batch of any rank, 0 included. A missing key gives the default.
	Lookup(keys *tensor.Dense) (*tensor.Dense, error)
	// Len returns the number of entries.
	Len() int
	// Export returns copies of the entries, sorted by key, along a new first axis.
	Export() (keys, values *tensor.Dense)
	// Types describes one key and one value.
	Types() (key, value Type)
}

// Type is the dtype and the shape of one key or one value.
type Type struct {
	Dtype tensor.Dtype
	Shape []int
}

// batchShape returns what is left of shape without the shape of one key.
func batchShape(shape, key []int) ([]int, error) {
	rank := len(shape) - len(key)
	if rank < 0 || !slices.Equal(shape[rank:], key) {
		return nil, errors.Errorf("lookup: keys have shape %v, which does not end in the table's key shape %v", shape, key)
	}
	return shape[:rank], nil
}

func dtypeOf[T Value]() tensor.Dtype { return tensor.Dtype{Type: reflect.TypeFor[T]()} }

func size(shape []int) int { return tensor.Shape(shape).TotalSize() }

// toTensor wraps data, which may be a scalar or empty.
func toTensor[T Value](shape []int, data []T) *tensor.Dense {
	if len(data) == 0 {
		return tensor.New(tensor.Of(dtypeOf[T]()), tensor.WithShape(shape...))
	}
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(data))
}

// fromTensor returns the elements of t in row-major order, for reading only.
func fromTensor[T Value](role string, t *tensor.Dense) ([]T, error) {
	switch {
	case t == nil:
		return nil, errors.Errorf("lookup: %s are nil", role)
	case t.Dtype() != dtypeOf[T]():
		return nil, errors.Errorf("lookup: %s have dtype %v, but the table's have %v", role, t.Dtype(), dtypeOf[T]())
	case size(t.Shape()) == 0:
		return nil, nil
	case t.IsScalar():
		return []T{t.Get(0).(T)}, nil
	}
	data := t.Data().([]T)
	if !t.RequiresIterator() && !t.DataOrder().IsColMajor() {
		return data[:size(t.Shape())], nil
	}
	// A sliced or transposed view. Materialize would hide strings from the collector.
	ordered := make([]T, size(t.Shape()))
	shape, strides := t.Shape(), t.Strides()
	for i := range ordered {
		at, rest := 0, i
		for axis := len(strides) - 1; axis >= 0; axis-- {
			at += rest % shape[axis] * strides[axis]
			rest /= shape[axis]
		}
		ordered[i] = data[at]
	}
	return ordered, nil
}
