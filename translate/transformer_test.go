package translate_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/gorgoseq/gorgoseq/translate"
)

func smallTransformer() translate.Settings {
	return translate.Settings{
		SourceTokens: text.Words, TargetTokens: text.Words, Architecture: "transformer", Units: 32, Heads: 2, FeedForward: 32,
		Epochs: 24, BatchTokens: 60, Rate: 0.01, Decay: "linear", ClipNorm: 1, Seed: 1,
	}
}

func TestATransformerTranslatesInEveryWay(t *testing.T) {
	pairs := corpus(t, sentences(400)...)
	lstm := tiny()
	lstm.SourceTokens = text.Words
	untrained := must(translate.Train(t.Context(), lstm, pairs, nil, translate.TrainOptions{}))(t)
	for _, cell := range []string{"", "ssru"} {
		s := smallTransformer()
		s.Cell = cell
		trained := must(translate.Train(t.Context(), s, pairs, nil, translate.TrainOptions{}))(t)
		model := must(translate.Read(bytes.NewReader(fileOf(t, trained))))(t)
		for name, e := range map[string]translate.Ensemble{"alone": {model}, "in int8": {must(model.Quantize())(t)}, "with an LSTM": {untrained, model, model}} {
			r := must(e.Translate(t.Context(), []string{"dog sees cat"}, translate.Options{Alignments: true}))(t)[0]
			if r.Text() != "Hund sieht Katze" || len(r.Hypotheses[0].Alignment[0]) != len(r.SourceTokens) {
				t.Errorf("the cell %q %s gives %+v", cell, name, r)
			}
		}
		r := must(model.TranslateInputs(t.Context(), []translate.Input{{Text: "dog sees cat", Prefix: "Otto"}}, translate.Options{Ban: "sieht"}))(t)[0]
		if !strings.HasPrefix(r.Text(), "Otto") || strings.Contains(r.Text(), "sieht") {
			t.Errorf("the cell %q with constraints gives %q and %v", cell, r.Text(), r.Err)
		}
	}
}

func TestATransformerCopies(t *testing.T) {
	s := smallTransformer()
	s.Copy = true
	model := must(translate.Train(t.Context(), s, corpus(t, sentences(400)...), nil, translate.TrainOptions{}))(t)
	learns(t, model, "dog sees Привет\tHund sieht Привет")
}

func TestATransformerResumesAndTrainsInAGroup(t *testing.T) {
	s, pairs := smallTransformer(), corpus(t, sentences(60)...)
	s.Epochs, s.Dropout, s.MemoryDropout, s.Decoder = 2, 0.1, 0.1, rnn.GRU{Units: 5}
	whole := must(translate.Train(t.Context(), s, pairs, nil, translate.TrainOptions{}))(t)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := translate.TrainOptions{Path: filepath.Join(t.TempDir(), "model"), Resume: true, OnStep: func(train.Progress) { cancel() }}
	if _, err := translate.Train(ctx, s, pairs, nil, options); !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted run gave %v", err)
	}
	must(translate.Train(t.Context(), s, pairs, nil, options))(t)
	if !bytes.Equal(must(os.ReadFile(options.Path))(t), fileOf(t, whole)) {
		t.Error("the resumed run has other bytes than the unbroken one")
	}

	inboxes := [2]chan any{make(chan any, 2), make(chan any, 2)}
	var ranks sync.WaitGroup
	for rank := range 2 {
		ranks.Go(func() {
			shared, err := translate.Train(t.Context(), s, pairs, nil, translate.TrainOptions{Group: train.NewGroup(partner{rank, inboxes})})
			if err != nil || math.Abs(shared.Info().Epochs[1].TrainLoss-whole.Info().Epochs[1].TrainLoss) > 1e-4 {
				t.Errorf("rank %d has the error %v, or another loss than one process", rank, err)
			}
		})
	}
	ranks.Wait()
}
