package seq2seq_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/train"
	"gorgonia.org/gorgonia"
)

// speller is a Network: a GRU that attends to an encoded source.
type speller struct{ vocabulary, units int }

func (m speller) wrapper() attention.Wrapper {
	return attention.Wrapper{
		Cell: rnn.GRU{Units: m.units}, Mechanisms: []attention.Mechanism{attention.Bahdanau{}},
		LayerUnits: []int{m.units}, // without a layer, the output is the context alone
	}
}

func (m speller) embed(s *nn.Scope, ids *gorgonia.Node) *gorgonia.Node {
	return nn.Gather(s.Param("embedding", nil, m.vocabulary, m.units), ids)
}

func (m speller) Start(s *nn.Scope) (memory, state nn.Tree) {
	source, lengths := s.Input("source"), s.Input("source_lengths")
	x := m.embed(s.In("source"), source)
	encoded, _ := rnn.Run(s.In("encoder"), rnn.GRU{Units: m.units}, x, rnn.RunOptions{Lengths: lengths})
	memory = m.wrapper().Prepare(s.In("cell"), attention.Memory{Values: encoded, Lengths: lengths})
	return memory, m.wrapper().Over(memory).ZeroState(s.In("cell"), nn.Dim(source, 0))
}

func (m speller) Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	y, next := m.wrapper().Over(memory).Step(s.In("cell"), m.embed(s.In("target"), ids), state)
	return nn.Dense(s.In("output"), m.vocabulary, y), attention.Alignments(next)[0], next
}

// forced is a Decoder that feeds a network the right tokens.
type forced struct {
	network           seq2seq.Network
	memory, state     nn.Tree
	previous, lengths *gorgonia.Node // [batch, steps] and [batch]
}

func (d forced) Start(*nn.Scope) seq2seq.Opening {
	return seq2seq.Opening{
		Finished: nn.Equal(d.lengths, nn.Scalar(d.lengths, 0)),
		State:    d.state,
		Inputs:   nn.Leaf(nn.SwapLeading(d.previous)), // time comes first
	}
}

func (d forced) Step(s *nn.Scope, t *gorgonia.Node, input, state nn.Tree) (output, next nn.Tree, done *gorgonia.Node) {
	logits, _, next := d.network.Step(s, input.Leaf(), d.memory, state)
	return nn.Leaf(logits), next, nn.LessEqual(d.lengths, nn.Shift(t, 1))
}

func (m speller) loss(s *nn.Scope) (sum, weight *gorgonia.Node) {
	memory, state := m.Start(s)
	lengths := s.Input("target_lengths")
	decoder := forced{m, memory, state, s.Input("previous"), lengths}
	logits := seq2seq.Decode(s, decoder, seq2seq.DecodeOptions{}).Outputs.Leaf()
	mask := nn.SequenceMask(lengths, nn.Dim(logits, 1))
	losses := seq2seq.SequenceLoss(logits, s.Input("targets"), mask, seq2seq.LossOptions{})
	return nn.SumAll(losses), nn.SumAll(lengths)
}

// A decoder of your own: one step is trained under Decode, and then searched with a beam.
func ExampleDecoder() {
	const startID, endID = 0, 1
	sources := [][]int{{2, 3, 4}, {5, 2}}
	feed := seq2seq.SourceFeed(sources)
	feed["previous"] = nn.NewTensor([]int{startID, 4, 3, 2, startID, 2, 5, 0}, 2, 4)
	feed["targets"] = nn.NewTensor([]int{4, 3, 2, endID, 2, 5, endID, 0}, 2, 4)
	feed["target_lengths"] = nn.NewTensor([]int{4, 3}, 2)

	ctx, store, model := context.Background(), nn.NewStore(nn.StoreOptions{}), speller{vocabulary: 6, units: 16}
	trainer, err := train.NewTrainer(store, model.loss, train.Options{Rate: 0.02})
	if err != nil {
		log.Fatal(err)
	}
	for range 200 {
		if _, err := trainer.Step(ctx, train.Batch{Feed: feed}); err != nil {
			log.Fatal(err)
		}
	}

	predictor := seq2seq.NewPredictor(store, model)
	results, err := predictor.Search(ctx, seq2seq.SourceFeed(sources), []seq2seq.Sentence{{Limit: 10}, {Limit: 10}},
		seq2seq.SearchOptions{Start: startID, End: endID, Width: 3, LengthPenalty: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(results[0][0].IDs, results[1][0].IDs)
	// Output: [4 3 2] [2 5]
}
