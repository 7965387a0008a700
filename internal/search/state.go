package search

import (
	"github.com/gorgoseq/gorgoseq/internal/engine/rows"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

var rowKinds = [...]rows.Kind{nn.KindRows: rows.Leading, nn.KindShared: rows.Shared, nn.KindHistory: rows.History, nn.KindCache: rows.Cached}

// rowHolder is a [rows.Buffer] or a [rows.Cache].
type rowHolder interface {
	Input(rows int) *tensor.Dense
	Advance(*tensor.Dense)
	Keep(rows []int, threads int)
	Value() *tensor.Dense
}

// rowTree holds a state or a memory between steps.
type rowTree struct {
	tree   nn.Nest[rowHolder]
	leaves []rowHolder

	fed     nn.Values       // the last input
	headers []*tensor.Dense // its leaves
}

func newRowTree(values nn.Values, narrows bool, left *leftovers) rowTree {
	tree := nn.Map(values, func(kind nn.Kind, t *tensor.Dense) rowHolder {
		if kind == nn.KindCache {
			return rows.NewCache(t, narrows, left.takeCache())
		}
		return rows.NewBuffer(rowKinds[kind], t)
	})
	return rowTree{tree: tree, leaves: tree.Leaves(), fed: values, headers: values.Leaves()}
}

// input returns the first count rows of each leaf, for a step to be fed. It reuses the last tree if no tensor has changed.
func (t *rowTree) input(count int) nn.Values {
	moved := false
	for i, buffer := range t.leaves {
		header := buffer.Input(count)
		moved = moved || header != t.headers[i]
		t.headers[i] = header
	}
	if moved {
		i := -1
		t.fed = nn.Map(t.tree, func(nn.Kind, rowHolder) *tensor.Dense {
			i++
			return t.headers[i]
		})
	}
	return t.fed
}

// values returns a copy of all that the tree holds.
func (t *rowTree) values() nn.Values {
	return nn.Map(t.tree, func(_ nn.Kind, b rowHolder) *tensor.Dense { return b.Value() })
}

// shrunk returns a copy with no room to spare.
func (t *rowTree) shrunk() rowTree {
	tree := nn.Map(t.tree, func(kind nn.Kind, holder rowHolder) rowHolder {
		if cache, ok := holder.(*rows.Cache); ok {
			return cache.Shrunk()
		}
		return rows.NewBuffer(rowKinds[kind], holder.Value())
	})
	unfed := nn.Map(tree, func(nn.Kind, rowHolder) *tensor.Dense { return nil })
	return rowTree{tree: tree, leaves: tree.Leaves(), fed: unfed, headers: make([]*tensor.Dense, len(t.leaves))}
}

// links lists what a step needs to find each row's entries in the pool of each cache.
func (t *rowTree) links() nn.Values {
	var links []nn.Values
	for _, leaf := range t.leaves {
		if cache, ok := leaf.(*rows.Cache); ok {
			parents, last := cache.Links()
			links = append(links, nn.LeafOf(nn.KindCache, parents), nn.Leaf(last))
		}
	}
	return nn.List(links...)
}
