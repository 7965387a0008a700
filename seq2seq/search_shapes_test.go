package seq2seq_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"gorgonia.org/gorgonia"
)

func randomSources(random *rand.Rand, count, shortest, longest int) [][]int {
	all := make([][]int, count)
	for i := range all {
		for range shortest + random.IntN(longest-shortest+1) {
			all[i] = append(all[i], 2+random.IntN(vocabulary-2))
		}
	}
	return all
}

func searchBatch(t *testing.T, p *seq2seq.Predictor, options seq2seq.SearchOptions, limit int, sources [][]int) [][]seq2seq.Hypothesis {
	t.Helper()
	sentences := make([]seq2seq.Sentence, len(sources))
	for i, source := range sources {
		sentences[i] = seq2seq.Sentence{Limit: limit, SourceLength: len(source)}
	}
	options.Start, options.End, options.Threads = start, end, 1
	results, err := p.Search(t.Context(), seq2seq.SourceFeed(sources), sentences, options)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// positionCounter is an output layer that padding would change.
type positionCounter struct{}

func (positionCounter) Logits(s *nn.Scope, r seq2seq.Readout) *gorgonia.Node {
	return nn.Scale(nn.Dense(s, vocabulary, r.Output), float64(nn.Dim(r.Source, 1)))
}

// blurred is a mechanism that embeds one of ours, but attends to padding.
type blurred struct{ attention.Luong }

func (b blurred) Align(s *nn.Scope, prepared nn.Tree, query *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	b.PaddingScore = new(0.0)
	return b.Luong.Align(s, prepared, query, state)
}

// averaging is a network of a user's own that reads the mean of all positions.
type averaging struct{}

func (averaging) Start(s *nn.Scope) (memory, state nn.Tree) {
	return nn.Tree{}, nn.Leaf(nn.Mean(nn.Gather(s.Param("embedding", nn.InitNormal(1), vocabulary, vocabulary), s.Input("source")), 1))
}

func (averaging) Step(_ *nn.Scope, _ *gorgonia.Node, _, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	return nn.Tanh(state.Leaf()), nil, state
}

func TestRoundingShapesChangesNoBit(t *testing.T) {
	models, counting := allModels(), lstmModel()
	counting.Output = positionCounter{}
	models["counting"] = counting
	models["padding score"] = modelOf(rnn.GRU{Units: 4}, rnn.GRU{Units: 8}, attention.Luong{PaddingScore: new(0.0)})
	models["blurred"] = modelOf(rnn.GRU{Units: 4}, rnn.GRU{Units: 8}, blurred{})
	predictors := map[string]*seq2seq.Predictor{"averaging": seq2seq.NewPredictor(nn.NewStore(nn.StoreOptions{}), averaging{})}
	for name, model := range models {
		predictors[name] = model.Predictor(nn.NewStore(nn.StoreOptions{}))
	}
	for name, p := range predictors {
		random := rand.New(rand.NewPCG(1, 1))
		for _, shape := range [][2]int{{1, 5}, {3, 1}, {5, 33}} {
			batch, options := randomSources(random, shape[0], shape[1], shape[1]), seq2seq.SearchOptions{Width: 2, NBest: 2, Alignments: true}
			want := searchBatch(t, p, options, 4, batch)
			options.RoundShapes = true
			if got := searchBatch(t, p, options, 4, batch); !reflect.DeepEqual(got, want) {
				t.Errorf("%s, shape %v: %+v, want %+v", name, shape, got, want)
			}
		}
	}
}

// promising is a network of a user's own that may be padded.
type promising struct{ historian }

func (promising) IgnoresPadding() bool { return true }

func TestAWarmPredictorNeverTraces(t *testing.T) {
	options := seq2seq.SearchOptions{Width: 2, RoundShapes: true}
	p, random := lstmModel().Predictor(nn.NewStore(nn.StoreOptions{})), rand.New(rand.NewPCG(1, 1))
	for _, sentences := range []int{1, 2, 4, 8, 12, 16} {
		for length := 4; length <= 12; length += 4 {
			searchBatch(t, p, options, 2, randomSources(random, sentences, length, length))
		}
	}
	warm := p.Stats().Traces
	for range 100 {
		searchBatch(t, p, options, 6, randomSources(random, 1+random.IntN(16), 1, 1+random.IntN(12)))
	}
	// Six sizes of batch, and three capacities at two widths, for each of three lengths.
	if traces := p.Stats().Traces; traces != warm || warm != (6+3*2)*3 {
		t.Errorf("%d traces to warm up, and %d in the end", warm, traces)
	}

	own := seq2seq.NewPredictor(nn.NewStore(nn.StoreOptions{}), promising{})
	for length := 5; length <= 8; length++ {
		searchBatch(t, own, options, 1, randomSources(random, 1, length, length))
	}
	if traces := own.Stats().Traces; traces != 2 {
		t.Errorf("a network that ignores padding was traced %d times, want once to start and once to step", traces)
	}
}

// marked reads a further entry of its feed, which has the shape of the source.
type marked struct{ promising }

func (m marked) Start(s *nn.Scope) (memory, state nn.Tree) {
	memory, state = m.promising.Start(s)
	return memory, nn.List(state.At(0), nn.Leaf(nn.Add(s.Input("source"), s.Input("marks"))))
}

func TestRoundingPadsEveryEntryOfTheSourcesShape(t *testing.T) {
	feed := seq2seq.SourceFeed([][]int{{2, 3}, {4}, {5, 6}})
	feed["marks"] = nn.NewTensor([]int{10, 20, 30, 0, 40, 50}, 3, 2)
	decoding, err := seq2seq.NewPredictor(nn.NewStore(nn.StoreOptions{}), marked{}).Start(t.Context(), feed, seq2seq.StartOptions{RoundShapes: true})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := nn.Data[int](decoding.State().At(1).Leaf()), []int{12, 23, 0, 0, 34, 0, 0, 0, 45, 56, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("the network read %v, want %v", got, want)
	}
}

// measured notes the most rows that a step was traced for.
type measured struct {
	historian
	rows *int
}

func (m measured) Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (_, _ *gorgonia.Node, _ nn.Tree) {
	*m.rows = max(*m.rows, nn.Dim(ids, 0))
	return m.historian.Step(s, ids, memory, state)
}

func TestAWideBeamOnALongSourceIsSteppedInParts(t *testing.T) {
	const width, positions, steps = 80, 1000, 4
	rows, batch := 0, randomSources(rand.New(rand.NewPCG(1, 1)), 2, positions, positions)
	m := trained{predictor: seq2seq.NewPredictor(nn.NewStore(nn.StoreOptions{Float64: true}), measured{rows: &rows})}
	decoding := m.start(t, 0, batch...)
	slots, err := seq2seq.SearchSlots(t.Context(), decoding, []int{start, start}, seq2seq.SlotOptions{End: end, Width: width, Limit: steps})
	if err != nil || rows*positions > 1<<15 {
		t.Fatalf("error %v; a step had %d rows", err, rows)
	}
	history := nn.Float64s(attention.Histories(decoding.State())[0])
	for _, slot := range []int{0, 31, 32, 79, 80, 159} {
		ids := make([]int, nn.Data[int](slots.Lengths)[slot])
		for step := range ids {
			ids[step] = nn.Data[int](slots.IDs)[step*2*width+slot]
		}
		scores, alignments := m.replay(t, batch[slot/width], ids)
		total := 0.0
		for step, want := range alignments {
			if total += scores[step]; !slices.Equal(history[(step*2*width+slot)*positions:][:positions], want) {
				t.Errorf("slot %d has another history at step %d than its replay", slot, step)
			}
		}
		if got := nn.Float64s(slots.LogProbabilities)[slot]; !near([]float64{got}, []float64{total}, 1e-12) {
			t.Errorf("slot %d has the log-probability %v, and its replay %v", slot, got, total)
		}
	}
}
