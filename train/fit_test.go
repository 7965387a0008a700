package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/train/internal/toy"
	"gorgonia.org/gorgonia"
)

func TestEpochsCoverTheDataInTheSameShapes(t *testing.T) {
	const data = toy.Data(50)
	b := newBuckets(data, FitOptions{BatchSize: 8, Accumulate: 1}, 1)
	shapes := func(updates [][]int) (shapes []string) {
		for _, examples := range updates {
			shortest, _ := data.Lengths(examples[0])
			longest, _ := data.Lengths(examples[len(examples)-1])
			shapes = append(shapes, fmt.Sprint(shortest, longest, len(examples)))
		}
		return slices.Sorted(slices.Values(shapes))
	}
	for epoch := 1; epoch <= 3; epoch++ {
		updates := b.epoch(epoch)
		if got, want := shapes(updates), []string{"1 1 8", "1 2 8", "2 2 8", "2 3 8", "3 4 8", "4 4 2", "4 4 8"}; !slices.Equal(got, want) {
			t.Errorf("epoch %d has the shapes %q, want %q", epoch, got, want)
		}
		if seen := slices.Compact(slices.Sorted(slices.Values(slices.Concat(updates...)))); len(seen) != 50 || len(updates) != 7 {
			t.Errorf("epoch %d has %d distinct examples in %d updates", epoch, len(seen), len(updates))
		}
	}
	order := func(seed uint64, epoch int) string {
		return fmt.Sprint(newBuckets(data, FitOptions{BatchSize: 8, Accumulate: 1}, seed).epoch(epoch))
	}
	if first := order(1, 1); first != order(1, 1) || first == order(1, 2) || first == order(2, 1) {
		t.Error("the order must follow from the seed and the epoch, and vary with each")
	}
}

func TestBatchesAreSizedByTokens(t *testing.T) {
	b := buckets{lengths: [][2]int{{0, 0}, {1, 3}, {2, 2}, {3, 1}, {3, 3}, {4, 1}, {9, 9}}, batchTokens: 6, accumulate: 2}
	updates := b.epoch(1)
	slices.SortFunc(updates, slices.Compare)
	if got := fmt.Sprint(b.batches(updates[0]), b.batches(updates[1])); got != "[[0 1 2] [3 4]] [[5] [6]]" || len(updates) != 2 {
		t.Errorf("the updates %v have the batches %s", updates, got)
	}
	// The lengths add up to 125, so no fewer batches would do.
	result, err := Fit(t.Context(), newStore(), toy.Loss, toy.Data(50), FitOptions{BatchTokens: 50})
	if foreseen, _ := (FitOptions{BatchTokens: 50}).Updates(toy.Data(50)); err != nil || foreseen != 3 || result.Epochs[0].Updates != 3 {
		t.Errorf("%d updates were foreseen, and the run gave %+v and %v", foreseen, result.Epochs, err)
	}
}

