package attention_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/internal/graphtest"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// withGradients adds the gradients of the sum of y squared, for the memory and the parameters.
func withGradients(w attention.Wrapper) func(*nn.Scope) nn.Tree {
	return func(s *nn.Scope) nn.Tree {
		memory := s.Input("memory")
		out := attend(s, w, s.Input("x"), memory, s.Input("lengths"))
		cost := nn.SumAll(nn.Mul(out.Get("y"), out.Get("y")))
		return out.With("gradients", nn.Gradients(cost, s.Parameters().With("memory", nn.Leaf(memory))))
	}
}

func TestAnEmptyMemoryRowHasAZeroContextAndLeavesTheOthersAlone(t *testing.T) {
	for name, mechanism := range mechanisms(2) {
		t.Run(name, func(t *testing.T) {
			store, build := newStore(), withGradients(wrap(2, mechanism))
			both := run(t, store, nn.Call{Feed: nn.Feed{"x": random(1, 2, 4, 2), "memory": random(2, 2, 3, 2), "lengths": ints(3, 0)}}, build)
			alone := run(t, store, nn.Call{Feed: nn.Feed{"x": random(1, 1, 4, 2), "memory": random(2, 1, 3, 2), "lengths": ints(3)}}, build)
			requireFinite(t, both)
			thenZeros := func(first *tensor.Dense) []float64 {
				return append(nn.Float64s(first), make([]float64, first.Size())...)
			}
			requireClose(t, "contexts", nn.Float64s(both.Get("y")), thenZeros(alone.Get("y")))
			requireClose(t, "alignments", nn.Float64s(attention.Alignments(both)[0]), thenZeros(attention.Alignments(alone)[0]))
			for path, gradient := range alone.Field("gradients").All() {
				want := nn.Float64s(gradient.Leaf())
				if path == "memory" {
					want = thenZeros(gradient.Leaf())
				}
				requireClose(t, "gradient of "+path, nn.Float64s(both.Field("gradients").Get(path)), want)
			}
		})
	}
}

func TestAMemoryWithNoPositionsGivesZeros(t *testing.T) {
	for name, mechanism := range mechanisms(2) {
		feed := nn.Feed{"x": random(1, 2, 3, 2), "memory": random(2, 2, 0, 2), "lengths": ints(0, 0)}
		got := run(t, newStore(), nn.Call{Feed: feed}, withGradients(wrap(2, mechanism)))
		requireFinite(t, got)
		requireClose(t, name, nn.Float64s(got.Get("y")), make([]float64, 12))
	}
}

func TestNaNInPaddingHasNoEffect(t *testing.T) {
	for name, mechanism := range mechanisms(2) {
		store, build := newStore(), withGradients(wrap(2, mechanism))
		call := nn.Call{Feed: nn.Feed{"x": random(1, 2, 3, 2), "memory": random(2, 2, 3, 2), "lengths": ints(3, 2)}}
		want := run(t, store, call, build)
		copy(nn.Data[float64](call.Feed["memory"])[10:], []float64{math.NaN(), math.Inf(1)})
		for i, got := range run(t, store, call, build).Leaves() {
			requireClose(t, name, nn.Float64s(got), nn.Float64s(want.Leaves()[i]))
		}
	}
}

func TestGradientsAndEveryWayOfRunningAgree(t *testing.T) {
	for _, size := range []struct{ batch, steps, width int }{{1, 1, 1}, {2, 3, 2}} {
		for name, mechanism := range mechanisms(size.width) {
			w := wrap(size.width, mechanism)
			w.LayerUnits, w.Activation, w.Dropout = []int{size.width}, nn.ActivationTanh, 0.25
			sequences := graphtest.Floats(size.batch, size.steps, size.width)
			graphtest.Case{
				Inputs: []graphtest.Input{sequences, sequences, graphtest.Ints(1, size.steps+1, size.batch)},
				Build: func(s *nn.Scope, in graphtest.Nodes) graphtest.Nodes {
					return attend(s, w, in[0], in[1], in[2]).Leaves()
				},
			}.Run(t, name, size)
		}
	}
}

