package search_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/search"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/transformer"
	"gorgonia.org/gorgonia"
)

var joinedTask = seq2seq.Task{SourceVocabulary: 9, TargetVocabulary: 9, Start: 1, End: 2, Unknown: 3}

func recurrent(mechanism attention.Mechanism) seq2seq.Model {
	return seq2seq.Model{
		Embedding: 4, Encoder: rnn.Spec{Cell: rnn.GRU{Units: 4}}, Decoder: rnn.Spec{Cell: rnn.LSTM{Units: 8}}, Attention: attention.Spec{Mechanism: mechanism},
	}
}

// predictorOf returns an untrained network, which copies if it is asked to.
func predictorOf(t *testing.T, a seq2seq.Architecture, copies bool) *seq2seq.Predictor {
	network, err := a.Network(joinedTask)
	if err != nil {
		t.Fatal(err)
	}
	if copies {
		network = seq2seq.Copying(network, joinedTask)
	}
	return seq2seq.NewPredictor(nn.NewStore(nn.StoreOptions{Seed: 1}), network)
}

// randomSearch has one or two sentences, numbered from first. Equal seeds give equal searches.
func randomSearch(t *testing.T, members []*seq2seq.Predictor, width, first int) *search.Search {
	random := rand.New(rand.NewPCG(uint64(first), 1))
	var sources, copies [][]int
	var sentences []search.Sentence
	for range 1 + random.IntN(2) {
		source := []int{4 + random.IntN(5), 3, 4 + random.IntN(5), 5, 6, 7, 8, 4, 2}[3*random.IntN(3):]
		own := append([]int{joinedTask.TargetVocabulary}, source[1:]...) // the first token has no id
		sources, copies = append(sources, source), append(copies, own)
		sentences = append(sentences, search.Sentence{Limit: 3 + random.IntN(12), SourceLength: len(source), Constraint: seq2seq.MinLength(random.IntN(3))})
	}
	steppers := make([]search.Stepper, len(members))
	for i, p := range members {
		var err error
		if steppers[i], err = p.Start(t.Context(), seq2seq.SourceFeed(sources, copies...), seq2seq.StartOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	s, err := search.New(search.Ensemble(steppers...), sentences, search.Options{
		Start: 1, End: 2, Unknown: 3, Banned: []int{0}, Width: width, NBest: 1 + random.IntN(width), Alignments: random.IntN(2) == 0,
		Temperature: float64(random.IntN(3) / 2), Seed: random.Uint64(), CoveragePenalty: float64(random.IntN(2)),
	})
	if err != nil {
		t.Fatal(err)
	}
	search.Renumber(s, first)
	return s
}

// stepInto takes at most so many steps.
func stepInto(t *testing.T, found map[int][]search.Hypothesis, s *search.Search, steps int) {
	for ; steps > 0 && !s.Done(); steps-- {
		progress, err := s.Step(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range progress {
			found[p.Sentence] = p.Hypotheses
		}
	}
}

func TestJoinedSearchesFindWhatEachWouldAlone(t *testing.T) {
	small := transformer.Model{Width: 8, FeedForward: 8, Heads: 2, EncoderLayers: 1, DecoderLayers: 2}
	relative, withCell := small, small
	relative.Positions, withCell.Cell = transformer.Relative, rnn.Spec{Cell: rnn.GRU{Units: 8}}
	transducer := seq2seq.Transducer{Embedding: 4, Hidden: 4, Encoder: rnn.Spec{Cell: rnn.GRU{Units: 4}}, Decoder: rnn.Spec{Cell: rnn.GRU{Units: 4}}}
	for name, members := range map[string][]*seq2seq.Predictor{
		"luong": {predictorOf(t, recurrent(nil), false)}, "monotonic": {predictorOf(t, recurrent(attention.BahdanauMonotonic{}), true)},
		"relative": {predictorOf(t, relative, false)}, "cell": {predictorOf(t, withCell, false)}, "transducer": {predictorOf(t, transducer, true)},
		"ensemble": {predictorOf(t, small, false), predictorOf(t, recurrent(attention.Bahdanau{}), true)},
	} {
		for _, width := range []int{1, 3} {
			got, want, joins := map[int][]search.Hypothesis{}, map[int][]search.Hypothesis{}, 0
			running := randomSearch(t, members, width, 0)
			stepInto(t, want, randomSearch(t, members, width, 0), 100)
			for i := 1; i < 12; i++ {
				stepInto(t, want, randomSearch(t, members, width, 2*i), 100)
				newcomer := randomSearch(t, members, width, 2*i)
				stepInto(t, got, running, i%3)
				if stepInto(t, got, newcomer, i%2); i%4 == 0 || running.Done() {
					running, newcomer = newcomer, running
				}
				if newcomer.Done() {
					continue
				}
				if joins++; !search.CanJoin(running, newcomer) || search.Join(running, newcomer) != nil {
					t.Fatalf("%s: search %d cannot join", name, i)
				}
			}
			if stepInto(t, got, running, 100); joins < 5 || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, width %d: after %d joins, the results differ", name, width, joins)
			}
		}
	}
}

func TestSearchesThatCannotJoin(t *testing.T) {
	padded := []*seq2seq.Predictor{predictorOf(t, recurrent(attention.Luong{PaddingScore: new(0.0)}), false)}
	plain := []*seq2seq.Predictor{predictorOf(t, recurrent(nil), false)}
	stepped := randomSearch(t, padded, 1, 0)
	stepInto(t, map[int][]search.Hypothesis{}, stepped, 1)
	for name, c := range map[string]struct {
		a, b *search.Search
		want bool
	}{
		"equal shapes":  {randomSearch(t, padded, 1, 0), randomSearch(t, padded, 1, 0), true},
		"other lengths": {randomSearch(t, padded, 1, 0), randomSearch(t, padded, 1, 2), false},
		"other steps":   {randomSearch(t, padded, 1, 0), stepped, false},
		"other widths":  {randomSearch(t, plain, 1, 0), randomSearch(t, plain, 2, 0), false},
		"other models":  {randomSearch(t, plain, 1, 0), randomSearch(t, padded, 1, 0), false},
	} {
		if got := search.CanJoin(c.a, c.b); got != c.want {
			t.Errorf("%s: CanJoin is %v", name, got)
		}
	}
}

func TestTheLastSentenceFillsTheGapOfOneThatEnds(t *testing.T) {
	p := predictorOf(t, recurrent(attention.Luong{}), false)
	sources, found := [][]int{{4, 2}, {5, 6, 2}, {7, 2}, {8, 4, 2}}, [2]map[int][]search.Hypothesis{{}, {}}
	for i, wantOrder := range [][]int{{1, 2, 3}, {3, 1, 2}} {
		stepper, err := p.Start(t.Context(), seq2seq.SourceFeed(sources), seq2seq.StartOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if i == 1 {
			search.FillGaps(stepper)
		}
		long := search.Sentence{Limit: 3, Constraint: seq2seq.MinLength(2)}
		s, err := search.New(stepper, []search.Sentence{{Limit: 1}, long, long, long}, search.Options{Start: 1, End: 2, Width: 1})
		if err != nil {
			t.Fatal(err)
		}
		stepInto(t, found[i], s, 2)
		progress, err := s.Step(t.Context())
		var order []int
		for _, ended := range progress {
			order, found[i][ended.Sentence] = append(order, ended.Sentence), ended.Hypotheses
		}
		if err != nil || !reflect.DeepEqual(order, wantOrder) {
			t.Errorf("the sentences are in the order %v, want %v: %v", order, wantOrder, err)
		}
	}
	if !reflect.DeepEqual(found[0], found[1]) {
		t.Errorf("filling gaps gives %v, want %v", found[1], found[0])
	}
}

func TestAnInt8SearchHoldsItsKeysAndValuesNarrowly(t *testing.T) {
	network, err := transformer.Model{Width: 16, FeedForward: 8, Heads: 2, EncoderLayers: 1, DecoderLayers: 2}.Network(joinedTask)
	if err != nil {
		t.Fatal(err)
	}
	store := nn.NewStore(nn.StoreOptions{Seed: 1})
	spy := &spying{Network: seq2seq.Copying(network, joinedTask)}
	members := []*seq2seq.Predictor{seq2seq.NewPredictor(store, spy)}
	scores := func() (all []float64) {
		d, err := members[0].Start(t.Context(), seq2seq.SourceFeed([][]int{{4, 5, 6}}, []int{4, 5, 6}), seq2seq.StartOptions{})
		for id := 4; id < 9 && err == nil; id++ {
			var p search.Prediction
			if p, err = d.Step(t.Context(), []int{id}); err == nil {
				all = append(all, nn.Float64s(p.Logits)[1:9]...)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		return all
	}
	want, wide := scores(), spy.sizes
	if err := store.Quantize(); err != nil {
		t.Fatal(err)
	}
	got := scores()
	if spy.sizes[0] != wide[0]/2 || spy.sizes[1] != wide[1]/2 || !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 0.1 }) {
		t.Errorf("the sizes went from %v to %v, and the logits from %v to %v", wide, spy.sizes, want, got)
	}
	if fallbacks := members[0].Stats().Fallbacks; len(fallbacks) > 0 {
		t.Errorf("%v have no kernel", fallbacks)
	}
}

// spying notes the floats in a step's memory, and the width of a cache's pool.
type spying struct {
	seq2seq.Network
	sizes [2]int
}

func (n *spying) NarrowMemory(memory nn.Tree) nn.Tree { return search.NarrowMemory(n.Network, memory) }

func (n *spying) Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	n.sizes = [2]int{0, nn.Dim(op.CacheOperands(state.Field("layers").At(0).Leaf())[0], 1)}
	for _, leaf := range memory.At(0).Field("layers").Leaves() {
		n.sizes[0] += leaf.Shape().TotalSize()
	}
	return n.Network.Step(s, ids, memory, state)
}
