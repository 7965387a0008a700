package seq2seq_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/transformer"
)

// spellingChance adds up, path by path, those of logits [time, classes] that spell the labels.
func spellingChance(logits []float64, classes int, labels, spelt []int, last int) (chance float64) {
	if len(logits) == 0 {
		if slices.Equal(spelt, labels) {
			return 1
		}
		return 0
	}
	total := 0.0
	for class, logit := range logits[:classes] {
		next := spelt
		if class != 0 && class != last {
			next = append(slices.Clone(spelt), class)
		}
		total += math.Exp(logit)
		chance += math.Exp(logit) * spellingChance(logits[classes:], classes, labels, next, class)
	}
	return chance / total
}

func TestCTCLossSumsOverEveryPath(t *testing.T) {
	const time, classes = 5, 3
	labels, lengths := [][]int{{1, 2, 1}, {2, 2}, {}, {1, 1, 1}}, []int{5, 4, 2, 4} // the last does not fit
	random, logits := rand.New(rand.NewPCG(1, 2)), make([]float64, len(labels)*time*classes)
	for i := range logits {
		logits[i] = 2 * random.NormFloat64()
	}
	fed := seq2seq.SourceFeed(labels)
	fed["logits"], fed["lengths"] = nn.NewTensor(logits, len(labels), time, classes), nn.NewTensor(lengths, len(lengths))
	got, err := nn.NewFunction(nn.NewStore(nn.StoreOptions{Float64: true}), func(s *nn.Scope) nn.Tree {
		losses := seq2seq.CTCLoss(s, s.Input("logits"), s.Input("lengths"), s.Input("source"), s.Input("source_lengths"))
		return nn.List(nn.Leaf(losses), nn.Gradients(nn.SumAll(losses), nn.Leaf(s.Input("logits"))))
	}).Run(t.Context(), fed)
	if err != nil {
		t.Fatal(err)
	}
	loss := func(row int) float64 {
		if chance := spellingChance(logits[row*time*classes:][:lengths[row]*classes], classes, labels[row], nil, 0); chance > 0 {
			return -math.Log(chance)
		}
		return 0
	}
	for i := range logits {
		row, kept := i/time/classes, logits[i]
		want := loss(row)
		logits[i] += 1e-6
		slope := (loss(row) - want) / 1e-6
		logits[i] = kept
		if own, gradient := nn.Float64s(got.At(0).Leaf())[row], nn.Float64s(got.At(1).Leaf())[i]; !(math.Abs(own-want) < 1e-9 && math.Abs(gradient-slope) < 1e-4) {
			t.Fatalf("row %d has the loss %v and at %d the gradient %v; want %v and %v", row, own, i, gradient, want, slope)
		}
	}
}

func randomFrames(seed uint64, time int) seq2seq.Frames {
	random, f := rand.New(rand.NewPCG(seed, 0)), seq2seq.Frames{Values: make([]float32, 3*time), Width: 3}
	for i := range f.Values {
		f.Values[i] = float32(random.NormFloat64())
	}
	return f
}

func listening(ctc float64) seq2seq.Model {
	cell := rnn.Spec{Cell: rnn.GRU{Units: 4}}
	return seq2seq.Model{FrameWidth: 3, CTC: ctc, TargetVocabulary: 6, Start: 1, End: 2, Embedding: 5, Encoder: cell, Decoder: rnn.Spec{Cell: rnn.GRU{Units: 8}}}
}

// With nearly all the weight on CTC, the scores of a search's steps must add up to the loss of the whole output.
func TestASearchScoresAsTheCTCLossDoes(t *testing.T) {
	model, store := listening(1-1e-9), nn.NewStore(nn.StoreOptions{Float64: true})
	loss := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		sum, _ := model.Loss(s)
		return nn.Leaf(sum)
	})
	pair := seq2seq.Pair{Frames: randomFrames(1, 27), Target: []int{3, 3, 5}}
	if _, err := loss.Run(t.Context(), model.Feed([]seq2seq.Pair{pair})); err != nil {
		t.Fatal(err)
	}
	// No path may say the end id, which a step takes for the end.
	if err := store.Set("ctc/bias", nn.NewTensor([]float64{1, 0, -50, 0.5, 0, -1}, 6)); err != nil {
		t.Fatal(err)
	}
	want, err := loss.Run(t.Context(), model.Feed([]seq2seq.Pair{pair}))
	if err != nil {
		t.Fatal(err)
	}
	found, err := model.Predictor(store).Search(t.Context(), seq2seq.FrameFeed([]seq2seq.Frames{pair.Frames}),
		[]seq2seq.Sentence{{Limit: 9, Constraint: new(seq2seq.List).With([][]int{pair.Target})}}, seq2seq.SearchOptions{Start: 1, End: 2, Width: 2})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := -found[0][0].LogProbability, nn.Float64s(want.Leaf())[0]; !(math.Abs(got-want) < 1e-5) {
		t.Errorf("the search's steps cost %v, and the loss is %v", got, want)
	}
}

