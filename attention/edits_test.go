package attention_test

import (
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/internal/graphtest"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// The inputs of these tests, each [steps, positions].
const (
	stops = iota
	copies
	substitutes
	inserts
	chosen
)

// everyPath adds up the chances of all the ways to write the target from a step and a position on.
func everyPath(in [][]float64, source, target string, step, position int) float64 {
	if step == len(target) {
		return 1
	}
	if position == len(source) {
		return 0
	}
	chance := func(of int) float64 { return in[of][step*len(source)+position] }
	moved, stayed := everyPath(in, source, target, step+1, position+1), everyPath(in, source, target, step+1, position)
	written := chance(chosen) * (chance(substitutes)*moved + chance(inserts)*stayed)
	if source[position] == target[step] {
		written += chance(copies) * moved
	}
	return chance(stops)*written + (1-chance(stops))*everyPath(in, source, target, step, position+1)
}

// forward multiplies the chances of the target's tokens, each given those before it.
func forward(s *nn.Scope, in graphtest.Nodes, source, target string) *gorgonia.Node {
	place, product := nn.Pad(s.Fill(s.Dtype(), 1, 1, 1), 1, 0, len(source)-1), s.Fill(s.Dtype(), 1)
	for step := range len(target) {
		row := func(of int) *gorgonia.Node { return nn.Slice(in[of], 0, step, step+1) }
		matches := make([]bool, len(source))
		for position := range matches {
			matches[position] = source[position] == target[step]
		}
		isSource := nn.Cast(s.Constant(nn.NewTensor(matches, 1, len(source))), s.Dtype())
		e := attention.NextEdits(place, row(stops), attention.Edits{Copy: row(copies), Substitute: row(substitutes), Insert: row(inserts)})
		product = nn.Mul(product, nn.SumAll(nn.Add(nn.Mul(e.Copy, isSource), nn.Mul(nn.Add(e.Substitute, e.Insert), row(chosen)))))
		place, _ = e.After(isSource, row(chosen))
	}
	return product
}

// The case compares the value with the enumeration, and the gradients with finite differences of that value.
func TestEditsSumOverEveryAlignment(t *testing.T) {
	for _, pair := range [][2]string{{"a", "b"}, {"aba", "ab"}, {"ab", "baab"}, {"abcab", "acb"}} {
		source, target := pair[0], pair[1]
		input := graphtest.Input{Shape: []int{len(target), len(source)}, Low: 0.3, High: 0.9}
		graphtest.Case{
			Inputs: []graphtest.Input{input, input, input, input, input},
			Build: func(s *nn.Scope, in graphtest.Nodes) graphtest.Nodes {
				return graphtest.Nodes{forward(s, in, source, target)}
			},
			Want: func(in [][]float64) [][]float64 { return [][]float64{{everyPath(in, source, target, 0, 0)}} },
		}.Run(t, source, target)
	}
}

func TestEditsSayHowLikelyATokenWasCopied(t *testing.T) {
	got := run(t, newStore(), nn.Call{}, func(s *nn.Scope) nn.Tree {
		row := func(values ...float64) *gorgonia.Node { return s.Constant(nn.NewTensor(values, 1, 3)) }
		edits := attention.Edits{Copy: row(0.2, 0.1, 0), Substitute: row(0, 0.4, 0), Insert: row(0.3, 0, 0)}
		place, copied := edits.After(row(1, 0, 0), row(1.0/3, 0.5, 0))
		return nn.Leaf(nn.Concat(1, place, copied))
	})
	requireClose(t, "the place, and the chance of a copy", nn.Float64s(got.Leaf()), []float64{0.2, 0.4, 0.4, 0.4})
}
