//go:build mpi

package mpi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/gorgoseq/gorgoseq/train/internal/toy"
)

// The tests start this binary under mpirun, with a job in this variable.
const jobVariable = "GORGOSEQ_TEST_JOB"

var (
	sharedMemory = []string{"--mca", "btl", "self,vader"}
	loopback     = []string{"--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"}
)

// job is 20 updates with dropout. Each epoch has a batch of one example, which leaves ranks idle.
type job struct {
	Float64    bool
	Checkpoint string
	// Fault is what goes wrong on rank 1.
	Fault string
}

// outcome is what rank 0 prints.
type outcome struct {
	Ranks, Updates int
	Weights        []float64
}

func TestMain(m *testing.M) {
	text := os.Getenv(jobVariable)
	if text == "" {
		os.Exit(m.Run())
	}
	err := Run(func(group *train.Group) error {
		var j job
		if err := json.Unmarshal([]byte(text), &j); err != nil {
			return err
		}
		result, err := j.fit(group)
		if err != nil || group.Rank() != 0 {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(result)
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, "failed:", err)
		os.Exit(1)
	}
}

// faultyData goes wrong in the third epoch.
type faultyData struct {
	toy.Data
	fault string
}

func (d faultyData) Feed(examples []int, epoch int) (nn.Feed, error) {
	switch {
	case epoch == 3 && d.fault == "error":
		return nil, errors.New("the disk is on fire")
	case epoch == 3 && d.fault == "kill":
		return nil, syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	return d.Data.Feed(examples, epoch)
}

func (j job) fit(group *train.Group) (outcome, error) {
	if group.Rank() != 1 {
		j.Fault = ""
	}
	if j.Fault == "early" {
		return outcome{}, errors.New("no such corpus")
	}
	result := outcome{Ranks: group.Size()}
	store := nn.NewStore(nn.StoreOptions{Seed: 3, Float64: j.Float64})
	_, err := train.Fit(context.Background(), store, toy.Loss, faultyData{17, j.Fault}, train.FitOptions{
		Options: train.Options{Rate: 0.05, ClipNorm: 0.4, Threads: 1},
		Epochs:  4, BatchSize: 4, Group: group,
		Checkpoint:   train.Checkpoint{Path: j.Checkpoint, Resume: j.Checkpoint != ""},
		Fingerprints: map[string]string{"corpus": strconv.FormatBool(j.Fault == "differ")},
		OnStep:       func(train.Progress) { result.Updates++ },
	})
	result.Weights = toy.Weights(store)
	return result, err
}

// launch runs a job on this machine alone, and returns what it wrote to standard error if it failed.
func (j job) launch(t *testing.T, ranks int, transport []string) (result outcome, failure string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	text, _ := json.Marshal(j)
	command := exec.CommandContext(ctx, "mpirun", slices.Concat([]string{
		"--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1",
		"--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo", "--mca", "pml", "ob1",
	}, transport, []string{"-n", strconv.Itoa(ranks), os.Args[0]})...)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) } // so that it ends its ranks
	command.Env = append(os.Environ(), jobVariable+"="+string(text))
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if ctx.Err() != nil {
		t.Fatalf("the job hung: %s", &stderr)
	}
	if err != nil {
		return result, fmt.Sprintf("%v: %s", err, &stderr)
	}
	if err := json.Unmarshal(stdout, &result); err != nil {
		t.Fatalf("%v in %q", err, stdout)
	}
	return result, ""
}

// wantOneProcess launches a job, and compares it with an unbroken run in this process.
func (j job) wantOneProcess(t *testing.T, ranks int, transport []string, updates int) {
	t.Helper()
	want, err := job{Float64: j.Float64}.fit(nil)
	if err != nil {
		t.Fatal(err)
	}
	got, failure := j.launch(t, ranks, transport)
	if failure != "" {
		t.Fatal(failure)
	}
	distance := toy.Distance(got.Weights, want.Weights)
	if distance > 1e-4 || got.Ranks != ranks || got.Updates != updates {
		t.Errorf("%d updates on %d ranks, want %d on %d; the weights are %g from one process's",
			got.Updates, got.Ranks, updates, ranks, distance)
	}
	t.Logf("%d ranks are within %g of one process", ranks, distance)
}

func TestRanksMatchOneProcess(t *testing.T) {
	for name, transport := range map[string][]string{"shared memory": sharedMemory, "tcp": loopback} {
		t.Run(name, func(t *testing.T) {
			job{}.wantOneProcess(t, 2, transport, 20)
			job{}.wantOneProcess(t, 3, transport, 20)
		})
	}
	t.Run("float64", func(t *testing.T) { job{Float64: true}.wantOneProcess(t, 2, sharedMemory, 20) })
}

func TestAFailureEndsTheJobWithOneMessage(t *testing.T) {
	for fault, want := range map[string]string{
		"early":  "failed: rank 1: no such corpus",
		"differ": "failed: the ranks differ: corpus is false on rank 0 but true on rank 1",
		"error":  "failed: rank 1: reading a batch: the disk is on fire",
	} {
		if _, got := (job{Fault: fault}).launch(t, 2, sharedMemory); !strings.Contains(got, want) || strings.Count(got, "failed:") != 1 {
			t.Errorf("%s: %q, want %q once", fault, got, want)
		}
	}
}

func TestAKilledRankEndsTheJobAndResumeFinishesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.checkpoint")
	if _, failure := (job{Checkpoint: path, Fault: "kill"}).launch(t, 2, loopback); failure == "" {
		t.Fatal("the job succeeded")
	}
	// Rank 0 may be ended before or after it has written the second epoch's checkpoint.
	result, failure := job{Checkpoint: path}.launch(t, 3, sharedMemory)
	if failure != "" || result.Updates != 10 && result.Updates != 15 {
		t.Fatalf("%d updates after resuming; %s", result.Updates, failure)
	}
	job{Checkpoint: path}.wantOneProcess(t, 2, loopback, 0)
}
