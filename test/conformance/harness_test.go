package conformance

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A runner computes a case through the public API. It returns an error if the
// API refuses the case, and uses t for faults of its own. Each run gets a fresh
// copy of the case, which it may change.
type runner func(t *testing.T, c *testCase) (results, error)

// results are compared with the case's. Names that the case lacks are ignored.
type results struct {
	Outputs, Grads tensors
	// Refused holds the errors of a script's steps, by index.
	Refused map[int]error
	// CompareQuirk asks for a case marked as a quirk to be compared all the
	// same, typically after the runner has put the better answer into it.
	CompareQuirk bool
}

var (
	runners        = map[string]runner{}
	float32Runners = map[string]runner{}
)

// register is called from the init function of a kind's file.
func register(kind string, run runner) {
	if runners[kind] != nil {
		panic("two runners for " + kind)
	}
	runners[kind] = run
}

// registerNumeric registers a kind that also runs in float32.
func registerNumeric(kind string, run runner) {
	register(kind, run)
	float32Runners[kind] = run
}

func TestTensorFlow(t *testing.T) {
	for kind, path := range caseFiles(t) {
		t.Run(kind, func(t *testing.T) {
			if runners[kind] == nil {
				t.Fatal("no runner is registered for this kind")
			}
			for _, c := range readCases(t, path) {
				t.Run(c.Name, func(t *testing.T) { check(t, c, runners[kind]) })
			}
		})
	}
}

func TestTensorFlowFloat32(t *testing.T) {
	for kind, path := range caseFiles(t) {
		if float32Runners[kind] == nil {
			continue
		}
		t.Run(kind, func(t *testing.T) {
			for _, c := range readCases(t, path) {
				c.narrow()
				t.Run(c.Name, func(t *testing.T) { check(t, c, float32Runners[kind]) })
			}
		})
	}
}

// caseFiles yields each kind and its file, in order.
func caseFiles(t *testing.T) func(yield func(kind, path string) bool) {
	folder := cmp.Or(os.Getenv("ORACLE_CASES"), filepath.Join("testdata", "cases"))
	paths, err := filepath.Glob(filepath.Join(folder, "*.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases in %s", folder)
	}
	return func(yield func(kind, path string) bool) {
		for _, path := range paths {
			if !yield(strings.TrimSuffix(filepath.Base(path), ".json"), path) {
				return
			}
		}
	}
}

func check(t *testing.T, c *testCase, run runner) {
	got, err := run(t, c)
	if c.Quirk != "" && !got.CompareQuirk && err == nil {
		t.Skip("not compared: ", c.Quirk)
	}
	for _, difference := range c.differences(got, err) {
		t.Error(difference)
	}
}
