package exec

import (
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/op"
)

// These tests cover the fast paths that are chosen while a plan runs, which no listing shows.

func TestChainsRunInBlocksAndBands(t *testing.T) {
	type span struct{ from, to int }
	const byTheProduct = -1 // stands for the start of a span that a product shared out its own way
	for name, test := range map[string]struct {
		rows, rowCost, threads int
		hasProduct             bool
		want                   []span
	}{
		"little work stays whole":                {8, 1, 2, false, []span{{0, 8}}},
		"more is shared":                         {8, sharedCost / 8, 2, false, []span{{0, 4}, {4, 8}}},
		"much is cut into blocks":                {8, blockCost / 8, 1, false, []span{{0, 4}, {4, 8}}},
		"a product of few rows shares itself":    {8, 1, 2, true, []span{{byTheProduct, 8}, {0, 8}}},
		"a thread takes its band through it all": {24, 1, 2, true, []span{{byTheProduct, 0}, {0, 12}, {0, 12}, {12, 24}, {12, 24}}},
		"and cuts its band into blocks": {24, blockCost / 12, 2, true,
			[]span{{byTheProduct, 0}, {0, 6}, {0, 12}, {6, 12}, {12, 18}, {12, 24}, {18, 24}}},
	} {
		var mu sync.Mutex
		var got []span
		note := func(_ *frame, from, to int) {
			mu.Lock()
			defer mu.Unlock()
			got = append(got, span{from, to})
		}
		chain := &stage{items: test.rows, code: []*instruction{{run: note, items: test.rows, cost: test.rows * test.rowCost}}}
		if test.hasProduct {
			chain.code = append(chain.code, &instruction{run: note, items: test.rows, threaded: func(f *frame, rows int) { note(f, byTheProduct, rows) }})
		}
		chain.assemble()(&frame{threads: test.threads})
		slices.SortFunc(got, func(a, b span) int { return slices.Compare([]int{a.from, a.to}, []int{b.from, b.to}) })
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: ran %v, want %v", name, got, test.want)
		}
	}
}

func TestDerivedValuesAreSharedAndKeptUntilAWrite(t *testing.T) {
	p, computed := NewParameter(op.ArrayOf([]float32{1}, 1)), 0
	use := func() int {
		return shared(p, "key", func() *derived[int] {
			return &derived[int]{from: []*Parameter{p}, compute: func(*frame, int) int { computed++; return computed }}
		}).get(nil)
	}
	got := []int{use(), use()}
	p.Write(func(op.Array) {})
	if got = append(got, use(), use()); !slices.Equal(got, []int{1, 1, 2, 2}) {
		t.Errorf("two uses, a write and two more uses saw the computations %v", got)
	}
}

func TestRunsShareArenas(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // the collector may take an idle frame
	for len(idleFrames) > 0 {
		<-idleFrames
	}
	large := borrowFrame(1 << 12)
	arena := &large.arena[0]
	large.release()
	if small := borrowFrame(1 << 8); &small.arena[0] != arena {
		t.Error("a small run did not take the idle arena of a large one")
	}
}

func TestOutputsTakeOfferedMemory(t *testing.T) {
	offer := op.ArrayOf(make([]float32, 6), 3, 2)
	dense := offer.Dense()
	if reuse(dense, offer.Type) != dense {
		t.Error("an offer of the right type was not taken")
	}
	if fewer := reuse(dense, offer.Shaped(2, 2)); &fewer.Raw[0] != &dense.Raw[0] {
		t.Error("fewer rows did not take the offer's memory")
	}
}
