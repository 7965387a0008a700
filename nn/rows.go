package nn

import (
	"slices"

	"gorgonia.org/gorgonia"
)

// WhereRows takes row b from a where mask[b] holds, and from b elsewhere. The mask is bool,
// with the shape of a's leading axes; b may be a scalar.
func WhereRows(mask, a, b *gorgonia.Node) *gorgonia.Node {
	leading, shape := dims(mask), dims(a)
	if len(leading) > len(shape) || !slices.Equal(leading, shape[:len(leading)]) {
		Failf("a mask of shape %v does not fit the rows of %v", leading, shape)
	}
	return Where(Reshape(mask, append(leading, slices.Repeat([]int{1}, len(shape)-len(leading))...)...), a, b)
}

// Advance gives the rows where live [batch] holds their next state, and lets the others keep
// their previous one. Shared leaves, histories and caches always advance.
func Advance(live *gorgonia.Node, next, previous Tree) Tree {
	return Zip(next, previous, func(kind Kind, next, previous *gorgonia.Node) *gorgonia.Node {
		if kind != KindRows {
			return next
		}
		return WhereRows(live, next, previous)
	})
}

// GatherRows reorders, repeats or drops the sequences of a tree. rows is an int vector.
func GatherRows(t Tree, rows *gorgonia.Node) Tree {
	return Map(t, func(kind Kind, n *gorgonia.Node) *gorgonia.Node {
		switch kind {
		case KindRows:
			return Gather(n, rows)
		case KindHistory, KindCache:
			return SwapLeading(Gather(SwapLeading(n), rows))
		}
		return n
	})
}
