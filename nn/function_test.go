package nn_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// attentive reads x [batch, time, width] with a recurrence that attends to x.
var attentive layer = func(s *nn.Scope, x node) node {
	batch, steps, width := nn.Dim(x, 0), nn.Dim(x, 1), nn.Dim(x, 2)
	return nn.Loop{Steps: steps, Inputs: nn.Leaf(nn.SwapLeading(x)), State: nn.Leaf(s.Zeros(batch, width)),
		Step: func(s *nn.Scope, _ node, input, state nn.Tree) nn.Next {
			return nn.Next{State: nn.Leaf(attend(s, x, input.Leaf(), state.Leaf()))}
		}}.Run(s).State.Leaf()
}

func attend(s *nn.Scope, memory node, inputs ...node) node {
	gates := nn.Split(nn.Dense(s, 2*nn.Dim(memory, 2), inputs...), 1, 2)
	h := nn.Dropout(s, nn.Mul(nn.Sigmoid(gates[0]), nn.Tanh(gates[1])), 0.25)
	weights := nn.Softmax(nn.MatMulTransposed(nn.ExpandDims(h, 1), memory))
	return nn.Add(h, nn.Squeeze(nn.MatMul(weights, memory), 1))
}

func TestARowIsTheSameInAnyBatch(t *testing.T) {
	const size = 3 * 20
	f, x := attentive.on(newStore()), random(19, 3, 20)
	all := run(t, f, x)
	for _, row := range []int{0, 7, 18} {
		alone := nn.NewTensor(nn.Data[float32](x)[row*size:][:size], 1, 3, 20)
		wantEqual(t, run(t, f, alone), all[row*20:][:20]...)
	}
}

func TestPlansAreCachedWithinABound(t *testing.T) {
	f := layer(func(_ *nn.Scope, x node) node { return nn.Neg(x) }).on(newStore())
	traces := func(size int) int {
		before := f.Stats().Traces
		run(t, f, random(size))
		return f.Stats().Traces - before
	}
	wantEqual(t, []int{traces(1), traces(2), traces(1), traces(2)}, 1, 1, 0, 0)
	for size := 3; size < 600; size++ {
		wantEqual(t, []int{traces(size), traces(1)}, 1, 0)
	}
	wantEqual(t, []int{traces(599), traces(2)}, 0, 1)
}

func TestResultsAreTheCallersUnlessHandedBack(t *testing.T) {
	f := layer(func(_ *nn.Scope, x node) node { return nn.Neg(x) }).on(newStore())
	first, err := f.Run(t.Context(), nn.Feed{"x": floats(1, 2)})
	check(t, err)
	run(t, f, floats(3, 4))
	wantEqual(t, nn.Float64s(first.Leaf()), -1, -2)

	c := feeding(floats(5, 6))
	c.Into = first
	wantEqual(t, call(t, f, c), -5, -6)
	wantEqual(t, nn.Float64s(first.Leaf()), -5, -6)
	for _, unfit := range []nn.Values{nn.Leaf(floats(0)), nn.Leaf(nn.NewTensor([]int{0, 0}, 2)), nn.List(first, first)} {
		c.Into = unfit
		wantEqual(t, call(t, f, c), -5, -6)
	}
}

func TestAFeedMayBeAView(t *testing.T) {
	f := layer(func(_ *nn.Scope, x node) node { return x }).on(newStore())
	x := nn.NewTensor([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	columns, err := x.Slice(nil, tensor.S(1, 3))
	check(t, err)
	wantEqual(t, run(t, f, columns.(*tensor.Dense)), 2, 3, 5, 6)
	check(t, x.T())
	wantEqual(t, run(t, f, x), 1, 4, 2, 5, 3, 6)
}

func TestCancellationStopsALoop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	steps := 0
	counter := nn.Func{Name: "counter", Dtype: tensor.Float32, Shape: []int{1}, Do: func(in ...*tensor.Dense) (*tensor.Dense, error) {
		if steps++; steps == 3 {
			cancel()
		}
		return in[0], nil
	}}
	_, err := layer(func(s *nn.Scope, x node) node {
		return nn.Loop{Steps: 100, State: nn.Leaf(x), Step: func(_ *nn.Scope, _ node, _, state nn.Tree) nn.Next {
			return nn.Next{State: nn.Leaf(counter.Apply(state.Leaf()))}
		}}.Run(s).State.Leaf()
	}).on(newStore()).Run(ctx, nn.Feed{"x": floats(1)})
	if !errors.Is(err, context.Canceled) || steps != 3 {
		t.Errorf("error %v after %d steps", err, steps)
	}
}

func TestConcurrentCalls(t *testing.T) {
	withStockOps := layer(func(s *nn.Scope, x node) node { return must(gorgonia.Sigmoid(attentive(s, x))) }).gradient()
	alone, shared := withStockOps.on(newStore()), withStockOps.on(newStore())
	var want [4][]float64
	for i := range want {
		want[i] = run(t, alone, random(i+1, 3, 8))
	}
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			for i := range 12 {
				i = (i + worker) % len(want)
				out, err := shared.Call(t.Context(), feeding(random(i+1, 3, 8)))
				if err != nil || !slices.Equal(nn.Float64s(out.Leaf()), want[i]) {
					t.Errorf("batch %d differs, or failed with %v", i+1, err)
				}
			}
		})
	}
	group.Wait()
}
