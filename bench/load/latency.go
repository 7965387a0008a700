//go:build unix

package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gorgoseq/gorgoseq/translate"
)

type latencies []time.Duration

func (l *latencies) time(f func() error) error {
	start := time.Now()
	err := f()
	*l = append(*l, time.Since(start))
	return err
}

// percentile is in milliseconds.
func (l latencies) percentile(p int) float64 {
	if len(l) == 0 {
		return 0
	}
	slices.Sort(l)
	return 1000 * l[(len(l)-1)*p/100].Seconds()
}

func (l latencies) String() string {
	return fmt.Sprintf("10th percentile %.3f ms, median %.3f ms, 99th %.3f ms", l.percentile(10), l.percentile(50), l.percentile(99))
}

// measureLatency compares one client with direct calls on the same words. They take turns in blocks,
// so that both meet the same noise and neither pays for waking a machine that the other left idle.
func measureLatency(ctx context.Context, s *server, w workload, duration time.Duration) error {
	const block = 50
	var direct, served, empty latencies
	ways := []struct {
		times *latencies
		call  func(word int) error
	}{
		{&direct, func(word int) error {
			_, err := w.model.Translate(ctx, w.words[word:word+1], translate.Options{})
			return err
		}},
		{&served, func(word int) error { return s.ask(w.oneWord[word]) }},
		{&empty, func(int) error {
			_, err := readAll(s.client.Get(s.url + "/healthz"))
			return err
		}},
	}
	for first, end := 0, time.Now().Add(duration); time.Now().Before(end); first += block {
		for _, way := range ways {
			for i := first; i < first+block; i++ {
				if err := way.times.time(func() error { return way.call(i % len(w.words)) }); err != nil {
					return err
				}
			}
		}
	}
	fmt.Printf("\none client, %d words\n  Model.Translate: %v\n  serve: %v\n  /healthz: %v\n", len(served), direct, served, empty)
	fmt.Printf("  the server adds %.3f ms to the median\n", served.percentile(50)-direct.percentile(50))
	return nil
}
