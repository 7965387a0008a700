package seq2seq_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// stateless is a cell that is a function of its input.
type stateless func(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node

func (stateless) ZeroState(*nn.Scope, int) nn.Tree { return nn.Tree{} }

func (f stateless) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	return f(s, x), state
}

var doubling = stateless(func(_ *nn.Scope, x *gorgonia.Node) *gorgonia.Node { return nn.Scale(x, 2) })

func TestOutputHoldsTheWholeAttentionState(t *testing.T) {
	got := compute(t, func(s *nn.Scope) nn.Tree {
		w := attention.Wrapper{Cell: rnn.LSTM{Units: 2}, Mechanisms: []attention.Mechanism{attention.Luong{}}, History: true}
		decoded := seq2seq.Decode(s, seq2seq.BasicDecoder{
			Cell:      w.Over(w.Prepare(s.In("cell"), attention.Memory{Values: s.Normal(2, 4, 2)})),
			Helper:    seq2seq.TrainingHelper{Inputs: s.Normal(2, 3, 1), Lengths: constant(s, []int{3, 1}, 2)},
			EmitState: true,
		}, seq2seq.DecodeOptions{ImputeFinished: true})
		return nn.List(decoded.Outputs.Field("state"), decoded.State.Field("cell"))
	})
	emitted, final := got.At(0), got.At(1)
	if time := nn.Data[int](emitted.Get("time")); !slices.Equal(time, []int{1, 2, 3}) {
		t.Errorf("time %v, want 1, 2, 3", time)
	}
	history := attention.Histories(emitted)[0]
	if !slices.Equal(history.Shape(), []int{3, 2, 4}) || !slices.Equal(nn.Float64s(history), nn.Float64s(attention.Histories(final)[0])) {
		t.Errorf("the emitted history %v is not the final one", history)
	}
	h := nn.Float64s(emitted.Field("cell_state").Get("h"))[6:] // the second row, which ends after one step
	kept := nn.Float64s(final.Field("cell_state").Get("h"))[2:]
	if h[0] == 0 || !slices.Equal(h, append(kept, 0, 0, 0, 0)) {
		t.Errorf("the short row emitted %v and ended in %v; want its final state, then zeros", h, kept)
	}
}

func TestLimitZeroWithAnyBatch(t *testing.T) {
	f := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		first := s.Placeholder("first", tensor.Float32, nn.Shape(nn.Unknown, 1))
		decoder := seq2seq.BasicDecoder{Cell: doubling, Helper: seq2seq.FeedbackHelper{First: first}}
		return seq2seq.Decode(s, decoder, seq2seq.DecodeOptions{Limit: new(0)}).Outputs
	})
	for batch := range 3 {
		got, err := f.Run(t.Context(), nn.Feed{"first": nn.NewTensor(make([]float32, batch), batch, 1)})
		if err != nil {
			t.Fatal(err)
		}
		if shape := []int(got.Get("output").Shape()); !slices.Equal(shape, []int{batch, 0, 1}) {
			t.Errorf("batch %d: shape %v", batch, shape)
		}
	}
}

func TestFeedbackStopsEarlyAndPassesGradients(t *testing.T) {
	got := compute(t, func(s *nn.Scope) nn.Tree {
		first := s.Param("first", nn.InitConstant(1), 1, 1)
		decoded := seq2seq.Decode(s, seq2seq.BasicDecoder{Cell: doubling, Helper: seq2seq.FeedbackHelper{
			First: first,
			Next: func(_ *nn.Scope, y *gorgonia.Node) (sample nn.Tree, input, done *gorgonia.Node) {
				done = nn.Less(nn.Scalar(y, 10), nn.Squeeze(y, 1))
				return nn.List(nn.Leaf(y), nn.Leaf(done)), nn.Shift(y, 1), done
			},
		}}, seq2seq.DecodeOptions{Limit: new(5)})
		sample := decoded.Outputs.Field("sample")
		return nn.List(sample, nn.Leaf(decoded.Steps), nn.Gradients(nn.SumAll(sample.At(0).Leaf()), nn.Leaf(first)))
	})
	for i, want := range [][]float64{{2, 6, 14, 0, 0}, {0, 0, 1, 0, 0}, {3}, {2 + 4 + 8}} {
		if values := nn.Float64s(got.Leaves()[i]); !slices.Equal(values, want) {
			t.Errorf("result %d is %v, want %v", i, values, want)
		}
	}
}

