package main

import (
	"strings"
	"testing"
)

func quick(task string) settings {
	return settings{sizeName: "g2p", task: task, threads: 1}
}

func TestTasksRunOnKernels(t *testing.T) {
	quantized := quick("latency")
	quantized.int8 = true
	stock := quick("train")
	stock.cell = "stocklstm"
	transformer := quick("train")
	transformer.sizeName, transformer.override.batch = "tiny", 2
	for _, c := range []struct {
		settings
		flops int // as the peer reports them
	}{
		{quick("train"), 6813696}, {quick("greedy"), 2271232}, {quick("beam"), 8088371}, {quantized, 2271232}, {stock, 6813696},
		{transformer, 15839232},
	} {
		w, err := newWorkload(t.Context(), c.settings)
		if err == nil {
			err = w.call(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
		if r := w.report([]float64{1}); r.FLOPsPerToken != c.flops || len(r.Fallbacks) > 0 || w.store.Quantized() != c.int8 {
			t.Errorf("%+v: %+v, want %d FLOPs per token and no fallbacks", c.settings, r, c.flops)
		}
	}
}

func TestReportUsesTheMedianCall(t *testing.T) {
	for task, want := range map[string]float64{"greedy": 32 * 10 / 2.5, "beam": 16 / 2.5, "latency": 2500} {
		w, err := newWorkload(t.Context(), quick(task))
		if err != nil {
			t.Fatal(err)
		}
		if r := w.report([]float64{1, 2, 3, 9}); r.Value != want || r.P99MS != 9000 {
			t.Errorf("%s: %+v, want the value %v and a 99th percentile of 9 s", task, r, want)
		}
	}
}

func TestAPacedBenchmarkAnswersEachRequest(t *testing.T) {
	s, out := quick("latency"), new(strings.Builder)
	s.paced = true
	if err := benchmark(t.Context(), s, strings.NewReader("\n\n"), out); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); !strings.HasPrefix(got, "\n{") || strings.Count(got, "share_of_ceiling") != 2 {
		t.Errorf("got %q, want an empty line and two reports", got)
	}
}

func TestUnknownSettingsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*settings){
		"unknown size": func(s *settings) { s.sizeName = "huge" },
		"unknown task": func(s *settings) { s.task = "gemm" },
		"unknown cell": func(s *settings) { s.cell = "none" },
		"for mt":       func(s *settings) { s.sizeName, s.attention = "tiny", "luong" },
		"for decoding": func(s *settings) { s.int8 = true },
	} {
		s := quick("train")
		spoil(&s)
		if _, err := newWorkload(t.Context(), s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}
