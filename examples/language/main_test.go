package main

import (
	"io"
	"log"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/train"
	"gorgonia.org/gorgonia"
)

var silent = log.New(io.Discard, "", 0)

// plain starts every window from zeros, and reports nothing further.
func plain(s *nn.Scope) (sum, weight *gorgonia.Node) {
	outcome := objective(s, nn.Tree{})
	return outcome.Sum, outcome.Weight
}

func TestTheModelCompletesASentence(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), log.New(&out, "", 0)); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "\nan otter swims in the river.\n") {
		t.Errorf("no whole sentence in:\n%s", &out)
	}
}

func TestTheStateLowersTheLoss(t *testing.T) {
	data := windows{text: tales(300), streams: 16, length: 4}
	with, err := train.FitObjective(t.Context(), nn.NewStore(nn.StoreOptions{}), objective, data, fitOptions(data, 2, silent))
	if err != nil {
		t.Fatal(err)
	}
	without, err := train.Fit(t.Context(), nn.NewStore(nn.StoreOptions{}), plain, data, fitOptions(data, 2, silent))
	if err != nil {
		t.Fatal(err)
	}
	if got := with.Epochs[1]; got.Loss > 0.6*without.Epochs[1].Loss || got.Values["accuracy"] < 0.85 {
		t.Errorf("with the state %+v, and without %+v", got, without.Epochs[1])
	}
}

// BenchmarkTruncatedAgainstPlain alternates the two, and reports the median ratio of their times
// for an epoch after the first, which traces.
func BenchmarkTruncatedAgainstPlain(b *testing.B) {
	data := windows{text: tales(600), streams: 32, length: 32}
	options := fitOptions(data, 2, silent)
	options.Threads = 1
	seconds := func(r train.Result, err error) float64 {
		if err != nil {
			b.Fatal(err)
		}
		return r.Epochs[1].Seconds
	}
	var ratios []float64
	for b.Loop() {
		truncated := seconds(train.FitObjective(b.Context(), nn.NewStore(nn.StoreOptions{}), objective, data, options))
		ratios = append(ratios, truncated/seconds(train.Fit(b.Context(), nn.NewStore(nn.StoreOptions{}), plain, data, options)))
	}
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], "truncated/plain")
}
