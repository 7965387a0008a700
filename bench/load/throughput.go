//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
)

const clients = 64

// measureThroughput compares the server with the translate command by CPU time, because the clients
// take their share of the cores. It returns the server's words per second by the clock.
func measureThroughput(ctx context.Context, s *server, w workload, duration time.Duration) (float64, error) {
	if _, err := runClients(ctx, s, w.oneWord, duration/3); err != nil { // a warm-up
		return 0, err
	}
	before, err := s.usage()
	if err != nil {
		return 0, err
	}
	start := time.Now()
	times, err := runClients(ctx, s, w.oneWord, duration)
	seconds := time.Since(start).Seconds()
	after, usageErr := s.usage()
	if err := cmp.Or(err, usageErr); err != nil {
		return 0, err
	}
	words := float64(len(times))
	perCPUSecond := words / (after.cpuSeconds - before.cpuSeconds)
	fmt.Printf("\n%d clients that each send one word\n", clients)
	fmt.Printf("  serve: %.0f words/s, %.0f per CPU second, in groups of %.1f; %v\n",
		words/seconds, perCPUSecond, (after.inputs-before.inputs)/(after.groups-before.groups), times)

	for _, flags := range []string{"", "--threads 1"} {
		baseline, err := translateFile(ctx, w, len(times), flags)
		if err != nil {
			return 0, err
		}
		fmt.Printf("  %s: %.0f words per CPU second, of which the server reaches %.0f%%\n",
			strings.TrimSpace("translate "+flags), baseline, 100*perCPUSecond/baseline)
	}
	return words / seconds, nil
}

// runClients has each client send its next request as soon as it has an answer.
func runClients(ctx context.Context, s *server, exchanges []exchange, duration time.Duration) (latencies, error) {
	var running sync.WaitGroup
	var sent atomic.Int64
	times, failures, end := make([]latencies, clients), make([]error, clients), time.Now().Add(duration)
	for i := range clients {
		running.Go(func() {
			for failures[i] == nil && time.Now().Before(end) {
				failures[i] = times[i].time(func() error { return s.ask(exchanges[int(sent.Add(1))%len(exchanges)]) })
			}
		})
	}
	running.Wait()
	return slices.Concat(times...), cmp.Or(ctx.Err(), cmp.Or(failures...))
}

// translateFile returns the command's words per CPU second. It runs on the list of words once, and
// then with about so many words more, so that the difference leaves out starting and warming up.
func translateFile(ctx context.Context, w workload, words int, flags string) (float64, error) {
	path, more := filepath.Join(w.folder, "words.txt"), words/len(w.words)+1
	var cpu [2]time.Duration
	for i, copies := range []int{1, 1 + more} {
		if err := os.WriteFile(path, []byte(strings.Repeat(strings.Join(w.words, "\n")+"\n", copies)), 0o600); err != nil {
			return 0, errors.WithStack(err)
		}
		cmd := command(ctx, append([]string{"translate", "--model", w.servedPath, path}, strings.Fields(flags)...)...)
		if err := cmd.Run(); err != nil {
			return 0, errors.Wrap(err, "gorgoseq translate")
		}
		cpu[i] = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	return float64(more*len(w.words)) / (cpu[1] - cpu[0]).Seconds(), nil
}
