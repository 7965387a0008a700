package seq2seq_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/seq2seq"
)

func TestFirstIdsAreFedAndCountedButNotScored(t *testing.T) {
	r, first := randomRule(1, 4), []int{2, 3}
	afterFirst := func(sentence int, prefix []int) []float64 {
		return r(sentence, slices.Concat([]int{1}, first, prefix[1:]))
	}
	options := seq2seq.SearchOptions{Start: 1, First: first, Width: 64, NBest: 64, LengthPenalty: 2, ForceEnd: true}
	got := search(t, newTable(r, 0), limits(3), options)[0]
	want := everyHypothesis(afterFirst, 3, 0)
	if len(got) != len(want) {
		t.Fatalf("%d hypotheses, want %d", len(got), len(want))
	}
	for _, h := range got {
		w := want[slices.IndexFunc(want, func(w seq2seq.Hypothesis) bool { return slices.Equal(w.IDs, h.IDs) })]
		length := float64(len(first) + len(h.IDs) + 1)
		if !near([]float64{h.LogProbability, h.Score}, []float64{w.LogProbability, w.LogProbability / (length * length)}, 1e-12) {
			t.Errorf("got %+v, want the log-probability %v", h, w.LogProbability)
		}
	}
}

func TestEarlyStoppingTakesTheFirstHypothesesToEnd(t *testing.T) {
	// The end is always second best, so one hypothesis ends at each step, and a live one always outscores it.
	r := func(int, []int) []float64 { return []float64{math.Log(0.3), math.Log(0.6), math.Log(0.1)} }
	for early, steps := range map[bool]int{true: 2, false: 8} {
		model := newTable(r, 0)
		search(t, model, limits(8), seq2seq.SearchOptions{Width: 2, LengthPenalty: 1, EarlyStopping: early})
		if len(model.sizes) != steps {
			t.Errorf("with EarlyStopping %v the search took %d steps, want %d", early, len(model.sizes), steps)
		}
	}
}