// samples draws 40 steps in each of 50 rows from fixed logits.
func samples(t *testing.T, logits []float64, helper func(s *nn.Scope, embedding *gorgonia.Node) seq2seq.Helper) ([]int, error) {
	got, err := attempt(t, func(s *nn.Scope) nn.Tree {
		cell := stateless(func(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node { return nn.Add(x, constant(s, logits, len(logits))) })
		decoder := seq2seq.BasicDecoder{Cell: cell, Helper: helper(s, s.Zeros(len(logits), 1))}
		return seq2seq.Decode(s, decoder, seq2seq.DecodeOptions{Limit: new(40)}).Outputs.Field("sample")
	})
	if err != nil {
		return nil, err
	}
	return nn.Data[int](got.Leaf()), nil
}

func share(ids []int, id int) float64 {
	return float64(len(slices.DeleteFunc(slices.Clone(ids), func(other int) bool { return other != id }))) / float64(len(ids))
}

func TestSamplingHelpers(t *testing.T) {
	sampling := func(temperature float64) func(*nn.Scope, *gorgonia.Node) seq2seq.Helper {
		return func(s *nn.Scope, embedding *gorgonia.Node) seq2seq.Helper {
			return seq2seq.SamplingHelper(embedding, s.Fill(tensor.Int, 0, 50), -1, temperature)
		}
	}
	scheduled := func(s *nn.Scope, embedding *gorgonia.Node) seq2seq.Helper {
		teacher := seq2seq.TrainingHelper{Inputs: s.Zeros(50, 40, 1)}
		return seq2seq.ScheduledEmbeddingHelper{Teacher: teacher, Embedding: embedding, Probability: s.Fill(s.Dtype(), 0.4)}
	}
	for name, c := range map[string]struct {
		logits []float64
		helper func(*nn.Scope, *gorgonia.Node) seq2seq.Helper
		want   []float64 // the shares of the ids from -1 on
	}{
		"plain":       {logs(0.75, 0, 0.25), sampling(1), []float64{0, 0.75, 0, 0.25}},
		"cold":        {logs(0.75, 0.25), sampling(0.5), []float64{0, 0.9, 0.1}},
		"huge logits": {[]float64{-1e4, 1e4, 1e4}, sampling(1), []float64{0, 0, 0.5, 0.5}},
		"scheduled":   {logs(0.75, 0.25), scheduled, []float64{0.6, 0.3, 0.1}},
	} {
		ids, err := samples(t, c.logits, c.helper)
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range c.want {
			if got := share(ids, i-1); math.Abs(got-want) > 0.03 || want == 0 && got != 0 {
				t.Errorf("%s: id %d has the share %v, want %v", name, i-1, got, want)
			}
		}
	}
	if _, err := samples(t, []float64{0, math.NaN()}, sampling(1)); err == nil || !strings.Contains(err.Error(), "NaN") {
		t.Errorf("sampling from NaN: error %v", err)
	}
}

func TestScheduledOutputMapsWhatItFeedsBack(t *testing.T) {
	got := compute(t, func(s *nn.Scope) nn.Tree {
		return seq2seq.Decode(s, seq2seq.BasicDecoder{Cell: doubling, Helper: seq2seq.ScheduledOutputHelper{
			Teacher:     seq2seq.TrainingHelper{Inputs: s.Fill(s.Dtype(), 1, 3, 1, 1), TimeMajor: true},
			Probability: s.Fill(s.Dtype(), 1),
			Next:        func(_ *nn.Scope, y *gorgonia.Node) *gorgonia.Node { return nn.Neg(y) },
		}}, seq2seq.DecodeOptions{}).Outputs
	})
	if y := nn.Float64s(got.Get("output")); !slices.Equal(y, []float64{2, -4, 8}) {
		t.Errorf("outputs %v, want 2, -4, 8", y)
	}
}

func TestOwnGreedyDecoderEqualsWidthOne(t *testing.T) {
	m := newHistorian()
	store := nn.NewStore(nn.StoreOptions{Seed: 3, Float64: true}) // the same weights
	got, err := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		return seq2seq.Decode(s, greedyNetwork{historian{}, new(nn.Tree)}, seq2seq.DecodeOptions{Limit: new(8)}).Outputs
	}).Run(t.Context(), seq2seq.SourceFeed(sources[1:2]))
	if err != nil {
		t.Fatal(err)
	}
	want := m.search(t, seq2seq.SearchOptions{}, sources[1])[0][0].IDs
	if ids := nn.Data[int](got.Leaf()); len(want) < 2 || !slices.Equal(ids, append(want, make([]int, 8-len(want))...)) {
		t.Errorf("decoding in the graph gives %v, and the search %v", ids, want)
	}
}

