package nn_test

import (
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
)

func traceShapes(build func(*nn.Scope)) (*nn.Store, error) {
	store := nn.NewStore(nn.StoreOptions{ShapesOnly: true})
	_, err := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		build(s)
		return nn.Tree{}
	}).Run(context.Background(), nil)
	return store, err
}

func TestShapesOnlyStoreHasNoValues(t *testing.T) {
	never := func(*rand.Rand, []int, int) float64 { panic("a value was initialised") }
	store, err := traceShapes(func(s *nn.Scope) {
		nn.MatMul(s.Zeros(1, 40_000), s.In("layer").Param("kernel", never, 40_000, 50_000))
	})
	check(t, err)
	if shape, _ := store.Shape("layer/kernel"); !slices.Equal(shape, []int{40_000, 50_000}) {
		t.Errorf("the shape is %v", shape)
	}

	_, getErr := store.Get("layer/kernel")
	_, runErr := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		return nn.Leaf(nn.Tanh(s.Param("bias", nil, 2)))
	}).Run(context.Background(), nil)
	for i, err := range []error{getErr, runErr, store.Write(io.Discard), store.Quantize()} {
		if err == nil || !strings.Contains(err.Error(), "only the shapes") {
			t.Errorf("reader %d gave %v", i, err)
		}
	}
}

func TestShapesOnlyStoreStopsAnEndlessTrace(t *testing.T) {
	uses := 0
	_, err := traceShapes(func(s *nn.Scope) {
		for ; uses < 1e6; uses++ {
			s.Reuse().Param("tied", nil, 1)
		}
	})
	if err == nil || !strings.Contains(err.Error(), "too many parts") || uses != 10_000 {
		t.Errorf("after %d uses: %v", uses, err)
	}
}
