package seq2seq_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// historySum is a cell, a decoder and a network that output the sum of their history.
type historySum struct{}

func (historySum) ZeroState(s *nn.Scope, batch int) nn.Tree {
	return nn.LeafOf(nn.KindHistory, s.Zeros(0, batch, 1))
}

func (historySum) Step(_ *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	history := nn.Concat(0, state.Leaf(), nn.ExpandDims(x, 0))
	return nn.Sum(history, 0), nn.LeafOf(nn.KindHistory, history)
}

type historySumDecoder struct{ cell historySum }

func (d historySumDecoder) Start(s *nn.Scope) seq2seq.Opening {
	return seq2seq.Opening{Finished: s.Fill(tensor.Bool, 0, 1), State: d.cell.ZeroState(s, 1), Inputs: nn.Leaf(s.Zeros(3, 1, 1))}
}

func (d historySumDecoder) Step(s *nn.Scope, _ *gorgonia.Node, input, state nn.Tree) (output, next nn.Tree, done *gorgonia.Node) {
	y, next := d.cell.Step(s, input.Leaf(), state)
	return nn.Leaf(y), next, nil
}

type historySumNetwork struct{ cell historySum }

func (n historySumNetwork) Start(s *nn.Scope) (memory, state nn.Tree) {
	return nn.Tree{}, n.cell.ZeroState(s, 1)
}

func (n historySumNetwork) Step(s *nn.Scope, ids *gorgonia.Node, _, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	logits, next = n.cell.Step(s, nn.ExpandDims(nn.Cast(ids, s.Dtype()), 1), state)
	return logits, nil, next
}

// rememberedHistory outputs the sum of a history in its memory, such as an encoder leaves.
type rememberedHistory struct{}

func (rememberedHistory) Start(s *nn.Scope) (memory, state nn.Tree) {
	return nn.LeafOf(nn.KindHistory, s.Constant(nn.NewTensor([]float32{1, 2, 10, 20, 100, 200}, 3, 2, 1))), nn.Tree{}
}

func (rememberedHistory) Step(_ *nn.Scope, _ *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	return nn.Sum(memory.Leaf(), 0), nil, state
}

func TestAHistoryInTheMemoryIsWhole(t *testing.T) {
	decoding, err := seq2seq.NewPredictor(nn.NewStore(nn.StoreOptions{}), rememberedHistory{}).Start(t.Context(), nil, seq2seq.StartOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range [][]float64{{111, 222}, {222}} {
		p, err := decoding.Step(t.Context(), make([]int, len(want)))
		if err != nil {
			t.Fatal(err)
		}
		if got := nn.Float64s(p.Logits); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		if err := decoding.Keep([]int{len(want) - 1}, 1); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReadingAHistoryIsRefused(t *testing.T) {
	store := nn.NewStore(nn.StoreOptions{})
	errs := map[string]error{}
	_, errs["rnn.Run"] = nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		y, _ := rnn.Run(s, historySum{}, s.Zeros(1, 3, 1), rnn.RunOptions{})
		return nn.Leaf(y)
	}).Run(t.Context(), nil)
	_, errs["Decode"] = nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		return seq2seq.Decode(s, historySumDecoder{}, seq2seq.DecodeOptions{}).Outputs
	}).Run(t.Context(), nil)
	decoding, err := seq2seq.NewPredictor(store, historySumNetwork{}).Start(t.Context(), nil, seq2seq.StartOptions{})
	if err != nil {
		t.Fatal(err)
	}
	_, errs["Predictor"] = decoding.Step(t.Context(), []int{1})
	for name, err := range errs {
		if err == nil || !strings.Contains(err.Error(), "may only append") {
			t.Errorf("%s gave the error %v", name, err)
		}
	}
}
