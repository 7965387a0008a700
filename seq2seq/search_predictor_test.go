package seq2seq_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

var sources = [][]int{{2}, {6, 5, 4, 3, 2}, {3, 3}, {4, 2, 6}, {5, 6, 2, 2, 3, 4, 5, 6, 2, 3, 4, 5, 6, 2, 3, 4, 5, 6}}

func TestHypothesesEqualTheirReplay(t *testing.T) {
	const coveragePenalty = 0.2
	options := seq2seq.SearchOptions{Width: 4, NBest: 4, LengthPenalty: 1, CoveragePenalty: coveragePenalty, Alignments: true}
	for name, model := range allModels() {
		m := fit(t, model, nn.StoreOptions{Float64: true}, 3, 1)
		for i, hypotheses := range m.search(t, options, sources[:4]...) {
			if len(hypotheses) != 4 {
				t.Fatalf("%s: %d hypotheses, want 4", name, len(hypotheses))
			}
			for _, h := range hypotheses {
				ids := h.IDs
				if !h.Truncated {
					ids = append(ids, end)
				}
				scores, alignments := m.replay(t, sources[i], ids)
				if !near(h.TokenScores, scores, 1e-10) || !near(slices.Concat(h.Alignments...), slices.Concat(alignments...), 1e-10) {
					t.Fatalf("%s: %+v, want the scores %v and alignments %v", name, h, scores, alignments)
				}
				want := h.LogProbability / float64(len(ids))
				for position := range sources[i] {
					coverage := 0.0
					for _, alignment := range alignments {
						coverage += alignment[position]
					}
					want += coveragePenalty * math.Log(min(coverage, 1))
				}
				if !near([]float64{h.Score}, []float64{want}, 1e-10) {
					t.Errorf("%s: score %v, want %v", name, h.Score, want)
				}
			}
		}
	}
}

func TestResultsAreTheSameBitsInAnyBatch(t *testing.T) {
	for name, model := range allModels() {
		m := fit(t, model, nn.StoreOptions{}, 4, 1)
		for _, options := range []seq2seq.SearchOptions{
			{}, {Width: 5, NBest: 5, LengthPenalty: 1, CoveragePenalty: 0.2}, {Width: 3, NBest: 3, Temperature: 1, Seed: 7},
		} {
			options.Alignments, options.Threads = true, 1
			together := m.search(t, options, sources...)
			options.Threads = 2
			reversed := slices.Clone(sources)
			slices.Reverse(reversed)
			for i, backwards := range m.search(t, options, reversed...) {
				want := together[len(sources)-1-i]
				if alone := m.search(t, options, reversed[i])[0]; !reflect.DeepEqual(alone, want) || !reflect.DeepEqual(backwards, want) {
					t.Fatalf("%s, %+v, source %v:\nin a batch %+v\nreversed %+v\nalone %+v", name, options, reversed[i], want, backwards, alone)
				}
			}
		}
	}
}

func TestEmptySourceHasFiniteScores(t *testing.T) {
	m := fit(t, lstmModel(), nn.StoreOptions{}, 1, 1)
	options := seq2seq.SearchOptions{Width: 2, CoveragePenalty: 0.2}
	got := m.search(t, options, sources[3], nil)
	if score := got[1][0].Score; !(score < 0 && score > -100) || !reflect.DeepEqual(got[0], m.search(t, options, sources[3])[0]) {
		t.Errorf("%+v, want a finite score for the empty source, and the other as it is alone", got)
	}
}

func TestGoroutinesShareAPredictor(t *testing.T) {
	m := fit(t, lstmModel(), nn.StoreOptions{}, 2, 1)
	options := seq2seq.SearchOptions{Width: 3, NBest: 3, Alignments: true}
	want := m.search(t, options, sources...)
	m.predictor = m.model.Predictor(m.store) // so that they also race to trace
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			for from := range sources {
				if got := m.search(t, options, sources[from:]...); !reflect.DeepEqual(got, want[from:]) {
					t.Errorf("goroutine %d: %+v, want %+v", i, got, want[from:])
				}
			}
		})
	}
	group.Wait()
}

// historian is a network of a user's own. It keeps an alignment history, returns one node twice as
// its memory, and has a state leaf that it never changes.
type historian struct{}

var historianWrapper = attention.Wrapper{Cell: rnn.GRU{Units: 4}, Mechanisms: []attention.Mechanism{attention.Luong{}}, History: true}