func TestFitLearnsAndTracesOnlyInTheFirstEpoch(t *testing.T) {
	var traces []int
	result, err := Fit(t.Context(), newStore(), toy.Loss, toyData, FitOptions{
		Options: Options{Rate: 0.05}, Epochs: 12, BatchSize: 4,
		OnEpoch: func(r Result) error {
			traces = append(traces, r.Stats.Traces)
			return nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	first, last := result.Epochs[0], result.Epochs[11]
	if last.Loss > first.Loss/3 || last.Weight != 41 || last.Updates != 60 || result.BestEpoch != 12 {
		t.Errorf("the first epoch is %+v, the last %+v and the best %d", first, last, result.BestEpoch)
	}
	if traces[0] == 0 || traces[0] != traces[11] {
		t.Errorf("traces after each epoch: %v", traces)
	}
}

func TestBestEpochPlateauAndEarlyStop(t *testing.T) {
	for _, sign := range []float64{1, -1} {
		s := newSession()
		s.options.Schedule, s.options.Plateau = Schedule{}, Plateau{Factor: 0.5}
		s.options.Epochs, s.options.StopAfter, s.options.Maximize = 9, 2, sign < 0
		s.options.Dev = scripted(5*sign, 6*sign, 3*sign, 3*sign, 4*sign)
		s.mustFit(t)
		var rates []float64
		for _, epoch := range s.result.Epochs {
			rates = append(rates, epoch.Rate)
		}
		wantClose(t, rates, []float64{0.05, 0.05, 0.025, 0.025, 0.0125}, 0)
		if s.result.BestEpoch != 3 || !s.result.Stopped {
			t.Errorf("%+v", s.result)
		}
		wantClose(t, s.weights(), s.scored[2], 0)
	}
}

func TestTheLossDecidesBetweenEpochsThatTie(t *testing.T) {
	s, losses := newSession(), []float64{4, 3, 2, 2.5, 1}
	s.options.Schedule, s.options.Plateau = Schedule{}, Plateau{Factor: 0.5}
	s.options.Epochs, s.options.StopAfter, s.options.Metric = 9, 3, "errors"
	s.options.Dev = func(context.Context) (scores map[string]float64, _ error) {
		scores, losses = map[string]float64{"errors": 100, "loss": losses[0]}, losses[1:]
		return scores, nil
	}
	s.mustFit(t)
	if r := s.result; len(r.Epochs) != 4 || !r.Stopped || r.BestEpoch != 3 || r.Epochs[3].Rate != r.Epochs[0].Rate {
		t.Errorf("got %+v, want a stop after 4 epochs at one rate, with the third the best", r)
	}
}

func TestAverageIsScoredAndKeptButNotTrained(t *testing.T) {
	plain := newSession()
	plain.options.Dev, plain.options.Plateau, plain.options.Average = nil, Plateau{}, 0
	feed, _ := toyData.Feed([]int{0}, 1)
	if _, err := nn.NewFunction(plain.store, func(s *nn.Scope) nn.Tree { return nn.Leaf(nn.Div(toy.Loss(s))) }).Run(t.Context(), feed); err != nil {
		t.Fatal(err)
	}
	want := plain.weights()
	plain.options.OnStep = func(p Progress) {
		decay := min(0.6, float64(1+p.Update)/float64(10+p.Update))
		for i, w := range plain.weights() {
			want[i] = decay*want[i] + (1-decay)*w
		}
	}
	plain.mustFit(t)

	averaged := newSession()
	averaged.options.Dev, averaged.options.Plateau, averaged.options.Average = nil, Plateau{}, 0.6
	averaged.mustFit(t)
	wantClose(t, averaged.weights(), want, 1e-6)
	wantClose(t, averaged.scored[3], want, 1e-6)
	if !slices.Equal(averaged.steps, plain.steps) {
		t.Error("averaging changed the updates")
	}
}

func TestAccumulationEqualsALargerBatch(t *testing.T) {
	whole, parts := newSession(), newSession()
	whole.options.BatchSize = 6
	parts.options.BatchSize, parts.options.Accumulate = 2, 3
	wantClose(t, parts.mustFit(t).weights(), whole.mustFit(t).weights(), 1e-5)
}

// alteredData lets a test see, change or refuse each batch.
type alteredData struct {
	toy.Data
	alter func(feed nn.Feed, examples []int, epoch int) error
}

func (d alteredData) Feed(examples []int, epoch int) (nn.Feed, error) {
	feed, _ := d.Data.Feed(examples, epoch)
	return feed, d.alter(feed, examples, epoch)
}

func TestFailuresKeepTheBestModel(t *testing.T) {
	for want, spoil := range map[string]func(*session){
		"update 11: the loss is NaN": func(s *session) {
			s.loss = func(s *nn.Scope) (sum, weight *gorgonia.Node) {
				sum, weight = toy.Loss(s)
				return nn.Mul(sum, nn.Sqrt(s.Input("sign"))), weight
			}
			s.data = alteredData{toyData, func(feed nn.Feed, _ []int, epoch int) error {
				feed["sign"] = nn.NewTensor([]float32{2.5 - float32(epoch)})
				return nil
			}}
		},
		`after epoch 3: the dev score "score" is NaN`: func(s *session) { s.options.Dev = scripted(1, 2, math.NaN()) },
		"after epoch 3: the weights' norm is +Inf": func(s *session) {
			s.options.Average = 0
			s.options.OnStep = func(p Progress) {
				if p.Update == 15 {
					_ = s.store.Set("output/bias", nn.NewTensor([]float32{0, float32(math.Inf(1)), 0}, 3))
				}
			}
		},
	} {
		s := newSession()
		s.options.Dev = scripted(1, 2, 0)
		spoil(s)
		if wantError(t, s.fit().err, want); !errors.Is(s.err, ErrNotFinite) || s.result.BestEpoch != 1 {
			t.Fatalf("%v, with the best epoch %d", s.err, s.result.BestEpoch)
		}
		wantClose(t, s.weights(), s.scored[0], 0)
	}
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	for want, spoil := range map[string]func(*session){
		"Rate":        func(s *session) { s.options.Rate = math.NaN() },
		"ClipNorm":    func(s *session) { s.options.ClipNorm = -1 },
		"Threads":     func(s *session) { s.options.Threads = -1 },
		"Beta2":       func(s *session) { s.options.Optimizer = AdamW{Beta2: 1} },
		"Momentum":    func(s *session) { s.options.Optimizer = RMSProp{Momentum: -1} },
		"Initial":     func(s *session) { s.options.Optimizer = Adagrad{Initial: math.Inf(1)} },
		"nil":         func(s *session) { s.options.Optimizer = (*Adam)(nil) },
		`"step"`:      func(s *session) { s.options.Schedule.Decay = "step" },
		"Updates":     func(s *session) { s.options.Schedule.Decay = DecayCosine },
		"Factor":      func(s *session) { s.options.Plateau.Factor = 2 },
		"Epochs":      func(s *session) { s.options.Epochs = -1 },
		"BatchSize":   func(s *session) { s.options.BatchSize = -1 },
		"Accumulate":  func(s *session) { s.options.Accumulate = math.MaxInt },
		"Average":     func(s *session) { s.options.Average = 1 },
		"need a Dev":  func(s *session) { s.options.Dev = nil },
		"Path":        func(s *session) { s.options.Checkpoint.Resume = true },
		"no examples": func(s *session) { s.data = toy.Data(0) },
		"and a loss":  func(s *session) { s.loss = nil },
		"a store":     func(s *session) { s.store = nil },

		`Metric is "bleu", but the dev scores are ["loss"]`: func(s *session) { s.options.Metric = "bleu" },
		`Metric is "", but the dev scores are ["a" "b"]`: func(s *session) {
			s.options.Dev = func(context.Context) (map[string]float64, error) { return map[string]float64{"a": 1, "b": 2}, nil }
		},
		"no room": func(s *session) { s.options.OnEpoch = func(Result) error { return errors.New("no room") } },
	} {
		s := newSession()
		spoil(s)
		wantError(t, s.fit().err, want)
	}
}
