package search

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/rows"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

// These let a graph take a batch some rows at a time.

func feedRange(feed nn.Feed, from, to int) nn.Feed {
	part := nn.Feed{}
	for name, t := range feed {
		part[name] = rows.Range(rows.Leading, t, from, to)
	}
	return part
}

func rowRange(values nn.Values, from, to int) nn.Values {
	return nn.Map(values, func(kind nn.Kind, t *tensor.Dense) *tensor.Dense { return rows.Range(rowKinds[kind], t, from, to) })
}

// roomFor returns tensors like those of a part, with so many rows. It takes the spare ones that have that shape.
func roomFor(part nn.Values, total int, spare nn.Values) nn.Values {
	offers, next := spare.Leaves(), -1
	return nn.Map(part, func(kind nn.Kind, t *tensor.Dense) *tensor.Dense {
		if next++; next < len(offers) && kind == nn.KindRows && t.Dims() > 0 && offers[next].Dtype() == t.Dtype() &&
			slices.Equal(offers[next].Shape(), append([]int{total}, t.Shape()[1:]...)) {
			return offers[next]
		}
		return rows.Like(resultKind(kind, t), t, total)
	})
}

func putRows(all nn.Values, from int, part nn.Values) {
	nn.Zip(all, part, func(kind nn.Kind, all, some *tensor.Dense) *tensor.Dense {
		rows.Put(resultKind(kind, some), all, from, some)
		return all
	})
}

// resultKind says where a graph's result has its rows. A start gives a cache whole, and a step gives only each row's new entry.
func resultKind(kind nn.Kind, t *tensor.Dense) rows.Kind {
	if kind == nn.KindCache && t.Dims() == 3 {
		kind = nn.KindHistory
	}
	return rowKinds[kind]
}