func (historian) Start(s *nn.Scope) (memory, state nn.Tree) {
	source := s.Input("source")
	values := nn.Gather(s.Param("source_embedding", nn.InitNormal(1), vocabulary, 4), source)
	prepared := historianWrapper.Prepare(s, attention.Memory{Values: values, Lengths: s.Input("source_lengths")})
	zero := historianWrapper.Over(prepared).ZeroState(s, nn.Dim(source, 0))
	return nn.List(prepared, prepared), nn.List(zero, nn.Leaf(s.Input("source_lengths")))
}

func (historian) Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	x := nn.Gather(s.Param("target_embedding", nn.InitNormal(1), vocabulary, 4), ids)
	y, next := historianWrapper.Over(memory.At(1)).Step(s, x, state.At(0))
	return nn.Dense(s.In("output"), vocabulary, y, x), attention.Alignments(next)[0], nn.List(next, state.At(1))
}

func newHistorian() trained {
	return trained{predictor: seq2seq.NewPredictor(nn.NewStore(nn.StoreOptions{Seed: 3, Float64: true}), historian{})}
}

func TestOwnNetworkLosesSentencesSafely(t *testing.T) {
	m, options := newHistorian(), seq2seq.SearchOptions{Width: 3, Banned: []int{end}}
	for i, got := range m.search(t, options, sources...) {
		if want := m.search(t, options, sources[i])[0]; !slices.Equal(got[0].IDs, want[0].IDs) || !near(got[0].TokenScores, want[0].TokenScores, 1e-12) {
			t.Errorf("source %d: %+v, want %+v", i, got, want)
		}
	}
}

func searchSlots(t *testing.T, decoding *seq2seq.Decoding, options seq2seq.SlotOptions) seq2seq.Slots {
	t.Helper()
	slots, err := seq2seq.SearchSlots(t.Context(), decoding, []int{start}, options)
	if err != nil {
		t.Fatal(err)
	}
	return slots
}

func TestSlotsHistoryFollowsTheParents(t *testing.T) {
	const width, steps = 4, 6
	m, source := newHistorian(), sources[1]
	decoding := m.start(t, 0, source)
	slots := searchSlots(t, decoding, seq2seq.SlotOptions{End: end, Width: width, Limit: steps, LengthPenalty: 2})
	parents, swapped := nn.Data[int](slots.StepParents), false
	for step := range slices.Chunk(parents, width) {
		swapped = swapped || !slices.IsSorted(step)
	}
	if !swapped || len(parents) != width*steps {
		t.Fatalf("the parents %v must swap ranks over all steps for this test to mean anything", parents)
	}
	history := nn.Float64s(attention.Histories(decoding.State())[0])
	for slot, length := range nn.Data[int](slots.Lengths) {
		ids := make([]int, length)
		for step := range ids {
			ids[step] = nn.Data[int](slots.IDs)[step*width+slot]
		}
		_, alignments := m.replay(t, source, ids)
		for step, want := range alignments {
			inState := history[(step*width+slot)*len(source):][:len(source)]
			reported := nn.Float64s(slots.Alignments)[(slot*steps+step)*len(source):][:len(source)]
			if !near(inState, want, 1e-12) || !near(reported, want, 1e-12) {
				t.Errorf("slot %d, step %d: history %v and alignment %v, want %v", slot, step, inState, reported, want)
			}
		}
	}
}

// counter counts its steps in each row. Token 1 is likelier than End.
type counter struct{}

func (counter) Start(s *nn.Scope) (memory, state nn.Tree) {
	return nn.Tree{}, nn.Leaf(s.Fill(tensor.Int, 0, 1))
}

func (counter) Step(s *nn.Scope, ids *gorgonia.Node, _, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	rows := nn.Dim(ids, 0)
	logits = nn.Broadcast(constant(s, logs(0.3, 0.7), 2), rows, 2)
	return logits, s.Fill(s.Dtype(), 0.125, rows, 1), nn.Leaf(nn.Add(state.Leaf(), nn.Scalar(ids, 1)))
}

func startCounter(t *testing.T) *seq2seq.Decoding {
	return trained{predictor: seq2seq.NewPredictor(nn.NewStore(nn.StoreOptions{Float64: true}), counter{})}.start(t, 0)
}

