package nn_test

import (
	"bytes"
	"runtime"
	"runtime/metrics"
	"strconv"
	"testing"
	"time"

	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/internal/engine/weights"
	"github.com/gorgoseq/gorgoseq/nn"
)

// quantizedScales quantises a store, and returns the shape of a matrix's scales in its file.
func quantizedScales(t *testing.T, store *nn.Store, path string) []int {
	t.Helper()
	check(t, store.Quantize())
	file, err := tensorfile.Read(bytes.NewReader(encoded(t, store)))
	check(t, err)
	return file.Tensors["scale:"+path].Shape
}

func TestScalesFollowTheUseOfAMatrixAndNotItsName(t *testing.T) {
	byRow, byColumn := []int{4, 1}, []int{1, 4}
	rows := func(s *nn.Scope, w node) node { return nn.Gather(w, s.Range(3)) }
	for name, test := range map[string]struct {
		use  func(s *nn.Scope, x, w node) node
		want []int
	}{
		"kernel":            {func(_ *nn.Scope, x, w node) node { return nn.MatMul(x, w) }, byColumn},
		"transposed kernel": {func(_ *nn.Scope, x, w node) node { return nn.MatMulTransposed(x, w) }, byRow},
		"table":             {func(s *nn.Scope, x, w node) node { return nn.Mul(x, rows(s, w)) }, byRow},
		"tabulated":         {func(s *nn.Scope, x, w node) node { return nn.Mul(x, nn.Linear(s, 4, rows(s, w))) }, byRow},
		"tied":              {func(s *nn.Scope, x, w node) node { return nn.MatMulTransposed(nn.Mul(x, rows(s, w)), w) }, byRow},
		"tied by Transpose": {func(s *nn.Scope, x, w node) node { return nn.MatMul(nn.Mul(x, rows(s, w)), nn.Transpose(w, 1, 0)) }, byRow},
		"table and kernel":  {func(s *nn.Scope, x, w node) node { return nn.MatMul(nn.Mul(x, rows(s, w)), w) }, byColumn},
		"recurrent kernel": {func(s *nn.Scope, x, w node) node {
			return nn.Loop{Steps: 2, State: nn.Leaf(x), Step: func(_ *nn.Scope, _ node, _, h nn.Tree) nn.Next {
				return nn.Next{State: nn.Leaf(nn.Tanh(nn.MatMul(h.Leaf(), w)))}
			}}.Run(s).State.Leaf()
		}, byColumn},
	} {
		for _, path := range []string{"words", "embedding"} {
			model := layer(func(s *nn.Scope, x node) node { return nn.Tanh(test.use(s, x, s.Param(path, nil, 4, 4))) })
			for pass, graph := range map[string]layer{"forward": model, "backward": model.gradient()} {
				t.Run(name+" "+path+" "+pass, func(t *testing.T) {
					store := newStore()
					run(t, graph.on(store), random(3, 4))
					wantEqual(t, quantizedScales(t, store, path), test.want...)
				})
			}
		}
	}
}

func TestScalesOfAnUnusedMatrixFollowItsName(t *testing.T) {
	store := newStore()
	check(t, store.Set("embedding", random(3, 4)))
	check(t, store.Set("kernel", random(3, 4)))
	wantEqual(t, quantizedScales(t, store, "embedding"), 3, 1)
	wantEqual(t, quantizedScales(t, store, "kernel"), 1, 4)
}

func TestQuantisingDoesNotMoveALoadedModelIntoTheHeap(t *testing.T) {
	const matrices, side = 24, 1024
	store := newStore()
	for i := range matrices {
		check(t, store.Adopt(strconv.Itoa(i), nn.NewTensor(make([]float32, side*side), side, side)))
	}
	live := func() int {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return int(sample[0].Value.Uint64())
	}
	runtime.GC()
	before, most := live(), 0
	done := make(chan error, 1)
	go func() { done <- store.Quantize() }()
	for len(done) == 0 {
		most = max(most, live())
		time.Sleep(time.Millisecond)
	}
	if check(t, <-done); weights.Mapped() > 0 && most-before > 4*matrices*side*side/2 {
		t.Errorf("the heap grew by %d MiB", (most-before)>>20)
	}
}
