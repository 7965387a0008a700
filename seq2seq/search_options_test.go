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

func TestEachStopEndsTheSearchAtItsOwnStep(t *testing.T) {
	// One hypothesis ends at each step, with the probabilities 0.1, 0.225, 0.169, 0.127 and so on. The
	// best live one has 0.9, 0.675, 0.506, 0.380, 0.285, 0.214 and 0.160.
	r := func(_ int, prefix []int) []float64 {
		if len(prefix) == 1 {
			return []float64{math.Log(0.1), math.Log(0.9)}
		}
		return []float64{math.Log(0.25), math.Log(0.75)}
	}
	for stop, steps := range map[seq2seq.Stop]int{seq2seq.StopAtOnce: 2, seq2seq.StopAtBest: 6, seq2seq.StopAtWorst: 7} {
		model := newTable(r, 0)
		if search(t, model, limits(20), seq2seq.SearchOptions{Width: 2, Stop: stop}); len(model.sizes) != steps {
			t.Errorf("Stop %d took %d steps, want %d", stop, len(model.sizes), steps)
		}
	}
}
