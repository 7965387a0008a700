package recipe

import (
	"math"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/text"
	"gorgonia.org/gorgonia"
)

func TestATokenLossOfCrossEntropyIsTheUsualLoss(t *testing.T) {
	var pairs text.Corpus
	for _, e := range []text.Example{{Source: "abc", Target: "cb"}, {Source: "b", Target: "bbaa"}, {Source: "cx", Target: "x"}} {
		if err := pairs.Add(e); err != nil {
			t.Fatal(err)
		}
	}
	crossEntropy := func(s *nn.Scope, o seq2seq.Objective) (sum, weight *gorgonia.Node) {
		return o.TokenLoss(s, func(_ *nn.Scope, logits, targets *gorgonia.Node) *gorgonia.Node {
			return nn.CrossEntropy(logits, targets, 0)
		})
	}
	for name, s := range map[string]settings.Settings{
		"rnn": {}, "copying": {Copy: true}, "ensemble": {Ensemble: 2}, "transducer": {Architecture: "transducer"},
		"transformer": {Architecture: "transformer"}, "copying transformer": {Architecture: "transformer", Copy: true},
	} {
		s.Units, s.Embedding = 8, 4
		m, err := (&run{format: modelfile.Format}).untrainedModel(t.Context(), settings.WithDefaults(s), &pairs, nil)
		if err == nil {
			err = (&run{model: m}).drawWeights(nil)
		}
		if err != nil {
			t.Fatal(name, err)
		}
		data, _ := newDataset(t.Context(), &pairs, m, nil)
		feed, _ := data.Feed([]int{0, 1, 2}, 1)
		figures := func(loss Loss, feed nn.Feed) (all []float64) {
			out, err := nn.NewFunction(m.Store, func(s *nn.Scope) nn.Tree {
				sum, weight := (&run{model: m, options: Options{Loss: loss}}).loss(s)
				return nn.List(nn.Leaf(sum), nn.Leaf(weight), nn.Gradients(sum, s.Parameters()))
			}).Run(t.Context(), feed)
			if err != nil {
				t.Fatal(name, err)
			}
			for _, leaf := range out.Leaves() {
				all = append(all, nn.Float64s(leaf)...)
			}
			return all
		}
		want := figures(nil, feed)
		for _, feed := range []nn.Feed{feed, data.Pad(feed, 4, 7, 6)} {
			for i, got := range figures(crossEntropy, feed) {
				if !(math.Abs(got-want[i]) < 1e-4) {
					t.Fatalf("%s: figure %d is %v, want %v", name, i, got, want[i])
				}
			}
		}
	}
}