func TestPaddingNeverReachesANetworkThatReadsFrames(t *testing.T) {
	pairs := []seq2seq.Pair{{Frames: randomFrames(1, 41), Target: []int{3, 4}}, {Frames: randomFrames(2, 14), Target: []int{5}}, {Frames: randomFrames(3, 1)}}
	for name, architecture := range map[string]seq2seq.FrameReader{
		"rnn": listening(0), "ctc": listening(0.5), "transformer": transformer.Model{Width: 4, FeedForward: 6, Heads: 2, EncoderLayers: 1, DecoderLayers: 1},
	} {
		network, err := architecture.Network(seq2seq.Task{FrameWidth: 3, TargetVocabulary: 6, Start: 1, End: 2})
		if err != nil {
			t.Fatal(err)
		}
		store, objective := nn.NewStore(nn.StoreOptions{}), seq2seq.Objective{Network: network, Start: 1, End: 2}
		function := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
			sum, _ := objective.Loss(s)
			return nn.Leaf(sum)
		})
		loss := func(feed nn.Feed) float64 {
			sum, err := function.Run(t.Context(), feed)
			if err != nil {
				t.Fatal(name, err)
			}
			return nn.Float64s(sum.Leaf())[0]
		}
		together, padded, apart := loss(objective.Feed(pairs)), loss(seq2seq.Padding{}.Pad(objective.Feed(pairs), 5, 4, 48)), 0.0
		search := func(from, to int) [][]seq2seq.Hypothesis {
			var sources []seq2seq.Frames
			var sentences []seq2seq.Sentence
			for _, p := range pairs[from:to] {
				sources, sentences = append(sources, p.Frames), append(sentences, seq2seq.Sentence{Limit: 4, SourceLength: 1 + (p.Frames.Len()-1)/architecture.FrameStride()})
			}
			found, err := seq2seq.NewPredictor(store, network).Search(t.Context(), seq2seq.FrameFeed(sources), sentences,
				seq2seq.SearchOptions{Start: 1, End: 2, Banned: []int{0, 1}, Width: 3, Alignments: true})
			if err != nil {
				t.Fatal(name, err)
			}
			return found
		}
		for i, want := range search(0, len(pairs)) {
			if apart += loss(objective.Feed(pairs[i : i+1])); !reflect.DeepEqual(search(i, i+1)[0], want) {
				t.Errorf("%s: source %d has another result alone", name, i)
			}
		}
		if !(math.Abs(together-apart) < 1e-4 && math.Abs(together-padded) < 1e-4) {
			t.Errorf("%s: the loss is %v together, %v apart and %v padded", name, together, apart, padded)
		}
	}
}

func TestLongFramesAreEncodedASourceAtATime(t *testing.T) {
	layers, err := transformer.Model{Width: 4, FeedForward: 6, Heads: 2, EncoderLayers: 1, DecoderLayers: 1}.Network(seq2seq.Task{FrameWidth: 3, TargetVocabulary: 6})
	if err != nil {
		t.Fatal(err)
	}
	sources := []seq2seq.Frames{randomFrames(1, 1000), randomFrames(2, 1000), randomFrames(3, 1000)}
	for _, p := range []*seq2seq.Predictor{listening(0.5).Predictor(nn.NewStore(nn.StoreOptions{})), seq2seq.NewPredictor(nn.NewStore(nn.StoreOptions{}), layers)} {
		for count := 1; count <= len(sources); count++ {
			if _, err := p.Start(t.Context(), seq2seq.FrameFeed(sources[:count]), seq2seq.StartOptions{}); err != nil || p.Stats().Traces != 1 {
				t.Fatalf("%d sources take %d traces, or fail: %v", count, p.Stats().Traces, err)
			}
		}
		last := func(some []seq2seq.Frames) []seq2seq.Hypothesis {
			found, err := p.Search(t.Context(), seq2seq.FrameFeed(some), slices.Repeat([]seq2seq.Sentence{{Limit: 3}}, len(some)), seq2seq.SearchOptions{Start: 1, End: 2, Width: 2})
			if err != nil {
				t.Fatal(err)
			}
			return found[len(some)-1]
		}
		if last(sources[:2]); !reflect.DeepEqual(last(sources[1:]), last(sources[2:])) {
			t.Error("a source has another result in a batch")
		}
	}
}
