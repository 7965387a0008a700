package search

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/engine/weights"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

const wideVocabulary, wideUnits = 1 << 16, weights.ScreenedWeights >> 16

// wide is a network that is nearly all output layer. If that is not tied, it has a bias.
type wide struct{ isTied, keepsLogits bool }

func (w wide) Start(s *nn.Scope) (memory, state nn.Tree) {
	return nn.List[*gorgonia.Node](), nn.Leaf(nn.Gather(s.Param("source", nn.InitNormal(1), 9, wideUnits), s.Input("ids")))
}

func (w wide) Step(s *nn.Scope, ids *gorgonia.Node, _, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	h := nn.Sin(nn.Mul(state.Leaf(), nn.ExpandDims(nn.Shift(nn.Cast(ids, s.Dtype()), 3), 1)))
	if w.isTied {
		embedding := s.Param("kernel", nn.InitNormal(0.6), wideVocabulary, wideUnits)
		h = nn.Sin(nn.Add(h, nn.Gather(embedding, ids)))
		logits = nn.MatMulTransposed(h, embedding)
	} else {
		logits = nn.Add(nn.MatMul(h, s.Param("kernel", nn.InitNormal(0.6), wideUnits, wideVocabulary)), s.Param("bias", nn.InitNormal(1), wideVocabulary))
	}
	if w.keepsLogits {
		h = nn.Add(h, nn.Slice(logits, 1, 0, wideUnits))
	}
	return logits, nil, nn.Leaf(h)
}

// searchWide also reports whether its last step left the output layer to it.
func searchWide(t *testing.T, p *Predictor, ids []int, c Constraint, o Options) ([][]Hypothesis, bool) {
	d, err := p.Start(t.Context(), nn.Feed{"ids": nn.NewTensor(ids, len(ids))}, 0, false)
	if err != nil {
		t.Fatal(err)
	}
	o.Start, o.End, o.NBest = 1, 2, o.Width
	s, err := New(d, slices.Repeat([]Sentence{{Limit: 3, Constraint: c}}, len(ids)), o)
	found := make([][]Hypothesis, len(ids))
	for err == nil && !s.Done() {
		var progress []Progress
		progress, err = s.Step(t.Context())
		for _, p := range progress {
			found[p.Sentence] = p.Hypotheses
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return found, s.deferral.Layer != nil
}

// reloaded returns a store as a file gives it, whose matrices a screen may take over.
func reloaded(t *testing.T, store *nn.Store) *nn.Store {
	path := t.TempDir() + "/store"
	if err := store.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded, err := nn.LoadStore(path)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestAScreenedSearchFindsWhatAnExactOneDoes(t *testing.T) {
	for _, network := range []wide{{isTied: true}, {}} {
		store, ids := nn.NewStore(nn.StoreOptions{Seed: 1}), []int{4, 5}
		exact := NewPredictor(store, network, false)
		exact.screens = func() bool { return false }
		favourites, _ := searchWide(t, exact, ids[:1], nil, Options{Width: 8})
		var banned []int
		for _, h := range favourites[0] {
			banned = append(banned, h.IDs...)
		}
		screened := NewPredictor(reloaded(t, store), network, false)
		screened.screens = func() bool { return true }
		for _, c := range []struct {
			Options
			Constraint
			isExact bool
		}{
			{}, {Options: Options{Width: 3, Probe: 9, RepetitionPenalty: 2}}, {Options: Options{Banned: banned, Renormalize: true}},
			{Constraint: StartWith([]int{7, 8, 9}, nil), isExact: true}, {Options: Options{Temperature: 2}, isExact: true},
		} {
			want, _ := searchWide(t, exact, ids, c.Constraint, c.Options)
			got, wasLeft := searchWide(t, screened, ids, c.Constraint, c.Options)
			alone, _ := searchWide(t, screened, ids[1:], c.Constraint, c.Options)
			isClose := func(a, b Hypothesis) bool {
				return slices.Equal(a.IDs, b.IDs) && math.Abs(a.Score-b.Score) < 1e-3 && a.Probed == b.Probed
			}
			if !slices.EqualFunc(slices.Concat(got...), slices.Concat(want...), isClose) || c.isExact && !reflect.DeepEqual(got, want) {
				t.Errorf("%+v, %+v: found %v, want %v", network, c, got, want)
			}
			if wasLeft != (c.Temperature == 0) || !reflect.DeepEqual(alone[0], got[1]) {
				t.Errorf("%+v, %+v: the layer was left: %t; found %v alone and %v in a batch", network, c, wasLeft, alone[0], got[1])
			}
		}

		network.keepsLogits = true
		reading := NewPredictor(store, network, false)
		reading.screens = screened.screens
		if _, wasLeft := searchWide(t, reading, ids, nil, Options{}); wasLeft {
			t.Error("logits that the state reads were left unwritten")
		}
	}
}
