package nn_test

import (
	"math"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
)

var uniform layer = func(s *nn.Scope, x node) node { return s.Uniform(x.Shape()...) }

func TestNoiseFollowsTheExample(t *testing.T) {
	draw := func(l layer, store *nn.Store, update uint64, examples ...int64) []float64 {
		return call(t, l.on(store), nn.Call{Feed: nn.Feed{"x": random(len(examples), 5)}, Update: update, Examples: examples})
	}
	alone := draw(uniform, newStore(), 0, 42)
	wantEqual(t, draw(uniform, newStore(), 0, 7, 8, 42)[10:], alone...)
	wantDifferent(t, "the example", draw(uniform, newStore(), 0, 7), alone)
	wantDifferent(t, "the update", draw(uniform, newStore(), 1, 42), alone)
	wantDifferent(t, "the seed", draw(uniform, nn.NewStore(nn.StoreOptions{Seed: 2}), 0, 42), alone)
	wantDifferent(t, "the path", draw(func(s *nn.Scope, x node) node { return uniform(s.In("a"), x) }, newStore(), 0, 42), alone)
}

func TestNoiseIsFreshAtEachStepUnlessSteady(t *testing.T) {
	steps := run(t, layer(func(s *nn.Scope, x node) node {
		return nn.Loop{Steps: 2, Step: func(s *nn.Scope, _ node, _, _ nn.Tree) nn.Next {
			return nn.Next{Output: nn.Leaf(nn.Concat(1, uniform(s, x), uniform(s.Steady(), x)))}
		}}.Run(s).Outputs.Leaf()
	}).on(newStore()), random(1, 4))
	wantDifferent(t, "the step", steps[0:4], steps[8:12])
	wantEqual(t, steps[4:8], steps[12:16]...)
}

func TestNoiseDistributions(t *testing.T) {
	dropout := layer(func(s *nn.Scope, x node) node { return nn.Dropout(s, s.Fill(s.Dtype(), 1, x.Shape()...), 0.2) })
	for name, test := range map[string]struct {
		layer
		training        bool
		mean, deviation float64
	}{
		"Uniform":          {uniform, false, 0.5, math.Sqrt(1.0 / 12)},
		"Normal":           {func(s *nn.Scope, x node) node { return s.Normal(x.Shape()...) }, false, 0, 1},
		"Dropout":          {dropout, true, 1, 0.5},
		"outside training": {dropout, false, 1, 0},
	} {
		mean, deviation := moments(call(t, test.on(newStore()), nn.Call{Feed: nn.Feed{"x": random(128, 128)}, Training: test.training}))
		if !(math.Abs(mean-test.mean) < 0.025 && math.Abs(deviation-test.deviation) < 0.025) {
			t.Errorf("%s: mean %v and deviation %v, want %v and %v", name, mean, deviation, test.mean, test.deviation)
		}
	}
}
