package conformance

import (
	"encoding/json"
	"os"
	"testing"

	"gorgonia.org/tensor"
)

// testCase is one recorded case.
type testCase struct {
	Name, Kind                      string
	Config                          json.RawMessage
	Inputs, Weights, Outputs, Grads tensors
	// Error maps "case", or the index of a script step, to why it must be refused.
	Error map[string]struct{ Reason string }

	// Dtype is the precision to compute in. Use it instead of config.dtype.
	Dtype tensor.Dtype `json:"-"`
	// Quirk is config.quirk.
	Quirk string `json:"-"`

	lengthPenalty bool // TensorFlow computed the scores partly in float32
	narrowed      bool // recorded in float64, but run in float32
}

func readCases(t *testing.T, path string) []*testCase {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var cases []*testCase
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%s: %d cases, error %v", path, len(cases), err)
	}
	for _, c := range cases {
		common := config[struct {
			Dtype, Quirk  string
			LengthPenalty float64 `json:"length_penalty_weight"`
		}](t, c)
		c.Dtype, c.Quirk, c.lengthPenalty = tensor.Float64, common.Quirk, common.LengthPenalty != 0
		if common.Dtype == "float32" {
			c.Dtype = tensor.Float32
		}
	}
	return cases
}

// config decodes the case's configuration into a struct with JSON tags.
func config[T any](t *testing.T, c *testCase) T {
	t.Helper()
	var settings T
	if err := json.Unmarshal(c.Config, &settings); err != nil {
		t.Fatalf("config of %s: %v", c.Name, err)
	}
	return settings
}

// narrow turns a float64 case into a float32 one. An input that was float32 to
// provoke a dtype error becomes float64, and so still provokes it.
func (c *testCase) narrow() {
	if c.Dtype == tensor.Float32 {
		return
	}
	c.Dtype, c.narrowed = tensor.Float32, true
	for _, group := range []tensors{c.Inputs, c.Weights} {
		for name, value := range group {
			switch value.Dtype() {
			case tensor.Float64:
				group[name] = dense(value.Shape(), numbers[float32](value))
			case tensor.Float32:
				group[name] = dense(value.Shape(), numbers[float64](value))
			}
		}
	}
}