// greedyNetwork is a decoder of a user's own, for one sentence.
type greedyNetwork struct {
	network seq2seq.Network
	memory  *nn.Tree
}

func (g greedyNetwork) Start(s *nn.Scope) seq2seq.Opening {
	memory, state := g.network.Start(s)
	*g.memory = memory
	return seq2seq.Opening{Finished: s.Fill(tensor.Bool, 0, 1), State: nn.List(nn.Leaf(s.Fill(tensor.Int, start, 1)), state)}
}

func (g greedyNetwork) Step(s *nn.Scope, _ *gorgonia.Node, _, state nn.Tree) (output, next nn.Tree, done *gorgonia.Node) {
	logits, _, next := g.network.Step(s, state.At(0).Leaf(), *g.memory, state.At(1))
	ids := nn.ArgMax(logits)
	return nn.Leaf(ids), nn.List(nn.Leaf(ids), next), nn.Equal(ids, nn.Scalar(ids, end))
}

func TestDecodeRefuses(t *testing.T) {
	for want, helper := range map[string]func(s *nn.Scope) seq2seq.Helper{
		"a Cell and a Helper": func(*nn.Scope) seq2seq.Helper { return nil },
		"needs inputs":        func(*nn.Scope) seq2seq.Helper { return seq2seq.TrainingHelper{} },
		"First":               func(*nn.Scope) seq2seq.Helper { return seq2seq.FeedbackHelper{} },
		"Limit":               func(s *nn.Scope) seq2seq.Helper { return seq2seq.FeedbackHelper{First: s.Zeros(1, 1)} },
		"temperature":         func(*nn.Scope) seq2seq.Helper { return seq2seq.SamplingHelper(nil, nil, 0, 0) },
		"as many lengths": func(s *nn.Scope) seq2seq.Helper {
			return seq2seq.TrainingHelper{Inputs: s.Zeros(2, 3, 1), Lengths: s.Fill(tensor.Int, 1, 3)}
		},
		"Probability": func(s *nn.Scope) seq2seq.Helper {
			return seq2seq.ScheduledOutputHelper{Teacher: seq2seq.TrainingHelper{Inputs: s.Zeros(2, 3, 1)}}
		},
	} {
		_, err := attempt(t, func(s *nn.Scope) nn.Tree {
			return seq2seq.Decode(s, seq2seq.BasicDecoder{Cell: doubling, Helper: helper(s)}, seq2seq.DecodeOptions{}).Outputs
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

// echo is a Decoder of two rows that emits its inputs.
type echo struct{ inputs, done *gorgonia.Node }

func (e echo) Start(s *nn.Scope) seq2seq.Opening {
	return seq2seq.Opening{Finished: s.Fill(tensor.Bool, 0, 2), Inputs: nn.Leaf(e.inputs)}
}

func (e echo) Step(_ *nn.Scope, _ *gorgonia.Node, input, state nn.Tree) (_, _ nn.Tree, done *gorgonia.Node) {
	return input, state, e.done
}

func TestOwnDecoderNeedsTimeFirstAndMayNeverEnd(t *testing.T) {
	lengths := func(decoder func(*nn.Scope) echo) func(*nn.Scope) nn.Tree {
		return func(s *nn.Scope) nn.Tree {
			return nn.Leaf(seq2seq.Decode(s, decoder(s), seq2seq.DecodeOptions{}).Lengths)
		}
	}
	got := compute(t, lengths(func(s *nn.Scope) echo { return echo{inputs: s.Zeros(3, 2)} }))
	if !slices.Equal(nn.Data[int](got.Leaf()), []int{3, 3}) {
		t.Errorf("lengths %v, want every step in both rows", got.Leaf())
	}
	for want, decoder := range map[string]func(*nn.Scope) echo{
		"[steps, 2, ...], not [2 3]": func(s *nn.Scope) echo { return echo{inputs: s.Zeros(2, 3)} },
		"one for each, not bool[]":   func(s *nn.Scope) echo { return echo{s.Zeros(3, 2), s.Fill(tensor.Bool, 0)} },
	} {
		if _, err := attempt(t, lengths(decoder)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}
