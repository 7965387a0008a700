package main

import (
	"context"
	"math/rand/v2"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/pkg/errors"
)

// The peer's reserved ids.
const (
	padID = iota
	unknownID
	startID
	endID
	reservedIDs
)

const (
	beamWidth = 5
	beamBatch = 16
)

type size struct{ embedding, hidden, vocabulary, batch, steps int }

var sizes = map[string]size{
	"mt":  {embedding: 256, hidden: 512, vocabulary: 8000, batch: 64, steps: 16},
	"g2p": {embedding: 128, hidden: 256, vocabulary: 64, batch: 32, steps: 10},
}

// workload is one task at one size.
type workload struct {
	settings
	size
	width int

	model  seq2seq.Model
	store  *nn.Store
	random *rand.Rand

	call  func(context.Context) error
	stats func() nn.Stats
}

func newWorkload(ctx context.Context, s settings) (*workload, error) {
	dimensions, ok := sizes[s.sizeName]
	if !ok {
		return nil, errors.Errorf("unknown size %q; use mt or g2p", s.sizeName)
	}
	w := &workload{settings: s, size: dimensions, width: 1, store: nn.NewStore(nn.StoreOptions{}), random: rand.New(rand.NewPCG(1, 2))}
	if err := w.chooseModel(); err != nil {
		return nil, err
	}
	switch s.task {
	case "train":
		return w, w.prepareTraining()
	case "greedy":
	case "beam":
		w.batch, w.width = beamBatch, beamWidth
	case "latency":
		w.batch = 1
	default:
		return nil, errors.Errorf("unknown task %q; use train, greedy, beam or latency", s.task)
	}
	return w, w.prepareSearch(ctx)
}

func (w *workload) chooseModel() (err error) {
	w.model = seq2seq.Model{
		SourceVocabulary: w.vocabulary, TargetVocabulary: w.vocabulary, Start: startID, End: endID,
		Embedding: w.embedding, Dropout: 0.3, LabelSmoothing: 0.1,
	}
	if w.model.Encoder.Cell, err = rnn.New(w.cell, w.hidden/2); err != nil {
		return err
	}
	if w.model.Decoder.Cell, err = rnn.New(w.cell, w.hidden); err != nil {
		return err
	}
	w.model.Attention.Mechanism, err = attention.New(w.attention, w.hidden)
	return err
}

func (w *workload) randomIDs(n int) []int {
	ids := make([]int, n)
	for i := range ids {
		ids[i] = reservedIDs + w.random.IntN(w.vocabulary-reservedIDs)
	}
	return ids
}

func (w *workload) prepareTraining() error {
	if w.int8 {
		return errors.New("--int8 is for decoding, not for training")
	}
	trainer, err := train.NewTrainer(w.store, w.model.Loss, train.Options{ClipNorm: 1, Threads: w.threads})
	if err != nil {
		return err
	}
	w.stats = trainer.Stats
	w.call = func(ctx context.Context) error {
		pairs, examples := make([]seq2seq.Pair, w.batch), make([]int64, w.batch)
		for i := range pairs {
			// The end token is the last of the predicted steps.
			pairs[i], examples[i] = seq2seq.Pair{Source: w.randomIDs(w.steps), Target: w.randomIDs(w.steps - 1)}, int64(i)
		}
		_, err := trainer.Step(ctx, train.Batch{Feed: w.model.Feed(pairs), Examples: examples})
		return err
	}
	return nil
}

func (w *workload) prepareSearch(ctx context.Context) error {
	predictor := w.model.Predictor(w.store)
	options := seq2seq.SearchOptions{
		Start: startID, End: endID, Width: w.width, LengthPenalty: 1, Threads: w.threads,
		Banned: []int{padID, unknownID, startID, endID},
	}
	w.stats = predictor.Stats
	w.call = func(ctx context.Context) error {
		sources, sentences := make([][]int, w.batch), make([]seq2seq.Sentence, w.batch)
		for i := range sources {
			sources[i], sentences[i].Limit = w.randomIDs(w.steps), w.steps
		}
		decoding, err := predictor.Start(ctx, seq2seq.SourceFeed(sources), w.threads)
		if err != nil {
			return err
		}
		results, err := seq2seq.Search(ctx, decoding, sentences, options)
		for _, hypotheses := range results {
			if len(hypotheses) == 0 || len(hypotheses[0].IDs) != w.steps {
				return errors.Errorf("the search did not take all %d steps", w.steps)
			}
		}
		return err
	}
	if !w.int8 {
		return nil
	}
	if err := w.call(ctx); err != nil { // creates the weights
		return err
	}
	return w.store.Quantize()
}

// sentenceFLOPs is the peer's count for one sentence: the matrix products of an LSTM model with
// Luong attention, with a multiply-add as two, and training as three forward passes.
func (w *workload) sentenceFLOPs() int {
	e, h, n := w.embedding, w.hidden, w.steps
	source := 2*(e+h/2)*4*h + 2*h*h
	target := 2*(e+2*h)*4*h + 4*n*h + 4*h*h + 2*h*w.vocabulary
	forward := n*source + (1+(n-1)*w.width)*target
	if w.task == "train" {
		return 3 * forward
	}
	return forward
}
