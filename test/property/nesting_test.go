package property

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/internal/graphtest"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"
)

const nestingDepth = 3

func size(t *rapid.T, name string) int { return rapid.IntRange(1, 3).Draw(t, name) }

func lengths(t *rapid.T, batch, most int) graphtest.Input {
	values := rapid.Map(rapid.IntRange(0, most), func(missing int) float64 { return float64(most - missing) })
	return graphtest.Input{Shape: []int{batch}, Dtype: tensor.Int, Values: rapid.SliceOfN(values, batch, batch).Draw(t, "lengths")}
}

// Gradients match finite differences, and the executor and a TapeMachine match the reference.
func TestEveryWayOfComputingANestedCellAgrees(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		batch, steps, positions := size(t, "batch"), size(t, "steps"), size(t, "positions")
		cell := parts(size(t, "units"), nestingDepth).Draw(t, "cell")
		err := graphtest.Case{
			Inputs: []graphtest.Input{
				graphtest.Floats(batch, steps, size(t, "inputs")), lengths(t, batch, steps),
				graphtest.Floats(batch, positions, size(t, "width")), lengths(t, batch, positions),
			},
			Build: func(s *nn.Scope, in graphtest.Nodes) graphtest.Nodes {
				memory := attention.Memory{Values: in[2], Lengths: in[3]}
				y, state := rnn.Run(s, cell.make(s, memory), in[0], rnn.RunOptions{Lengths: in[1]})
				return append(state.Leaves(), y)
			},
		}.Check()
		if err != nil {
			t.Fatal(err)
		}
	})
}

const (
	start, end = 0, 1
	vocabulary = 6
	limit      = 5
)

// network decodes with a drawn cell, from a memory that is fed.
type network struct{ cell part }

func (n network) Start(s *nn.Scope) (memory, state nn.Tree) {
	memory = nn.Named(map[string]*gorgonia.Node{"values": s.Input("memory"), "lengths": s.Input("lengths")})
	return memory, n.over(s, memory).ZeroState(s.In("cell"), nn.Dim(s.Input("memory"), 0))
}

func (n network) over(s *nn.Scope, memory nn.Tree) rnn.Cell {
	return n.cell.make(s.In("cell"), attention.Memory{Values: memory.Get("values"), Lengths: memory.Get("lengths")})
}

func (n network) Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	x := nn.Gather(s.Param("embedding", nn.InitNormal(2), vocabulary, 3), ids)
	y, next := n.over(s, memory).Step(s.In("cell"), x, state)
	if all := attention.Alignments(next); len(all) > 0 {
		alignments = all[0]
	}
	return nn.Dense(s.In("output"), vocabulary, y, x), alignments, next
}

// unroll decodes in one loop of the graph, with none of the search's code. It feeds back the
// likeliest token or, if there is an input "forced" [limit, batch], that. Results are [batch, limit, ...].
func (n network) unroll(s *nn.Scope) nn.Tree {
	memory, state := n.Start(s)
	first := s.Fill(tensor.Int, start, nn.Dim(s.Input("memory"), 0))
	loop := nn.Loop{Steps: limit, State: nn.List(nn.Leaf(first), state)}
	if s.Fed("forced") {
		loop.Inputs = nn.Leaf(s.Input("forced"))
	}
	loop.Step = func(s *nn.Scope, _ *gorgonia.Node, forced, state nn.Tree) nn.Next {
		logits, alignments, next := n.Step(s.Reuse(), state.At(0).Leaf(), memory, state.At(1))
		ids := nn.ArgMax(logits)
		if forced.IsLeaf() {
			ids = forced.Leaf()
		}
		output := map[string]*gorgonia.Node{"ids": ids, "scores": nn.Neg(nn.CrossEntropy(logits, ids, 0))}
		if alignments != nil {
			output["alignments"] = alignments
		}
		return nn.Next{State: nn.List(nn.Leaf(ids), next), Output: nn.Named(output)}
	}
	return nn.Map(loop.Run(s).Outputs, func(_ nn.Kind, n *gorgonia.Node) *gorgonia.Node { return nn.SwapLeading(n) })
}

// decoding is a drawn network with its weights and a batch.
type decoding struct {
	network
	store            *nn.Store
	feed             nn.Feed
	batch, positions int
}

func drawDecoding(t *rapid.T) decoding {
	d := decoding{batch: size(t, "batch"), positions: size(t, "positions")}
	d.cell = parts(size(t, "units"), nestingDepth).Draw(t, "cell")
	d.store = nn.NewStore(nn.StoreOptions{Seed: rapid.Uint64().Draw(t, "seed"), Float64: true})
	d.feed = nn.Feed{
		"memory":  graphtest.Floats(d.batch, d.positions, 2).Draw(tensor.Float64, 1).Dense(),
		"lengths": lengths(t, d.batch, d.positions).Draw(tensor.Float64, 1).Dense(),
	}
	return d
}

func (d decoding) search(t *rapid.T, width int) [][]seq2seq.Hypothesis {
	ctx := context.Background()
	stepper, err := seq2seq.NewPredictor(d.store, d.network).Start(ctx, d.feed, seq2seq.StartOptions{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	results, err := seq2seq.Search(ctx, stepper, slices.Repeat([]seq2seq.Sentence{{Limit: limit}}, d.batch),
		seq2seq.SearchOptions{Start: start, End: end, Width: width, NBest: width, Alignments: true})
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// requireUnrolled checks the hypotheses of one rank against a loop in the graph.
func (d decoding) requireUnrolled(t *rapid.T, loop *nn.Function, results [][]seq2seq.Hypothesis, rank int) {
	want, err := loop.Run(context.Background(), d.feed)
	if err != nil {
		t.Fatal(err)
	}
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }
	for b, hypotheses := range results {
		h := hypotheses[rank]
		ids := nn.Data[int](want.Get("ids"))[b*limit:][:limit]
		tokens := limit
		if at := slices.Index(ids, end); at >= 0 {
			ids, tokens = ids[:at], at+1
		}
		if scores := nn.Float64s(want.Get("scores"))[b*limit:][:tokens]; !slices.Equal(h.IDs, ids) || !slices.EqualFunc(h.TokenScores, scores, near) {
			t.Fatalf("sentence %d, rank %d: the search gives %v with scores %v, the loop %v with %v", b, rank, h.IDs, h.TokenScores, ids, scores)
		}
		if want.Has("alignments") {
			alignments := nn.Float64s(want.Get("alignments"))[b*limit*d.positions:][:tokens*d.positions]
			if !slices.EqualFunc(slices.Concat(h.Alignments...), alignments, near) {
				t.Fatalf("sentence %d, rank %d: the search gives the alignments %v, the loop %v", b, rank, h.Alignments, alignments)
			}
		}
	}
}

func TestABeamOfWidthOneIsGreedyDecoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawDecoding(t)
		d.requireUnrolled(t, nn.NewFunction(d.store, d.unroll), d.search(t, 1), 0)
	})
}

func TestAHypothesisHasTheScoresAndAttentionOfFeedingItBack(t *testing.T) {
	const width = 4
	rapid.Check(t, func(t *rapid.T) {
		d := drawDecoding(t)
		results, loop := d.search(t, width), nn.NewFunction(d.store, d.unroll)
		for rank := range width {
			forced := slices.Repeat([]int{end}, limit*d.batch)
			for b, hypotheses := range results {
				for step, id := range hypotheses[rank].IDs {
					forced[step*d.batch+b] = id
				}
			}
			d.feed["forced"] = nn.NewTensor(forced, limit, d.batch)
			d.requireUnrolled(t, loop, results, rank)
		}
	})
}
