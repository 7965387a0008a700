package main

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// results has what torch.nn.LSTM returns: the outputs, and each layer's last h and c.
func results(s *nn.Scope) nn.Tree {
	y, state := lstm(s, s.Input("x"), nn.Cast(s.Input("lengths"), tensor.Int))
	stacked := func(name string) *gorgonia.Node { return nn.Stack(0, state.At(0).Get(name), state.At(1).Get(name)) }
	return nn.Named(map[string]*gorgonia.Node{"y": y, "h": stacked("h"), "c": stacked("c")})
}

func TestTheConvertedLSTMComputesWhatPyTorchDid(t *testing.T) {
	recorded, err := nn.ImportStore("testdata/expected.safetensors", nn.StoreOptions{})
	check(t, err)
	expected := func(name string) *tensor.Dense {
		value, err := recorded.Get(name)
		check(t, err)
		return value
	}
	for _, precision := range []string{"f32", "f16", "bf16"} {
		converted := filepath.Join(t.TempDir(), "lstm.safetensors")
		check(t, run(t.Context(), "testdata/lstm-"+precision+".safetensors", converted))
		store, err := nn.LoadStore(converted)
		check(t, err)
		if _, ok := store.Shape("output/kernel"); !ok {
			t.Errorf("%s: there is no output layer among %v", precision, store.Paths())
		}
		values, err := nn.NewFunction(store, results).Run(t.Context(), nn.Feed{"x": expected("x"), "lengths": expected("lengths")})
		check(t, err)
		for _, name := range []string{"y", "h", "c"} {
			got, want := nn.Float64s(values.Get(name)), nn.Float64s(expected(precision+"."+name))
			if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }) {
				t.Errorf("%s: %s is %v, want %v", precision, name, got, want)
			}
		}
	}
}

func TestOtherTensorsAreRefused(t *testing.T) {
	if _, err := importLSTM(t.Context(), "testdata/expected.safetensors"); err == nil || !strings.Contains(err.Error(), "has 11 tensors") {
		t.Errorf("got the error %v", err)
	}
}
