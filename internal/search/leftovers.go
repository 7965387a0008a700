package search

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/rows"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

// leftovers is the large memory of a batch, which the next may overwrite. Without it a long job's garbage would double the heap.
type leftovers struct {
	memory, result nn.Values // the largest that Start and a step have given
	caches         []*rows.Cache
	isSmall        bool // it would be of no use to a whole batch
}

// takeCache returns one whose pool may be reused, or nil.
func (l *leftovers) takeCache() (c *rows.Cache) {
	if len(l.caches) > 0 {
		c = l.caches[0]
		l.caches = slices.Delete(l.caches, 0, 1)
	}
	return c
}

// largerOf returns each leaf of a result or, if that is larger, the tensor that was offered for it.
func largerOf(result, offered nn.Values) nn.Values {
	offers, i := offered.Leaves(), -1
	return nn.Map(result, func(_ nn.Kind, t *tensor.Dense) *tensor.Dense {
		if i++; i < len(offers) && len(offers[i].Raw) > len(t.Raw) {
			return offers[i]
		}
		return t
	})
}

// finish hands the batch's memory back to the predictor. A caller who can still ask for the state keeps that.
func (d *Decoding) finish() {
	if d.left == nil {
		return
	}
	if d.fillsGaps {
		for _, leaf := range d.state.leaves {
			if cache, ok := leaf.(*rows.Cache); ok {
				d.left.caches = append(d.left.caches, cache)
			}
		}
		d.state, d.result = rowTree{}, nn.Values{}
	} else {
		d.left.result = nn.Values{}
	}
	if !d.left.isSmall {
		d.predictor.idle.Put(d.left)
	}
	d.left, d.memory = nil, rowTree{}
}
