package exec

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"weak"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/engine/weights"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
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

func TestOnlySmallProductsJoinAChain(t *testing.T) {
	for _, test := range []struct{ rows, width, stages int }{{chainedRows, 4, 1}, {chainedRows + 1, 4, 2}, {4, 1025, 2}} {
		g, input := gorgonia.NewGraph(), op.Type{Dtype: tensor.Float32, Shape: []int{test.rows, test.width}}
		stored := weights.NewValueless(input.Shaped(test.width, test.width))
		x, w := op.Input(g, "x", input), op.Input(g, "w", stored.Type())
		layer := op.Apply(op.Tanh, op.Apply(op.MatMul{}, x, w))
		plan := Compile(Graph{Inputs: []*op.Node{x}, Parameters: map[*op.Node]*weights.Parameter{w: stored}, Outputs: []*op.Node{layer}})
		if got := len(plan.code); got != test.stages {
			t.Errorf("%v·%v and its tanh take %d stages, want %d", input.Shape, stored.Type().Shape, got, test.stages)
		}
	}
}

func TestACancelledChainStopsAtItsNextBlock(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	blocks := 0
	chain := &stage{items: 8, code: []*instruction{{items: 8, cost: 8 * blockCost, run: func(*frame, int, int) { blocks++; cancel() }}}}
	defer func() {
		if err, _ := recover().(error); !errors.Is(err, context.Canceled) || blocks != 1 {
			t.Errorf("%d blocks ran, and the error is %v", blocks, err)
		}
	}()
	chain.assemble()(&frame{ctx: ctx, done: ctx.Done(), threads: 1})
}

func TestRunsShareArenas(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // the collector may take an idle frame
	for len(idleFrames) > 0 {
		<-idleFrames
	}
	large := borrowFrame(1<<12, false)
	arena := &large.arena[0]
	large.release()
	if small := borrowFrame(1<<8, false); &small.arena[0] != arena {
		t.Error("a small run did not take the idle arena of a large one")
	}
}

func TestAnArenaOutlivesOneCollectionButNotMany(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	survives := func(collections int) bool {
		f := new(frame)
		idle := weak.Make(f)
		f.release()
		for range collections {
			runtime.GC()
		}
		return idle.Value() != nil
	}
	if survives(3) {
		t.Error("an idle frame is kept for ever")
	}
	for range 20 { // under the race detector, a pool drops some of what it is given
		if survives(1) {
			return
		}
	}
	t.Error("a collection between two runs takes their arena")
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
