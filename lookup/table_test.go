package lookup

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func toTensor[T Value](shape []int, data []T) *tensor.Dense { return nn.NewTensor(data, shape...) }

func vector[T Value](data ...T) *tensor.Dense { return toTensor([]int{len(data)}, data) }

func wantTensor[T Value](t *testing.T, got *tensor.Dense, shape []int, data ...T) {
	t.Helper()
	if flat := must(fromTensor[T]("results", got)); !slices.Equal(got.Shape(), shape) || !slices.Equal(flat, data) {
		t.Errorf("got %v of shape %v, want %v of shape %v", flat, []int(got.Shape()), data, shape)
	}
}

func markedTable() *Dense[int, int] {
	return must(NewDense(DenseOptions[int, int]{Default: []int{-7}, EmptyKey: []int{0}, DeletedKey: []int{-1}, Buckets: 16}))
}

// TensorFlow stores 17 twice here, and the old value returns after a removal.
func TestReinsertingPastARemovedKey(t *testing.T) {
	table := markedTable()
	succeed(t, table.Insert(vector(1, 17), vector(10, 170)))
	succeed(t, table.Remove(vector(1)))
	succeed(t, table.Insert(vector(17), vector(171)))
	keys, values := table.Export()
	wantTensor(t, keys, []int{1}, 17)
	wantTensor(t, values, []int{1}, 171)
	succeed(t, table.Remove(vector(17)))
	wantTensor(t, must(table.Lookup(vector(17))), []int{1}, -7)
	keys, _ = table.Export()
	wantTensor[int](t, keys, []int{0})
}

func TestRefusalsChangeNothing(t *testing.T) {
	table := markedTable()
	succeed(t, table.Set([]int{5}, 50))
	wantError(t, table.Insert(vector(6, 0), vector(1, 2)), "0 is reserved")
	wantError(t, table.Import(vector(6, -1), vector(1, 2)), "-1 is reserved")
	wantError(t, table.Remove(vector(5, 0)), "reserved")
	wantError(t, table.Insert(vector(6, 7), toTensor([]int{2, 1}, []int{1, 2})), "[2 1]", "need [2]")
	wantError(t, table.Insert(vector[int64](6), vector(1)), "int64")
	wantError(t, table.Insert(vector(6), nil), "values", "missing")
	wantError(t, table.Set([]int{6}, 1, 2), "2 elements")
	wantError(t, table.Set(nil, 1), "0 elements")
	keys, values := table.Export()
	wantTensor(t, keys, []int{1}, 5)
	wantTensor(t, values, []int{1}, 50)
}

func TestAnyRank(t *testing.T) {
	matrices := must(NewMutable[string](MutableOptions[float32]{ValueShape: []int{2, 2}}))
	key := toTensor(nil, []string{"a"})
	succeed(t, matrices.Insert(key, toTensor([]int{2, 2}, []float32{1, 2, 3, 4})))
	wantTensor[float32](t, must(matrices.Lookup(vector("b", "a"))), []int{2, 2, 2}, 0, 0, 0, 0, 1, 2, 3, 4)
	wantTensor[float32](t, must(matrices.Lookup(toTensor[string]([]int{3, 0}, nil))), []int{3, 0, 2, 2})
	succeed(t, matrices.Remove(key))
	if matrices.Len() != 0 {
		t.Error("a key of rank 0 was not removed")
	}

	table, square := markedTable(), toTensor([]int{2, 2}, []int{1, 2, 3, 4})
	succeed(t, table.Insert(square, square))
	wantTensor(t, must(table.Lookup(toTensor([]int{2, 1}, []int{4, 5}))), []int{2, 1}, 4, -7)
	wantTensor(t, must(table.Lookup(toTensor(nil, []int{3}))), nil, 3)
}

func TestViewsAreReadInOrder(t *testing.T) {
	table := NewIndexToString([]string{"a", "b", "c", "d", "e", "f"}, "?")
	keys := toTensor([]int{2, 3}, []int{0, 1, 2, 3, 4, 5})
	wantTensor(t, must(table.Lookup(must(keys.Slice(nil, tensor.S(1))).(*tensor.Dense))), []int{2}, "b", "e")
	wantTensor(t, must(table.Lookup(must(keys.Slice(tensor.S(1))).(*tensor.Dense))), []int{3}, "d", "e", "f")
	succeed(t, keys.T())
	wantTensor(t, must(table.Lookup(keys)), []int{3, 2}, "a", "d", "b", "e", "c", "f")
}

func TestDenseEqualsAMap(t *testing.T) {
	table := must(NewDense(DenseOptions[string, int]{KeyShape: []int{2}, ValueShape: []int{2}}))
	want := map[[2]string][]int{}
	random, words := rand.New(rand.NewPCG(1, 2)), []string{"", " ", "a", "a a", `" "`}
	for step := range 2000 {
		key := [2]string{words[random.IntN(len(words))], words[random.IntN(len(words))]}
		if random.IntN(2) == 0 {
			want[key] = []int{step, -step}
			succeed(t, table.Set(key[:], step, -step))
		} else {
			delete(want, key)
			table.Delete(key[:])
		}
		for key := range maps.Keys(want) {
			if got, _ := table.Get(key[:]); !slices.Equal(got, want[key]) {
				t.Fatalf("step %d: %q gives %v, want %v", step, key, got, want[key])
			}
		}
		if table.Len() != len(want) {
			t.Fatalf("step %d: %d entries, want %d", step, table.Len(), len(want))
		}
	}
}

func TestReadersSeeWholeInserts(t *testing.T) {
	var table Mutable[string, int]
	var group sync.WaitGroup
	for writer := range 4 {
		group.Go(func() {
			for i := range 200 {
				err := table.Insert(vector("a", "b"), vector(i*writer, i*writer))
				if pair := must(table.Lookup(vector("a", "b"))).Ints(); err != nil || pair[0] != pair[1] {
					t.Errorf("got %v, %v", pair, err)
				}
			}
		})
	}
	group.Wait()
}

func TestBadSettings(t *testing.T) {
	for want, options := range map[string]DenseOptions[int, int]{
		"key shape [0]":        {KeyShape: []int{0}},
		"value shape [-1 -1]":  {ValueShape: []int{-1, -1}},
		"from 1 to":            {ValueShape: []int{1 << 20, 1 << 20}},
		"default has 1":        {ValueShape: []int{2}, Default: []int{1}},
		"two different keys":   {EmptyKey: []int{1}, DeletedKey: []int{1}},
		"-4 buckets is not a ": {Buckets: -4},
	} {
		_, err := NewDense(options)
		wantError(t, err, want)
	}
}
