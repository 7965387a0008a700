package train

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/train/internal/toy"
	"gorgonia.org/gorgonia"
)

// toyData makes five updates an epoch in batches of 4, and the last has a single example.
const toyData = toy.Data(17)

func newStore() *nn.Store { return nn.NewStore(nn.StoreOptions{Seed: 7}) }

// session is one call of Fit on the toy task, with all that it reported.
type session struct {
	store *nn.Store
	loss  Loss
	// objective, if set, takes the place of loss.
	objective Objective
	data      Dataset
	options   FitOptions
	// stopAt, if set, is the update after which the context is cancelled.
	stopAt int

	steps  []Progress
	scored [][]float64 // the weights at each call of OnEpoch
	result Result
	err    error
}

// newSession makes 20 updates with every feature that has state.
func newSession() *session {
	s := &session{store: newStore(), loss: toy.Loss, data: toyData}
	s.options = FitOptions{
		Options: Options{Rate: 0.05, ClipNorm: 0.4, Schedule: Schedule{Warmup: 3, Decay: DecayInverseSqrt}},
		Epochs:  4, BatchSize: 4, Average: 0.9,
		Plateau:      Plateau{Factor: 0.5, Patience: 1, MinGain: 0.5},
		Fingerprints: map[string]string{"--units": "4"},
		Dev:          s.devLoss,
	}
	return s
}

func (s *session) devLoss(ctx context.Context) (map[string]float64, error) {
	loss := nn.NewFunction(s.store, func(s *nn.Scope) nn.Tree { return nn.Leaf(nn.Div(toy.Loss(s))) })
	losses, err := Distribute(s.options.Group, 2, func(indices []int) (losses []float64, _ error) {
		for _, i := range indices {
			feed, _ := toyData.Feed([]int{3 + 4*i}, 1)
			out, err := loss.Run(ctx, feed)
			if err != nil {
				return nil, err
			}
			losses = append(losses, nn.Float64s(out.Leaf())[0])
		}
		return losses, nil
	})
	if err != nil {
		return nil, err
	}
	return map[string]float64{"loss": losses[0] + 2*losses[1]}, nil
}

// scripted is a Dev that returns the given scores in turn.
func scripted(scores ...float64) func(context.Context) (map[string]float64, error) {
	return func(context.Context) (map[string]float64, error) {
		score := scores[0]
		scores = scores[1:]
		return map[string]float64{"score": score}, nil
	}
}

func (s *session) checkpointed(path string) *session {
	s.options.Checkpoint = Checkpoint{Path: path, Resume: true}
	return s
}

func (s *session) fit() *session {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	options := s.options
	options.OnStep = func(p Progress) {
		s.steps = append(s.steps, p)
		if s.options.OnStep != nil {
			s.options.OnStep(p)
		}
		if p.Update == s.stopAt {
			cancel()
		}
	}
	if options.OnEpoch == nil {
		options.OnEpoch = func(Result) error {
			s.scored = append(s.scored, s.weights())
			return nil
		}
	}
	if s.objective != nil {
		s.result, s.err = FitObjective(ctx, s.store, s.objective, s.data, options)
	} else {
		s.result, s.err = Fit(ctx, s.store, s.loss, s.data, options)
	}
	return s
}

func (s *session) mustFit(t *testing.T) *session {
	t.Helper()
	if s.fit().err != nil {
		t.Fatal(s.err)
	}
	return s
}

func (s *session) weights() []float64 { return toy.Weights(s.store) }

// wantSameEnd checks that two runs ended with the same history and the same bits.
func wantSameEnd(t *testing.T, got, want *session) {
	t.Helper()
	untimed := func(r Result) Result {
		r.Epochs, r.Stats = slices.Clone(r.Epochs), nn.Stats{}
		for i := range r.Epochs {
			r.Epochs[i].Seconds = 0
		}
		return r
	}
	if g, w := untimed(got.result), untimed(want.result); !reflect.DeepEqual(g, w) {
		t.Errorf("result\n%+v, want\n%+v", g, w)
	}
	wantClose(t, got.weights(), want.weights(), 0)
}

func wantClose(t *testing.T, got, want []float64, tolerance float64) {
	t.Helper()
	if distance := toy.Distance(got, want); distance > tolerance {
		t.Errorf("values differ by %g, more than %g:\n%.5g, want\n%.5g", distance, tolerance, got[:min(len(got), 8)], want[:min(len(want), 8)])
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v, want one with %q", err, part)
		}
	}
}

// linearLoss is w·x, for a parameter w that starts at 1. Its gradient is what is fed.
func linearLoss(s *nn.Scope) (sum, weight *gorgonia.Node) {
	x := s.Input("x")
	return nn.SumAll(nn.Mul(s.Param("w", nn.InitConstant(1), nn.Dim(x, 0)), x)), s.Input("weight")
}

func linearBatch(weight int, x ...float32) Batch {
	return Batch{Feed: nn.Feed{"x": nn.NewTensor(x, len(x)), "weight": nn.NewTensor([]int{weight})}}
}

func mustTrainer(t testing.TB, store *nn.Store, loss Loss, options Options) *Trainer {
	t.Helper()
	trainer, err := NewTrainer(store, loss, options)
	if err != nil {
		t.Fatal(err)
	}
	return trainer
}

func mustStep(t testing.TB, trainer *Trainer, batches ...Batch) StepResult {
	t.Helper()
	result, err := trainer.Step(t.Context(), batches...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// mustFitOnRanks runs a new session on each rank, and returns that of rank 0.
func mustFitOnRanks(t *testing.T, size int, create func() *session) *session {
	t.Helper()
	sessions := make([]*session, size)
	onRanks(size, func(group *Group) {
		s := create()
		s.options.Group = group
		sessions[group.Rank()] = s.fit()
	})
	for _, s := range sessions {
		if s.err != nil {
			t.Fatal(s.err)
		}
		wantSameEnd(t, s, sessions[0])
	}
	return sessions[0]
}
