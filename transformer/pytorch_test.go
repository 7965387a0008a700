package transformer_test

import (
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/transformer"
)

// testdata/record.py made the weights, the logits and the gradients.
func TestMatchesPyTorch(t *testing.T) {
	var cases struct {
		Smoothing float64
		Pairs     []seq2seq.Pair
		Sizes     transformer.Model
		Options   map[string]json.RawMessage
	}
	must(0, json.Unmarshal(must(os.ReadFile("testdata/cases.json")), &cases))
	for name, options := range cases.Options {
		model := cases.Sizes
		must(0, json.Unmarshal(options, &model))
		store := must(nn.ImportStore("testdata/"+name+".safetensors", nn.StoreOptions{}))
		h := newTeacher(store, must(model.Network(task)))
		for row := range cases.Pairs {
			logits, _ := h.run(t, nn.Call{}, cases.Pairs, row)
			if want := nn.Float64s(must(store.Get("logits/" + strconv.Itoa(row)))); !isClose(slices.Concat(logits...), want, 1e-4) {
				t.Errorf("%s: pair %d has the logits %v, want %v", name, row, logits, want)
			}
		}

		h.objective.LabelSmoothing = cases.Smoothing
		gradients := must(nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
			sum, _ := h.objective.Loss(s)
			return nn.Gradients(sum, s.Parameters())
		}).Call(t.Context(), nn.Call{Feed: h.objective.Feed(cases.Pairs), Training: true}))
		want := nn.Float64s(must(store.Get("gradients")))
		for path, gradient := range gradients.All() {
			got := nn.Float64s(gradient.Leaf())
			if !isClose(got, want[:len(got)], 1e-4) {
				t.Errorf("%s: %s has the gradient %v, want %v", name, path, got, want[:len(got)])
			}
			want = want[len(got):]
		}
		if len(want) > 0 {
			t.Errorf("%s: %d of PyTorch's weights were not used", name, len(want))
		}
	}
}
