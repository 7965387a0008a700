package nn_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

func parameter(t *testing.T, store *nn.Store, path string) []float64 {
	t.Helper()
	value, err := store.Get(path)
	check(t, err)
	return nn.Float64s(value)
}

func layers(names ...string) layer {
	return func(s *nn.Scope, x node) node {
		for _, name := range names {
			x = nn.Linear(s.In(name), nn.Dim(x, -1), x)
		}
		return x
	}
}

func TestWeightsDependOnSeedAndPathAlone(t *testing.T) {
	kernel := func(seed uint64, path string, names ...string) []float64 {
		store := nn.NewStore(nn.StoreOptions{Seed: seed})
		run(t, layers(names...).on(store), random(1, 3))
		return parameter(t, store, path)
	}
	a := kernel(1, "a/kernel", "a", "b")
	wantEqual(t, kernel(1, "a/kernel", "c", "a"), a...)
	wantDifferent(t, "the seed", kernel(2, "a/kernel", "a"), a)
	wantDifferent(t, "the path", kernel(1, "b/kernel", "a", "b"), a)
}

func TestInitializers(t *testing.T) {
	for name, test := range map[string]struct {
		initializer nn.Initializer
		deviation   float64
	}{
		"default": {nil, math.Sqrt(2.0 / 200)}, "uniform": {nn.InitUniform(3), math.Sqrt(3)}, "normal": {nn.InitNormal(2), 2},
	} {
		mean, deviation := moments(run(t, layer(func(s *nn.Scope, _ node) node {
			return s.WithInitializer(test.initializer).Param("w", nil, 120, 80)
		}).on(newStore()), floats()))
		if math.Abs(mean) > 0.04*test.deviation || math.Abs(deviation/test.deviation-1) > 0.04 {
			t.Errorf("%s: mean %v and deviation %v, want 0 and %v", name, mean, deviation, test.deviation)
		}
	}
}

func moments(values []float64) (mean, deviation float64) {
	var squares float64
	for _, v := range values {
		mean += v / float64(len(values))
		squares += v * v / float64(len(values))
	}
	return mean, math.Sqrt(squares - mean*mean)
}

func TestWeightsAreSharedOnlyOnRequest(t *testing.T) {
	wantError(t, failure(t, layers("a", "a").on(newStore()), random(1, 3)), `"a/kernel"`, "Reuse")
	store := newStore()
	check(t, store.Set("a/kernel", nn.NewTensor([]float32{3}, 1, 1)))
	wantEqual(t, run(t, layer(func(s *nn.Scope, x node) node {
		y := layers("a", "a")(s.Reuse(), x)
		return nn.Concat(0, y, nn.Gradients(nn.SumAll(y), s.Parameters()).Get("a/kernel"))
	}).on(store), nn.NewTensor([]float32{2}, 1, 1)), 18, 12)
}

func TestAStoreRefusesWhatDoesNotFit(t *testing.T) {
	store := newStore()
	run(t, layers("a").on(store), random(1, 3))
	wantError(t, failure(t, layers("a").on(store), random(1, 4)), "a/kernel", "[3 3]", "[4 4]")
	wantError(t, failure(t, layers("a:b").on(store), random(1, 3)), "a:b/kernel")
	wantError(t, store.Set("a/kernel", nn.NewTensor([]float64{1})), "float64")
	store.Freeze()
	wantError(t, failure(t, layers("b").on(store), random(1, 3)), "b/kernel", "frozen")
	wantEqual(t, store.Paths(), "a/kernel")
}

func TestWritesReachTheNextRun(t *testing.T) {
	store, x := newStore(), nn.NewTensor([]float32{1, 2}, 1, 2)
	f := layers("a").on(store)
	run(t, f, x)
	given := nn.NewTensor([]float32{1, 2, 3, 4}, 2, 2)
	check(t, store.Set("a/kernel", given))
	clear(nn.Data[float32](given))
	wantEqual(t, run(t, f, x), 7, 10)
	check(t, store.Update("a/kernel", func(w *tensor.Dense) { nn.Data[float32](w)[0] = 11 }))
	wantEqual(t, run(t, f, x), 17, 10)
	wantEqual(t, []int{f.Stats().Traces}, 1)
	check(t, store.Set("a/kernel", random(3, 3)))
	wantError(t, failure(t, f, x), "[3 3]", "[2 2]")
}

func TestQuantize(t *testing.T) {
	model := layer(func(s *nn.Scope, ids node) node {
		table := s.Param("embedding", nn.InitNormal(1), 30, 40)
		return nn.MatMulTransposed(nn.Dense(s, 40, nn.Gather(table, ids), nn.Gather(table, nn.Shift(ids, 1))), table)
	})
	store, ids := newStore(), nn.NewTensor([]int{3, 28, 0}, 3)
	f := model.on(store)
	exact := run(t, f, ids)
	check(t, store.Quantize())
	rounded := run(t, f, ids)
	wantDifferent(t, "Quantize", rounded, exact)
	for i, limit := 0, 0.03*slices.Max(exact); i < len(exact); i++ {
		if math.Abs(rounded[i]-exact[i]) > limit {
			t.Fatalf("element %d went from %v to %v", i, exact[i], rounded[i])
		}
	}
	loaded := reloaded(t, store)
	wantEqual(t, run(t, model.on(loaded), ids), rounded...)
	wantEqual(t, []bool{loaded.Quantized(), newStore().Quantized()}, true, false)
	wantError(t, loaded.Update("kernel", func(*tensor.Dense) {}), "int8")
	wantError(t, nn.NewStore(nn.StoreOptions{Float64: true}).Quantize(), "float32")
}
