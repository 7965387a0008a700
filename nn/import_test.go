package nn_test

import (
	"cmp"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
)

// foreignFile writes a safetensors file by hand.
func foreignFile(t *testing.T, header, data string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "foreign.safetensors")
	check(t, os.WriteFile(path, append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...), 0o600))
	return path
}

func TestImportStoreReadsEveryFloat(t *testing.T) {
	path := foreignFile(t, `{"__metadata__": {"format": "pt"},
		"half":     {"dtype": "F16",  "shape": [1, 2], "data_offsets": [0, 4]},
		"brain":    {"dtype": "BF16", "shape": [2],    "data_offsets": [4, 8]},
		"count":    {"dtype": "I16",  "shape": [],     "data_offsets": [8, 10]},
		"kernel:0": {"dtype": "F32",  "shape": [],     "data_offsets": [10, 14]},
		"double":   {"dtype": "F64",  "shape": [1],    "data_offsets": [14, 22]},
		"empty":    {"dtype": "F16",  "shape": [0, 3], "data_offsets": [22, 22]}}   `,
		"\x00\x3c\x00\xc1"+"\x80\x3f\x20\xc0"+"\x07\x00"+"\x00\x00\x00\x3f"+"\x00\x00\x00\x00\x00\x00\x08\x40")
	for _, options := range []nn.StoreOptions{{}, {Float64: true}} {
		imported, err := nn.ImportStore(path, options)
		check(t, err)
		wantError(t, failure(t, dense(2).on(imported), random(1, 2)), "layer/kernel", "Unfreeze")
		store := reloaded(t, imported)
		wantEqual(t, store.Paths(), "brain", "double", "empty", "half", "kernel_0")
		for name, want := range map[string][]float64{"half": {1, -2.5}, "brain": {1, -2.5}, "kernel_0": {0.5}, "double": {3}} {
			got, err := store.Get(name)
			check(t, err)
			wantEqual(t, nn.Float64s(got), want...)
		}
		shape, _ := store.Shape("half")
		wantEqual(t, shape, 1, 2)
	}
	_, err := nn.LoadStore(path)
	wantError(t, err, path, "ImportStore")
	_, err = nn.ImportStore(path, nn.StoreOptions{ShapesOnly: true})
	wantError(t, err, "ShapesOnly")
}

func TestImportStoreRefusesBadFiles(t *testing.T) {
	const half = `{"dtype": "F16", "shape": [1], "data_offsets": [0, 2]}`
	for want, file := range map[string][2]string{
		"truncated":          {`{"w": ` + half + `}`, "x"},
		"has the offsets":    {`{"w": {"dtype": "F32", "shape": [1], "data_offsets": [0, 2]}}`, "xx"},
		"over the limit":     {`{"w": {"dtype": "F16", "shape": [8589934592], "data_offsets": [0, 17179869184]}}`, ""},
		"F8_E4M3":            {`{"w": {"dtype": "F8_E4M3", "shape": [1], "data_offsets": [0, 1]}}`, "x"},
		"no tensor of F16":   {`{"w": {"dtype": "I8", "shape": [1], "data_offsets": [0, 1]}}`, "x"},
		"not empty":          {`{"": ` + half + `}`, "xx"},
		`has the path "w_0"`: {`{"w:0": ` + half + `, "w_0": {"dtype": "F16", "shape": [1], "data_offsets": [2, 4]}}`, "xxxx"},
		"not a safetensors":  {"PK", ""},
	} {
		path := foreignFile(t, file[0], file[1])
		_, err := nn.ImportStore(path, nn.StoreOptions{})
		wantError(t, err, path, want)
	}
}

func TestALoadedStoreGainsParametersOnlyWhileUnfrozen(t *testing.T) {
	x, original, fresh := random(1, 2), newStore(), newStore()
	before := run(t, layers("old").on(original), x)
	store := reloaded(t, original)
	extended := layers("old", "new").on(store)
	wantError(t, failure(t, extended, x), "new/kernel", "Unfreeze")

	store.Unfreeze()
	wantEqual(t, run(t, extended, x), run(t, layers("old", "new").on(fresh), x)...)
	wantEqual(t, run(t, layers("old").on(store), x), before...)
	store.Freeze()
	wantError(t, failure(t, layers("third").on(store), x), "third/kernel")
	wantEqual(t, reloaded(t, store).Paths(), fresh.Paths()...)
}

func TestAdoptTakesOverMemoryAndSetCopiesIt(t *testing.T) {
	s, values := nn.NewStore(nn.StoreOptions{}), []float32{1, 2}
	if err := cmp.Or(s.Set("copied", nn.NewTensor(values, 2)), s.Adopt("adopted", nn.NewTensor(values, 2))); err != nil {
		t.Fatal(err)
	}
	values[0] = 3
	for path, want := range map[string]float32{"copied": 1, "adopted": 3} {
		if got, err := s.Get(path); err != nil || nn.Data[float32](got)[0] != want {
			t.Errorf("%s is %v, %v", path, got, err)
		}
	}
}