func TestHypothesesShareTheirSentencesMemory(t *testing.T) {
	feed := nn.Feed{"x": random(1, 6, 3, 2), "memory": random(2, 2, 4, 3), "lengths": ints(4, 2), "tile": ints(0, 0, 0, 1, 1, 1)}
	for name, mechanism := range mechanisms(2) {
		got := run(t, newStore(), nn.Call{Feed: feed}, func(s *nn.Scope) nn.Tree {
			w, x, memory, lengths, tile := wrap(2, mechanism), s.Input("x"), s.Input("memory"), s.Input("lengths"), s.Input("tile")
			shared := attend(s, w, x, memory, lengths)
			return nn.List(shared, attend(s.Reuse(), w, x, nn.Gather(memory, tile), nn.Gather(lengths, tile)))
		})
		for i, tiled := range got.At(1).Leaves() {
			requireClose(t, name, nn.Float64s(got.At(0).Leaves()[i]), nn.Float64s(tiled))
		}
	}
}

func TestPreparedMemoryCanLoseSentencesBetweenFunctions(t *testing.T) {
	for name, mechanism := range mechanisms(2) {
		store, w := newStore(), wrap(2, mechanism)
		call := nn.Call{Feed: nn.Feed{"x": random(1, 4, 3, 2), "memory": random(2, 4, 3, 2), "lengths": ints(3, 1, 2, 3), "keep": ints(2)}}
		all := run(t, store, call, withGradients(w))
		prepared := run(t, store, call, func(s *nn.Scope) nn.Tree {
			return w.Prepare(s, attention.Memory{Values: s.Input("memory"), Lengths: s.Input("lengths")})
		})
		call.Trees = map[string]nn.Values{"prepared": prepared}
		one := run(t, store, call, func(s *nn.Scope) nn.Tree {
			cell := w.Over(nn.GatherRows(s.InputTree("prepared"), s.Input("keep")))
			y, _ := rnn.Run(s, cell, nn.Gather(s.Input("x"), s.Input("keep")), rnn.RunOptions{})
			return nn.Leaf(y)
		})
		requireClose(t, name, nn.Float64s(one.Leaf()), nn.Float64s(all.Get("y"))[12:18])
	}
}

func TestAlignmentsAreFoundAtAnyDepth(t *testing.T) {
	state := run(t, newStore(), nn.Call{}, func(s *nn.Scope) nn.Tree {
		memory := func(positions int) attention.Memory { return attention.Memory{Values: s.Zeros(1, positions, 2)} }
		inner := wrap(2, attention.Bahdanau{})
		outer := attention.Wrapper{
			Cell:       inner.Over(inner.Prepare(s.In("1/inner"), memory(5))),
			Mechanisms: []attention.Mechanism{attention.Luong{}, attention.LuongMonotonic{}},
		}
		stack := rnn.Stack{rnn.NewGrid(2, rnn.LSTM{Units: 2}), outer.Over(outer.Prepare(s.In("1"), memory(3), memory(4)))}
		_, state := rnn.Run(s, stack, s.Zeros(1, 2, 2), rnn.RunOptions{})
		return state
	})
	var positions []int
	for _, alignments := range attention.Alignments(state) {
		positions = append(positions, alignments.Shape()[1])
	}
	if want := []int{3, 4, 5}; !slices.Equal(positions, want) {
		t.Errorf("found alignments over %v positions, want %v", positions, want)
	}
	if histories := attention.Histories(state); len(histories) != 1 || !slices.Equal(histories[0].Shape(), []int{2, 1, 5}) {
		t.Errorf("found the histories %v, want one of shape [2 1 5]", histories)
	}
	if found := attention.Alignments(state.At(0)); found != nil {
		t.Errorf("found %v in the state of a grid", found)
	}
}

func TestDropoutActsOnlyInTrainingAndIsFedBack(t *testing.T) {
	w := wrap(2, attention.Luong{})
	w.LayerUnits, w.Activation, w.Dropout = []int{64}, nn.ActivationSigmoid, 0.5
	call := nn.Call{Feed: nn.Feed{"x": random(1, 1, 1, 2), "memory": random(2, 1, 3, 2), "lengths": ints(3)}}
	store := newStore()
	plain := nn.Float64s(run(t, store, call, withGradients(w)).Get("y"))
	call.Training = true
	noisy := run(t, store, call, withGradients(w))
	dropped := 0
	for i, v := range nn.Float64s(noisy.Get("y")) {
		if v == 0 {
			dropped++
		} else if math.Abs(v-2*plain[i]) > 1e-12 {
			t.Errorf("element %d is %v in training and %v outside", i, v, plain[i])
		}
	}
	if dropped < 16 || dropped > 48 || slices.Min(plain) <= 0 {
		t.Errorf("%d of 64 were dropped in training, and the least outside it is %v", dropped, slices.Min(plain))
	}
	requireClose(t, "the attention in the state", nn.Float64s(noisy.Field("state").Get("attention")), nn.Float64s(noisy.Get("y")))
}

