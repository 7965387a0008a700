package attention_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// mechanisms returns every built-in kind, for queries of a width.
func mechanisms(units int) map[string]attention.Mechanism {
	return map[string]attention.Mechanism{
		"luong":               attention.Luong{Units: units},
		"scaled luong":        attention.Luong{Units: units, Scale: true},
		"hardmax":             attention.Luong{Units: units, Probability: attention.ProbabilityHardmax},
		"bahdanau":            attention.Bahdanau{},
		"normalized bahdanau": attention.Bahdanau{Units: units, Normalize: true},
		"parallel monotonic":  attention.LuongMonotonic{Units: units, Scale: true},
		"recursive monotonic": attention.BahdanauMonotonic{Units: units, Mode: attention.ModeRecursive},
		"hard monotonic":      attention.BahdanauMonotonic{Units: units, Mode: attention.ModeHard, ScoreBias: 0.2},
	}
}

func wrap(units int, mechanisms ...attention.Mechanism) attention.Wrapper {
	return attention.Wrapper{Cell: rnn.GRU{Units: units}, Mechanisms: mechanisms, History: true}
}

// attend runs a wrapper over x, and returns the fields y and state.
func attend(s *nn.Scope, w attention.Wrapper, x, memory, lengths *gorgonia.Node) nn.Tree {
	prepared := w.Prepare(s, attention.Memory{Values: memory, Lengths: lengths})
	y, state := rnn.Run(s, w.Over(prepared), x, rnn.RunOptions{})
	return nn.Fields(map[string]nn.Tree{"y": nn.Leaf(y), "state": state})
}

func newStore() *nn.Store { return nn.NewStore(nn.StoreOptions{Seed: 3, Float64: true}) }

func run(t *testing.T, store *nn.Store, call nn.Call, build func(*nn.Scope) nn.Tree) nn.Values {
	t.Helper()
	result, err := nn.NewFunction(store, build).Call(context.Background(), call)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// random gives tensors whose elements start alike for one seed, whatever the shape.
func random(seed uint64, shape ...int) *tensor.Dense {
	r, data := rand.New(rand.NewPCG(seed, 0)), make([]float64, tensor.Shape(shape).TotalSize())
	for i := range data {
		data[i] = r.NormFloat64()
	}
	return nn.NewTensor(data, shape...)
}

func ints(values ...int) *tensor.Dense { return nn.NewTensor(values, len(values)) }

func requireClose(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-12 }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func requireFinite(t *testing.T, values nn.Values) {
	t.Helper()
	for path, leaf := range values.All() {
		if data := nn.Float64s(leaf.Leaf()); slices.ContainsFunc(data, func(v float64) bool { return v-v != 0 }) {
			t.Errorf("%s is not finite: %v", path, data)
		}
	}
}
