package property

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/train"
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

// copies are pairs whose target is their source, without its end token.
func copies(r *rand.Rand, count int) []seq2seq.Pair {
	pairs := make([]seq2seq.Pair, count)
	for i := range pairs {
		for range 2 + r.IntN(4) {
			pairs[i].Target = append(pairs[i].Target, end+1+r.IntN(vocabulary-2))
		}
		pairs[i].Source = append(slices.Clone(pairs[i].Target), end)
	}
	return pairs
}

func TestALocationSensitiveMechanismTrainsLoadsAndDecodesInABeam(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, r := context.Background(), rand.New(rand.NewPCG(1, 0))
	mechanism, err := attention.New("location", 16)
	must(err)
	model := seq2seq.Model{
		SourceVocabulary: vocabulary, TargetVocabulary: vocabulary, Start: start, End: end, Embedding: 8,
		Encoder: rnn.Spec{Cell: rnn.GRU{Units: 8}}, Decoder: rnn.Spec{Cell: rnn.GRU{Units: 16}},
		Attention: attention.Spec{Mechanism: mechanism},
		Bridge:    seq2seq.BridgeZero, // so the source reaches the decoder through attention alone
	}
	store := nn.NewStore(nn.StoreOptions{Seed: 1})
	trainer, err := train.NewTrainer(store, model.Loss, train.Options{Rate: 0.02, ClipNorm: 1, Threads: 1})
	must(err)
	for range 300 {
		_, err := trainer.Step(ctx, train.Batch{Feed: model.Feed(copies(r, 16))})
		must(err)
	}

	settings, err := json.Marshal(model)
	must(err)
	var loaded seq2seq.Model
	must(json.Unmarshal(settings, &loaded))
	store.Freeze()

	tests := copies(r, 40)
	var sources [][]int
	var sentences []seq2seq.Sentence
	for _, pair := range tests {
		sources, sentences = append(sources, pair.Source), append(sentences, seq2seq.Sentence{Limit: 8})
	}
	stepper, err := loaded.Predictor(store).Start(ctx, seq2seq.SourceFeed(sources), 1)
	must(err)
	results, err := seq2seq.Search(ctx, stepper, sentences, seq2seq.SearchOptions{Start: start, End: end, Width: 4, LengthPenalty: 1})
	must(err)
	right := 0
	for i, hypotheses := range results {
		if slices.Equal(hypotheses[0].IDs, tests[i].Target) {
			right++
		}
	}
	t.Logf("%d of %d sequences were copied", right, len(tests))
	if right < 36 {
		t.Error("want at least 36")
	}
}
