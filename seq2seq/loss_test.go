package seq2seq_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
)

func TestSequenceLossSmoothsAndIgnoresPadding(t *testing.T) {
	got := compute(t, func(s *nn.Scope) nn.Tree {
		logits := constant(s, append(logs(0.8, 0.2), math.NaN(), math.Inf(1)), 1, 2, 2)
		loss := seq2seq.SequenceLoss(logits, constant(s, []int{0, -1}, 1, 2), constant(s, []bool{true, false}, 1, 2),
			seq2seq.LossOptions{Reduction: seq2seq.Average, Smoothing: 0.2})
		return nn.List(nn.Leaf(loss), nn.Gradients(loss, nn.Leaf(logits)))
	}).Leaves()
	want := -0.9*math.Log(0.8) - 0.1*math.Log(0.2)
	if !near(nn.Float64s(got[0]), []float64{want}, 1e-12) || !near(nn.Float64s(got[1]), []float64{-0.1, 0.1, 0, 0}, 1e-12) {
		t.Errorf("loss %v and gradient %v, want %v and none for the padding", got[0], got[1], want)
	}
}

func TestRegressionLosses(t *testing.T) {
	got := compute(t, func(s *nn.Scope) nn.Tree {
		predictions, weights := s.Zeros(1, 3, 2), constant(s, []float64{1, 3, 0}, 1, 3)
		targets := constant(s, []float64{1, -3, 2, 0, math.NaN(), 9}, 1, 3, 2)
		l2 := seq2seq.L2Loss(predictions, targets, weights, seq2seq.Average)
		return nn.List(
			nn.Leaf(seq2seq.L1Loss(predictions, targets, weights, 0)),
			nn.Leaf(seq2seq.L1Loss(predictions, targets, weights, seq2seq.SumTime)),
			nn.Leaf(l2), nn.Gradients(l2, nn.Leaf(predictions)))
	})
	for i, want := range [][]float64{{2, 3, 0}, {2.5}, {2.75}, {-0.25, 0.75, -1.5, 0, 0, 0}} {
		if values := nn.Float64s(got.Leaves()[i]); !near(values, want, 1e-12) {
			t.Errorf("result %d is %v, want %v", i, values, want)
		}
	}
}

func TestReductionsDoNotMix(t *testing.T) {
	_, err := attempt(t, func(s *nn.Scope) nn.Tree {
		x := s.Zeros(1, 1)
		return nn.Leaf(seq2seq.L1Loss(x, x, x, seq2seq.AverageTime|seq2seq.SumBatch))
	})
	if err == nil || !strings.Contains(err.Error(), "only Average flags") {
		t.Errorf("error %v", err)
	}
}

func TestTileBatchKnowsKinds(t *testing.T) {
	got := compute(t, func(s *nn.Scope) nn.Tree {
		pair := []int{1, 2}
		return seq2seq.TileBatch(nn.List(
			nn.Leaf(constant(s, pair, 2)), nn.LeafOf(nn.KindShared, constant(s, pair, 2)),
			nn.LeafOf(nn.KindHistory, constant(s, []int{1, 2, 3, 4}, 2, 2))), 2)
	})
	for i, want := range [][]int{{1, 1, 2, 2}, {1, 2}, {1, 1, 2, 2, 3, 3, 4, 4}} {
		if values := nn.Data[int](got.Leaves()[i]); !slices.Equal(values, want) {
			t.Errorf("leaf %d is %v, want %v", i, values, want)
		}
	}
}
