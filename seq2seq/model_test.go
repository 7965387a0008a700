package seq2seq_test

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
)

func (m trained) loss(t *testing.T, pairs ...seq2seq.Pair) (sum, weight float64) {
	t.Helper()
	values, err := nn.NewFunction(m.store, func(s *nn.Scope) nn.Tree {
		sum, weight := m.model.Loss(s)
		return nn.Leaf(nn.Stack(0, sum, weight))
	}).Run(t.Context(), m.model.Feed(pairs))
	if err != nil {
		t.Fatal(err)
	}
	return nn.Float64s(values.Leaf())[0], nn.Float64s(values.Leaf())[1]
}

// The loss of a padded batch is what stepping each pair alone gives, so training and decoding are one model.
func TestLossEqualsStepping(t *testing.T) {
	pairs := append(reversals(4), seq2seq.Pair{Source: []int{3}}, seq2seq.Pair{Target: []int{4, 5}})
	for name, model := range allModels() {
		m := fit(t, model, nn.StoreOptions{Float64: true}, 1, 1)
		var want, tokens float64
		for _, pair := range pairs {
			scores, _ := m.replay(t, pair.Source, append(slices.Clone(pair.Target), end))
			for _, score := range scores {
				want, tokens = want-score, tokens+1
			}
		}
		if sum, weight := m.loss(t, pairs...); !near([]float64{sum, weight}, []float64{want, tokens}, 1e-10) {
			t.Errorf("%s: loss %v over %v tokens, want %v over %v", name, sum, weight, want, tokens)
		}
	}
}

func TestStandardModelsLearnWithoutFallbacksOrNewTraces(t *testing.T) {
	for name, model := range standardModels() {
		first, m := fit(t, model, nn.StoreOptions{}, 1, 1), fit(t, model, nn.StoreOptions{}, 6, 1)
		if losses := m.result.Epochs; losses[5].Loss > 0.95*losses[0].Loss {
			t.Errorf("%s: the loss went from %v to %v", name, losses[0].Loss, losses[5].Loss)
		}
		if one, six := first.result.Stats.Traces, m.result.Stats.Traces; one != six {
			t.Errorf("%s: %d traces in one epoch, and %d in six", name, one, six)
		}
		m.search(t, seq2seq.SearchOptions{Width: 3}, []int{2}, []int{2, 3, 4}, []int{6, 5, 4, 3, 2, 2, 3}, []int{4, 4})
		if traces := m.predictor.Stats().Traces; traces != 3 {
			t.Errorf("%s: a shrinking batch took %d traces, want one each for the start, the first step and the others", name, traces)
		}
		if fallbacks := append(m.result.Stats.Fallbacks, m.predictor.Stats().Fallbacks...); len(fallbacks) > 0 {
			t.Errorf("%s falls back on %v", name, fallbacks)
		}
	}
}

func TestThreadsDoNotChangeTraining(t *testing.T) {
	model := modelOf(rnn.LSTM{Units: 48}, rnn.LSTM{Units: 96}, nil) // large enough for work to be shared out
	model.Embedding, model.TargetVocabulary = 64, 500
	var files [3]bytes.Buffer
	for i, run := range []struct{ seed, threads int }{{1, 1}, {1, 2}, {2, 1}} {
		if err := fit(t, model, nn.StoreOptions{Seed: uint64(run.seed)}, 1, run.threads).store.Write(&files[i]); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) || bytes.Equal(files[0].Bytes(), files[2].Bytes()) {
		t.Error("the weights must depend on the seed, and not on the threads")
	}
}

func TestSavedModelDecodesAlike(t *testing.T) {
	for name, model := range standardModels() {
		m, file := fit(t, model, nn.StoreOptions{}, 1, 1), new(bytes.Buffer)
		settings, err := json.Marshal(model)
		if err != nil {
			t.Fatal(err)
		}
		var loaded trained
		if err := json.Unmarshal(settings, &loaded.model); err != nil || !reflect.DeepEqual(loaded.model, model) {
			t.Fatalf("%s: %s became %+v, error %v", name, settings, loaded.model, err)
		}
		if err := m.store.Write(file); err != nil {
			t.Fatal(err)
		}
		if loaded.store, err = nn.ReadStore(file); err != nil {
			t.Fatal(err)
		}
		loaded.predictor = loaded.model.Predictor(loaded.store)
		options := seq2seq.SearchOptions{Width: 2}
		if got, want := loaded.search(t, options, []int{2, 3}), m.search(t, options, []int{2, 3}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, want %+v", name, got, want)
		}
	}
}

// The paths are part of the file format.
func TestParameterPaths(t *testing.T) {
	shared := []string{
		"decoder/attention_layer_0/kernel", "decoder/inner/0/bias", "decoder/inner/0/kernel", "decoder/mechanism_0/memory_layer/kernel",
		"encoder/0/bw/bias", "encoder/0/bw/kernel", "encoder/0/fw/bias", "encoder/0/fw/kernel", "output/bias",
	}
	tied := lstmModel()
	tied.TieOutput, tied.TieSource = true, true
	for _, c := range []struct {
		model seq2seq.Model
		own   []string
	}{
		{lstmModel(), []string{"output/kernel", "source_embedding", "target_embedding"}},
		{tied, []string{"output/projection/kernel", "target_embedding"}},
	} {
		if got, want := fit(t, c.model, nn.StoreOptions{}, 1, 1).store.Paths(), slices.Concat(shared, c.own); !slices.Equal(got, want) {
			t.Errorf("paths %q, want %q", got, want)
		}
	}
}