// faulty is Luong attention that breaks its contract in one method.
type faulty struct {
	attention.Luong
	method string
}

func (m faulty) Prepare(s *nn.Scope, values, mask *gorgonia.Node) nn.Tree {
	if m.method == "Prepare" {
		return nn.Named(map[string]*gorgonia.Node{"table": s.Zeros(7)})
	}
	return m.Luong.Prepare(s, values, mask)
}

func (m faulty) ZeroState(s *nn.Scope, _ nn.Tree, _ int) nn.Tree {
	if m.method == "ZeroState" {
		return nn.Leaf(s.Zeros(2))
	}
	return nn.Tree{}
}

func (faulty) Align(s *nn.Scope, _ nn.Tree, _ *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	return s.Zeros(2, 3), state
}

func TestMisuseIsAnErrorThatNamesTheCause(t *testing.T) {
	type setup struct {
		attention.Wrapper
		memories []attention.Memory
		rows     int
	}
	using := func(m attention.Mechanism) func(*nn.Scope, *setup) {
		return func(_ *nn.Scope, c *setup) { c.Mechanisms[0] = m }
	}
	for want, spoil := range map[string]func(*nn.Scope, *setup){
		"needs a Cell":                  func(_ *nn.Scope, c *setup) { c.Cell = nil },
		"at least one mechanism":        func(_ *nn.Scope, c *setup) { c.Mechanisms = nil },
		"as many LayerUnits":            func(_ *nn.Scope, c *setup) { c.LayerUnits = []int{2, 2} },
		"layer cannot have 0 units":     func(_ *nn.Scope, c *setup) { c.LayerUnits = []int{0} },
		"needs LayerUnits":              func(_ *nn.Scope, c *setup) { c.Activation = nn.ActivationTanh },
		"dropout rate":                  func(_ *nn.Scope, c *setup) { c.Dropout = 1 },
		"one memory, or one each":       func(_ *nn.Scope, c *setup) { c.memories = nil },
		"needs Values":                  func(_ *nn.Scope, c *setup) { c.memories[0].Values = nil },
		"positions, width], not [2 3]":  func(s *nn.Scope, c *setup) { c.memories[0].Values = s.Zeros(2, 3) },
		"as many lengths":               func(s *nn.Scope, c *setup) { c.memories[0].Lengths = s.Range(3) },
		"3 rows is not a multiple":      func(_ *nn.Scope, c *setup) { c.rows = 3 },
		"mechanism 0 is nil":            using(nil),
		"5 units, but the query has 2":  using(attention.Luong{Units: 5}),
		"cannot have -1 units":          using(attention.Bahdanau{Units: -1}),
		`probability function "sparse"`: using(attention.Luong{Probability: "sparse"}),
		`monotonic mode "soft"`:         using(attention.LuongMonotonic{Mode: "soft"}),
		"noise of monotonic attention":  using(attention.LuongMonotonic{Noise: -1}),
		`"table" does not`:              using(faulty{method: "Prepare"}),
		"state of attention_test.fault": using(faulty{method: "ZeroState"}),
		"faulty.Align must return":      using(faulty{method: "Align"}),
		"memory 1 has 1 sentences": func(s *nn.Scope, c *setup) {
			c.Mechanisms = append(c.Mechanisms, attention.Luong{})
			c.memories = append(c.memories, attention.Memory{Values: s.Zeros(1, 3, 2)})
		},
	} {
		_, err := nn.NewFunction(newStore(), func(s *nn.Scope) nn.Tree {
			c := setup{wrap(2, attention.Luong{}), []attention.Memory{{Values: s.Zeros(2, 3, 2)}}, 2}
			spoil(s, &c)
			_, state := rnn.Run(s, c.Over(c.Prepare(s, c.memories...)), s.Zeros(c.rows, 1, 2), rnn.RunOptions{})
			return state
		}).Run(context.Background(), nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
