package property

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"gorgonia.org/gorgonia"
)

// Location is location-sensitive attention, written on the public API alone: additive attention
// that also sees a convolution of the sum of its earlier alignments.
type Location struct{ Units, Filters, Width int }

func init() {
	attention.Register("location", func(units int) Location { return Location{Units: units, Filters: 4, Width: 3} })
}

func (m Location) Prepare(s *nn.Scope, values, mask *gorgonia.Node) nn.Tree {
	return nn.Named(map[string]*gorgonia.Node{"keys": nn.Dense(s.In("keys"), m.Units, values), "mask": mask})
}

func (Location) ZeroState(s *nn.Scope, prepared nn.Tree, hypotheses int) nn.Tree {
	keys := prepared.Get("keys")
	return nn.Leaf(s.Zeros(nn.Dim(keys, 0), hypotheses, nn.Dim(keys, 1)))
}

func (m Location) Align(s *nn.Scope, prepared nn.Tree, query *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	seen := state.Leaf()
	sentences, hypotheses, positions := nn.Dim(seen, 0), nn.Dim(seen, 1), nn.Dim(seen, 2)
	features := nn.Conv1D(s.In("filters"), m.Filters, m.Width, nn.Reshape(seen, sentences*hypotheses, positions, 1))
	location := nn.Reshape(nn.Linear(s.In("location"), m.Units, features), sentences, hypotheses, positions, m.Units)
	content := nn.Add(nn.ExpandDims(prepared.Get("keys"), 1), nn.ExpandDims(nn.Linear(s.In("query"), m.Units, query), 2))
	scores := nn.Squeeze(nn.Linear(s.In("score"), 1, nn.Tanh(nn.Add(content, location))), -1)
	alignments := nn.Softmax(nn.Where(prepared.Get("mask"), scores, nn.Scalar(scores, math.Inf(-1))))
	return alignments, nn.Leaf(nn.Add(seen, alignments))
}

func TestALocationSensitiveMechanismTrainsLoadsAndDecodesInABeam(t *testing.T) {
	model, store := copier(t, "location", 16, 300)
	settings, err := json.Marshal(model)
	must(t, err)
	var loaded seq2seq.Model
	must(t, json.Unmarshal(settings, &loaded))

	tests := copies(rand.New(rand.NewPCG(2, 0)), 40)
	var sources [][]int
	for _, pair := range tests {
		sources = append(sources, pair.Source)
	}
	right := 0
	for i, hypothesis := range best(t, loaded.Predictor(store), 0, sources...) {
		if slices.Equal(hypothesis.IDs, tests[i].Target) {
			right++
		}
	}
	if right < 36 {
		t.Errorf("%d of %d sequences were copied, want at least 36", right, len(tests))
	}
}