// A token that is dropped whole gives its row of the embedding no gradient at all; a kept one gives every element some.
func TestTokenDropoutHidesWholeTokens(t *testing.T) {
	model := lstmModel()
	model.SourceVocabulary, model.Dropout, model.TokenDropout = 200, 0, 0.5
	pairs := make([]seq2seq.Pair, 100)
	for i := range pairs {
		pairs[i] = seq2seq.Pair{Source: []int{2 * i, 2*i + 1}}
	}
	gradients, err := nn.NewFunction(nn.NewStore(nn.StoreOptions{Float64: true}), func(s *nn.Scope) nn.Tree {
		sum, _ := model.Loss(s)
		return nn.Gradients(sum, s.Parameters())
	}).Call(t.Context(), nn.Call{Feed: model.Feed(pairs), Training: true})
	if err != nil {
		t.Fatal(err)
	}
	hidden := 0.0
	for row := range slices.Chunk(nn.Float64s(gradients.Get("source_embedding")), model.Embedding) {
		if slices.Max(row) == 0 && slices.Min(row) == 0 {
			hidden++
		} else if slices.Contains(row, 0) {
			t.Fatalf("part of a token was dropped: %v", row)
		}
	}
	if math.Abs(hidden-100) > 25 {
		t.Errorf("%v of 200 tokens were hidden, want about half", hidden)
	}
}

func TestModelRefuses(t *testing.T) {
	for want, spoil := range map[string]func(*seq2seq.Model){
		"tokens on both sides": func(m *seq2seq.Model) { *m = seq2seq.Model{} },
		"the width 0":          func(m *seq2seq.Model) { m.Embedding = 0 },
		"the width -1":         func(m *seq2seq.Model) { m.AttentionUnits = -1 },
		"a Decoder cell":       func(m *seq2seq.Model) { m.Decoder.Cell = nil },
		"1 to 64 layers":       func(m *seq2seq.Model) { m.DecoderLayers = 1 << 30 },
		"in [0, 1)":            func(m *seq2seq.Model) { m.TokenDropout = math.NaN() },
		"one vocabulary":       func(m *seq2seq.Model) { m.TieSource, m.SourceVocabulary = true, 9 },
		"has the id 7":         func(m *seq2seq.Model) { m.End = vocabulary },
		`unknown bridge "x"`:   func(m *seq2seq.Model) { m.Bridge = "x" },
	} {
		model := lstmModel()
		spoil(&model)
		_, err := model.Predictor(nn.NewStore(nn.StoreOptions{})).Start(t.Context(), seq2seq.SourceFeed([][]int{{2}}), seq2seq.StartOptions{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestBridges(t *testing.T) {
	for _, c := range []struct {
		bridge seq2seq.Bridge
		width  int
		want   float64
	}{
		{"", 2, 3}, {seq2seq.BridgeTop, 2, 3}, {seq2seq.BridgeZero, 2, 0},
		{seq2seq.BridgeDense, 2, math.Tanh(0.6)}, {seq2seq.BridgeCopy, 4, math.Tanh(0.6)},
	} {
		got := compute(t, func(s *nn.Scope) nn.Tree {
			state := func(value float64, width int) nn.Tree {
				return nn.List(nn.Leaf(s.Fill(s.Dtype(), value, 1, width)), nn.LeafOf(nn.KindShared, s.Fill(s.Dtype(), value)))
			}
			return c.bridge.Apply(s.WithInitializer(nn.InitConstant(0.1)), state(3, 2), state(0, c.width))
		}).Leaves()
		if !near(nn.Float64s(got[0]), slices.Repeat([]float64{c.want}, c.width), 1e-12) || nn.Float64s(got[1])[0] != 0 {
			t.Errorf("bridge %q to width %d gives %v, want %v and the shared leaf untouched", c.bridge, c.width, got, c.want)
		}
	}
}

func TestTheTopBridgeCopiesTheLastLayers(t *testing.T) {
	got := compute(t, func(s *nn.Scope) nn.Tree {
		layer := func(value float64) nn.Tree { return nn.Leaf(s.Fill(s.Dtype(), value, 1, 1)) }
		return seq2seq.BridgeTop.Apply(s, nn.List(layer(1), layer(2), layer(3)), nn.List(layer(0), layer(0)))
	}).Leaves()
	if first, second := nn.Float64s(got[0])[0], nn.Float64s(got[1])[0]; first != 2 || second != 3 {
		t.Errorf("the decoder's layers start from %v and %v, want 2 and 3", first, second)
	}
}

// With one source token the context is that token's memory, so a dropped element of it gives its row
// of the attention layer no gradient.
func TestMemoryDropoutHidesTheEncodersOutputsInTrainingOnly(t *testing.T) {
	const width = 200
	model := modelOf(rnn.LSTM{Units: width / 2}, rnn.LSTM{Units: width}, nil)
	model.Dropout, model.MemoryDropout = 0, 0.25
	function := nn.NewFunction(nn.NewStore(nn.StoreOptions{Float64: true}), func(s *nn.Scope) nn.Tree {
		sum, _ := model.Loss(s)
		return nn.Gradients(sum, s.Parameters())
	})
	for training, want := range map[bool]float64{true: width / 4, false: 0} {
		gradients, err := function.Call(t.Context(), nn.Call{Feed: model.Feed([]seq2seq.Pair{{Source: []int{2}}}), Training: training})
		if err != nil {
			t.Fatal(err)
		}
		hidden := 0.0
		for row := range slices.Chunk(nn.Float64s(gradients.Get("decoder/attention_layer_0/kernel")), width) {
			if slices.Max(row) == 0 && slices.Min(row) == 0 {
				hidden++
			}
		}
		if math.Abs(hidden-want) > 0.4*want {
			t.Errorf("training %v: %v of %d outputs were hidden, want about %v", training, hidden, width, want)
		}
	}
}
