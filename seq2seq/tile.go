package seq2seq

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// TileBatch repeats each sequence of a tree: row b becomes the rows from b·times to b·times+times-1.
// A search needs no tiling, because hypotheses share their sentence's memory.
func TileBatch(t nn.Tree, times int) nn.Tree {
	if times < 1 {
		nn.Failf("a batch cannot be tiled %d times", times)
	}
	return nn.Map(t, func(kind nn.Kind, n *gorgonia.Node) *gorgonia.Node {
		if kind == nn.KindShared {
			return n
		}
		axis := rowAxis(kind)
		if n.Dims() <= axis {
			nn.Failf("the shape %v has no batch axis to tile", []int(n.Shape()))
		}
		shape := slices.Clone([]int(n.Shape()))
		repeated := nn.Broadcast(nn.ExpandDims(n, axis+1), slices.Insert(slices.Clone(shape), axis+1, times)...)
		shape[axis] *= times
		return nn.Reshape(repeated, shape...)
	})
}

// rowAxis is where a leaf that is not shared has its rows.
func rowAxis(kind nn.Kind) int {
	if kind == nn.KindHistory || kind == nn.KindCache {
		return 1
	}
	return 0
}
