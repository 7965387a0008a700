package property

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/train"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// copier is a small model with a mechanism, trained for some updates to copy its source.
func copier(t *testing.T, mechanismName string, batch, updates int) (seq2seq.Model, *nn.Store) {
	t.Helper()
	mechanism, err := attention.New(mechanismName, 16)
	must(t, err)
	model := seq2seq.Model{
		SourceVocabulary: vocabulary, TargetVocabulary: vocabulary, Start: start, End: end, Embedding: 8,
		Encoder: rnn.Spec{Cell: rnn.GRU{Units: 8}}, Decoder: rnn.Spec{Cell: rnn.GRU{Units: 16}},
		Attention: attention.Spec{Mechanism: mechanism},
		Bridge:    seq2seq.BridgeZero, // so the source reaches the decoder through attention alone
	}
	store, r := nn.NewStore(nn.StoreOptions{Seed: 1}), rand.New(rand.NewPCG(1, 0))
	trainer, err := train.NewTrainer(store, model.Loss, train.Options{Rate: 0.02, ClipNorm: 1, Threads: 1})
	must(t, err)
	for range updates {
		_, err := trainer.Step(context.Background(), train.Batch{Feed: model.Feed(copies(r, batch))})
		must(t, err)
	}
	if fallbacks := trainer.Stats().Fallbacks; len(fallbacks) > 0 {
		t.Errorf("training has no kernels for %v", fallbacks)
	}
	store.Freeze()
	return model, store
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

// best returns the best hypothesis of each source in a beam of four.
func best(t *testing.T, predictor *seq2seq.Predictor, coveragePenalty float64, sources ...[]int) (found []seq2seq.Hypothesis) {
	t.Helper()
	stepper, err := predictor.Start(context.Background(), seq2seq.SourceFeed(sources), seq2seq.StartOptions{Threads: 1})
	must(t, err)
	results, err := seq2seq.Search(context.Background(), stepper, slices.Repeat([]seq2seq.Sentence{{Limit: 8}}, len(sources)),
		seq2seq.SearchOptions{Start: start, End: end, Width: 4, LengthPenalty: 1, CoveragePenalty: coveragePenalty})
	must(t, err)
	for _, hypotheses := range results {
		found = append(found, hypotheses[0])
	}
	return found
}

func TestEveryMechanismTrainedAtBatchFourDecodesFiveAsItDoesOne(t *testing.T) {
	const coveragePenalty = 0.2
	sources := [][]int{{end}, {2, 3, 4, 5, end}, {}, {3, 3, end}, {5, end}}
	for _, name := range attention.Names() {
		t.Run(name, func(t *testing.T) {
			model, store := copier(t, name, 4, 3)
			predictor := model.Predictor(store)
			for i, together := range best(t, predictor, coveragePenalty, sources...) {
				alone := best(t, predictor, coveragePenalty, sources[i])[0]
				if math.IsInf(alone.Score, 0) || alone.Score != together.Score || !slices.Equal(alone.IDs, together.IDs) {
					t.Errorf("the source %v gives %+v alone, and %+v in a batch", sources[i], alone, together)
				}
			}
			if fallbacks := predictor.Stats().Fallbacks; len(fallbacks) > 0 {
				t.Errorf("decoding has no kernels for %v", fallbacks)
			}
		})
	}
}
