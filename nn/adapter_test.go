package nn_test

import (
	"bytes"
	"errors"
	"runtime"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

// adaptedLayer returns a store on a base that multiplies by [[1, 2], [3, 4]], with factors that add 32·[[1, 0], [2, 0]].
func adaptedLayer(t *testing.T, isInt8 bool) (store, base *nn.Store) {
	store, base = newStore(), newStore()
	check(t, errors.Join(base.Set("layer/kernel", nn.NewTensor([]float32{1, 2, 3, 4}, 2, 2)), base.Set("layer/bias", floats(0, 0))))
	if isInt8 {
		check(t, base.Quantize())
	}
	check(t, store.SetBase(base))
	fresh := layer(func(s *nn.Scope, x node) node { return dense(2)(s.WithAdapter(nn.LoRA{Rank: 1}), x) })
	if got := run(t, fresh.on(store), floats(1, 1)); !isInt8 {
		wantNear(t, got, 4, 6)
	}
	check(t, errors.Join(store.Set("layer/lora_down", nn.NewTensor([]float32{1, 2}, 2, 1)), store.Set("layer/lora_up", nn.NewTensor([]float32{1, 0}, 1, 2))))
	return store, base
}

func reread(t *testing.T, store *nn.Store) *nn.Store {
	var file bytes.Buffer
	check(t, store.Write(&file))
	read, err := nn.ReadStore(&file)
	check(t, err)
	return read
}

func TestFactorsAreUsedSavedAloneAndMerged(t *testing.T) {
	store, base := adaptedLayer(t, false)
	wantNear(t, run(t, dense(2).on(store), floats(1, 1)), 100, 6)
	wantNear(t, run(t, dense(2).gradient().on(store), floats(1, 1)), 35, 71)

	store = reread(t, store)
	wantEqual(t, store.Paths(), "layer/lora_down", "layer/lora_up")
	wantError(t, failure(t, dense(2).on(store), floats(1, 1)), "call Store.SetBase")
	_, other := adaptedLayer(t, true)
	if err := store.SetBase(other); !errors.Is(err, nn.ErrWrongBase) {
		t.Errorf("another base gives %v", err)
	}
	check(t, errors.Join(store.SetBase(base), store.MergeLoRA()))
	store = reread(t, store)
	wantEqual(t, store.Paths(), "layer/bias", "layer/kernel")
	wantNear(t, run(t, dense(2).on(store), floats(1, 1)), 100, 6)
	wantNear(t, run(t, dense(2).on(base), floats(1, 1)), 4, 6)
}

func TestAnInt8KernelKeepsItsFactors(t *testing.T) {
	store, base := adaptedLayer(t, true)
	check(t, store.MergeLoRA())
	own := run(t, dense(2).on(base), floats(1, 1))
	wantNear(t, run(t, dense(2).on(reread(t, store)), floats(1, 1)), own[0]+96, own[1])
}

func TestABaseCannotBeChangedOrMisfitted(t *testing.T) {
	store, base := adaptedLayer(t, false)
	wantError(t, store.Quantize(), "MergeLoRA")
	wantError(t, store.SetBase(base), "has a base already")
	wantError(t, reread(t, base).SetBase(base), "both the store and its base")
	wantError(t, newStore().SetBase(nil), "must be a store")
	check(t, store.Set("layer/lora_up", nn.NewTensor([]float32{1, 2, 3}, 1, 3)))
	wantError(t, store.MergeLoRA(), "do not fit", "layer/kernel")

	check(t, store.Set("layer/lora_up", nn.NewTensor([]float32{1, 2}, 1, 2)))
	for range 2 { // a merged store still shares the bias
		wantError(t, store.Set("layer/bias", floats(1, 1)), "cannot be changed")
		wantError(t, store.Update("layer/bias", func(*tensor.Dense) {}), "cannot be changed")
		check(t, store.MergeLoRA())
	}
}

func TestTrainingAnAdapterFreesOldArenasFirst(t *testing.T) {
	store, base := adaptedLayer(t, false)
	collections := func(store *nn.Store, rows int) uint32 {
		var before, after runtime.MemStats
		runtime.GC() // frees the idle arenas
		runtime.ReadMemStats(&before)
		large := layer(func(s *nn.Scope, _ node) node { return nn.SumAll(s.Fill(s.Dtype(), 1, rows, 1<<10)) })
		call(t, large.on(store), nn.Call{Feed: nn.Feed{"x": floats(0)}, Training: true})
		runtime.ReadMemStats(&after)
		return after.NumForcedGC - before.NumForcedGC
	}
	wantEqual(t, []uint32{collections(store, 1<<14), collections(store, 1), collections(base, 1<<14)}, 1, 0, 0)
}

type negating struct{}

func (negating) Product(_ *nn.Scope, x, kernel node) node { return nn.Neg(nn.MatMul(x, kernel)) }

func TestAnAdapterOfOnesOwnReachesTheScopesBelow(t *testing.T) {
	_, base := adaptedLayer(t, false)
	own := layer(func(s *nn.Scope, x node) node { return dense(2)(s.WithAdapter(negating{}), x) })
	wantNear(t, run(t, own.on(base), floats(1, 1)), -4, -6)
}
