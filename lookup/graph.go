package lookup

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Apply is Lookup as a graph op: keys of shape batch+key give values of shape
// batch+value. Each run sees the table as it is then. The op passes no
// gradient, and panics with an [*nn.Error] if the keys do not fit the table.
func Apply(table Table, keys *gorgonia.Node) *gorgonia.Node {
	if table == nil || keys == nil {
		nn.Failf("lookup: the table or the keys are nil")
	}
	key, value := table.Types()
	if keys.Dtype() != key.Dtype {
		nn.Failf("lookup: keys: dtype %v, but the table has %v", keys.Dtype(), key.Dtype)
	}
	shape, err := LookupShape(table, nn.Shape(keys.Shape()...))
	if err != nil {
		nn.Failf("%v", err)
	}
	return nn.Func{
		Name: "Lookup", Dtype: value.Dtype, Shape: shape.Dims(),
		Do: func(inputs ...*tensor.Dense) (*tensor.Dense, error) { return table.Lookup(inputs[0]) },
	}.Apply(keys)
}

// LookupShape returns what is known of the shape of a lookup's result, given
// what is known of its keys'.
func LookupShape(table Table, keys nn.PartialShape) (nn.PartialShape, error) {
	if keys.Rank() == nn.Unknown {
		return keys, nil
	}
	key, value := table.Types()
	dims, rank := keys.Dims(), keys.Rank()-len(key.Shape)
	if rank < 0 || !nn.Shape(dims[rank:]...).Compatible(nn.Shape(key.Shape...)) {
		return nn.PartialShape{}, keyShapeError(keys, key.Shape)
	}
	return nn.Shape(slices.Concat(dims[:rank], value.Shape)...), nil
}

func keyShapeError(keys nn.PartialShape, key []int) error {
	return errors.Errorf("lookup: keys have shape %v, which does not end in the table's key shape %v", keys, key)
}

// ExportShapes returns the shapes of a table's Export, in which the number of
// entries is unknown.
func ExportShapes(table Table) (keys, values nn.PartialShape) {
	key, value := table.Types()
	count := nn.Shape(nn.Unknown)
	return count.Concat(nn.Shape(key.Shape...)), count.Concat(nn.Shape(value.Shape...))
}