func TestSlotsImputeFinished(t *testing.T) {
	for impute, want := range map[bool][]int{false: {3, 3, 3}, true: {3, 1, 2}} {
		decoding := startCounter(t)
		slots := searchSlots(t, decoding, seq2seq.SlotOptions{End: end, Width: 3, Limit: 3, ImputeFinished: impute})
		if got := nn.Data[int](decoding.State().Leaf()); !slices.Equal(got, want) || !slices.Equal(nn.Data[int](slots.Lengths), []int{3, 1, 2}) {
			t.Errorf("impute %v: states %v and lengths %v, want states %v", impute, got, slots.Lengths, want)
		}
	}
}

func TestSlotsCoverageInFloat64(t *testing.T) {
	options := seq2seq.SlotOptions{End: end, Width: 2, Limit: 2, CoveragePenalty: 0.1, Coverage: nn.NewTensor([]float64{0.5}, 1, 1)}
	slots := searchSlots(t, startCounter(t), options)
	want := append(logs(0.7, 0.3, 0.49), math.Log(0.3)+0.1*math.Log(0.625))
	if got := nn.Float64s(slots.StepScores); !near(got, want, 1e-14) || !slices.Equal(nn.Float64s(slots.Coverage), []float64{0.75, 0.625}) {
		t.Errorf("scores %v and coverage %v, want scores %v", got, slots.Coverage, want)
	}
}

func TestSlotsRefuse(t *testing.T) {
	for want, options := range map[string]seq2seq.SlotOptions{
		"from 1 to 1024":   {Width: -1},
		"cannot be -1":     {Limit: -1},
		"must be finite":   {CoveragePenalty: math.Inf(1)},
		"has the id 2":     {Limit: 1, End: 2},
		"[1 sentences":     {Coverage: nn.NewTensor([]float64{0, 0}, 2, 1)},
		"has 2 positions,": {Limit: 1, Coverage: nn.NewTensor([]float64{0, 0}, 1, 2)},
	} {
		if _, err := seq2seq.SearchSlots(t.Context(), startCounter(t), []int{start}, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestEmptyBatch(t *testing.T) {
	m := trained{model: lstmModel(), store: nn.NewStore(nn.StoreOptions{})}
	m.predictor = m.model.Predictor(m.store)
	if got := m.search(t, seq2seq.SearchOptions{Width: 2}); len(got) != 0 {
		t.Errorf("results %+v for no sentences", got)
	}
	if sum, weight := m.loss(t); sum != 0 || weight != 0 {
		t.Errorf("loss %v over %v tokens for no pairs", sum, weight)
	}
}

func TestDecodingRefusesWrongRows(t *testing.T) {
	m := newHistorian()
	for want, misuse := range map[string]func(*seq2seq.Decoding) error{
		"do not fill":    func(d *seq2seq.Decoding) error { return d.Keep([]int{0, 0, 1}, 2) },
		"mix or reorder": func(d *seq2seq.Decoding) error { return d.Keep([]int{1, 0}, 1) },
		"no row 2":       func(d *seq2seq.Decoding) error { return d.Keep([]int{0, 2}, 1) },
		"already been searched": func(d *seq2seq.Decoding) error {
			if _, err := seq2seq.Search(t.Context(), d, []seq2seq.Sentence{{Limit: 1}, {Limit: 1}}, seq2seq.SearchOptions{}); err != nil {
				return err
			}
			_, err := d.Step(t.Context(), []int{1, 1})
			return err
		},
		"asked for 3 rows": func(d *seq2seq.Decoding) error {
			_, err := d.Step(t.Context(), []int{1, 1, 1})
			return err
		},
	} {
		if err := misuse(m.start(t, 0, sources[:2]...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

// misplaced takes its steps in a scope that training never used.
type misplaced struct{ speller }

func (m misplaced) Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (_, _ *gorgonia.Node, _ nn.Tree) {
	return m.speller.Step(s.In("decoder"), ids, memory, state)
}

func TestAPredictorAddsNoParametersToATrainedStore(t *testing.T) {
	store, model := nn.NewStore(nn.StoreOptions{}), speller{vocabulary, 2}
	trained{predictor: seq2seq.NewPredictor(store, model)}.search(t, seq2seq.SearchOptions{}, []int{2})
	paths := store.Paths()

	_, err := trained{predictor: seq2seq.NewPredictor(store, misplaced{model})}.start(t, 0, []int{2}).Step(t.Context(), []int{start})
	if err == nil || !strings.Contains(err.Error(), `no parameter "decoder/target/embedding"`) {
		t.Errorf("error %v", err)
	}
	if !slices.Equal(store.Paths(), paths) {
		t.Errorf("the store has %v, want %v", store.Paths(), paths)
	}
}
