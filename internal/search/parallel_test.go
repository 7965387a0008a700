package search

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// middling has weights that stay in the caches only in int8. It notes the size of the last batch that it was traced for.
type middling struct{ batch *int }

func (m middling) Start(s *nn.Scope) (memory, state nn.Tree) {
	*m.batch = nn.Dim(s.Input("ids"), 0)
	return nn.List[*gorgonia.Node](), nn.Leaf(nn.Gather(s.Param("source", nn.InitNormal(1), 1, 1024), s.Input("ids")))
}

func (middling) Step(s *nn.Scope, _ *gorgonia.Node, _, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	return nn.MatMul(state.Leaf(), s.Param("kernel", nn.InitNormal(1), 1024, cachedBytes/4/1024)), nil, state
}

func TestAnInt8ModelIsSearchedInBandsUpToFourTimesTheWeights(t *testing.T) {
	const sentences = 2 * bandHypotheses
	store := nn.NewStore(nn.StoreOptions{})
	batchOfAThread := func(threads int) (batch int) {
		feed := nn.Feed{"ids": nn.NewTensor(make([]int, sentences), sentences)}
		_, err := NewPredictor(store, middling{&batch}, false).Search(t.Context(), feed, slices.Repeat([]Sentence{{Limit: 1}}, sentences), Options{Start: 1, End: 2, Threads: threads})
		if err != nil {
			t.Fatal(err)
		}
		return batch
	}
	batchOfAThread(1) // makes the weights
	if got := batchOfAThread(2); got != sentences {
		t.Errorf("in float32 a thread took %d of %d sentences", got, sentences)
	}
	if err := store.Quantize(); err != nil {
		t.Fatal(err)
	}
	var bands atomic.Int32 // as many as this machine allows
	kernel.Bands(2, sentences, bandHypotheses, func(int, int) { bands.Add(1) })
	if got, want := batchOfAThread(2), sentences/int(bands.Load()); got != want {
		t.Errorf("in int8 a thread took %d sentences, want %d", got, want)
	}
}
