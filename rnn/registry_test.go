package rnn_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
)

// userWrapper is registered as a pointer, and holds cells in both ways.
type userWrapper struct {
	rnn.Cell
	Spares []rnn.Cell
	Label  string
	secret int
}

func init() { rnn.Register[*userWrapper]("userwrapper", nil) }

func TestSpecsSurviveJSON(t *testing.T) {
	cells := everyCell(2)
	cells["nil"] = nil
	cells["user's"] = rnn.Stack{&userWrapper{Cell: rnn.NewGrid(2, rnn.GRU{Units: 1}), Spares: []rnn.Cell{nil, rnn.SRU{Units: 4}}, Label: "é"}}
	for name, cell := range cells {
		data, err := json.Marshal(rnn.Spec{Cell: cell})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var loaded rnn.Spec
		if err := json.Unmarshal(data, &loaded); err != nil || !reflect.DeepEqual(loaded.Cell, cell) {
			t.Errorf("%s: %s became %#v, error %v", name, data, loaded.Cell, err)
		}
	}
}

func TestSavedForm(t *testing.T) {
	const ours = `"package":"github.com/gorgoseq/gorgoseq/rnn"`
	want := `{"type":"stack",` + ours + `,"options":[{"type":"lstm",` + ours + `,"options":{"units":8,"forget_bias":0}}]}`
	got, err := json.Marshal(rnn.Spec{Cell: rnn.Stack{&rnn.LSTM{Units: 8, ForgetBias: new(0.0)}}})
	if err != nil || string(got) != want {
		t.Errorf("got %s, error %v", got, err)
	}
}

func TestBadSpecsAreRefused(t *testing.T) {
	deep := strings.Repeat(`{"type":"residual","options":{"cell":`, 100) + "null" + strings.Repeat("}}", 100)
	for data, want := range map[string]string{
		`{"type":"mine","package":"example.com/cells"}`: `import _ "example.com/cells"`,
		`{"type":"mine","package":"main"}`:              "the program that saved it",
		`{"type":"LSTM"}`:                               "lstm, ",
		`"lstm"`:                                        `{"type": name`,
		`{"type":"lstm","units":3}`:                     `unknown field "units"`,
		`{"type":"lstm","options":{"unit":3}}`:          `cell "lstm": json: unknown field "unit"`,
		`{"type":"gru","options":{"units":"3"}}`:        "units",
		`{"type":"dropout","options":{"rate":0.1}}`:     `unknown field "rate"`,

		`{"type":"stack","options":[{"type":"gru","options":{"peepholes":true}}]}`: `cell "stack": cell "gru"`,
		deep: "nested more than 64",
	} {
		spec := rnn.Spec{Cell: rnn.GRU{Units: 7}}
		requireError(t, want, json.Unmarshal([]byte(data), &spec), want)
		if spec.Cell != (rnn.GRU{Units: 7}) {
			t.Errorf("%s: a failure changed the spec", want)
		}
	}
}

func TestWhatWouldNotLoadIsNotSaved(t *testing.T) {
	cycle := &userWrapper{}
	cycle.Cell = cycle
	for want, cell := range map[string]rnn.Cell{
		"rnn_test.probe cannot be saved": rnn.Residual{Cell: probe{}},
		"secret would be lost":           &userWrapper{secret: 1},
		"nested more than 64":            cycle,
	} {
		_, err := json.Marshal(rnn.Spec{Cell: cell})
		requireError(t, want, err, want)
	}
}

func TestNamedCellsHaveTheirWidthAndRemember(t *testing.T) {
	for _, name := range []string{"lstm", "gru", "grid2lstm"} {
		if !slices.Contains(rnn.Names(), name) {
			t.Errorf("%s is not offered", name)
		}
	}
	for _, name := range rnn.Names() {
		cell, err := rnn.New(name, 5)
		if err != nil {
			t.Fatal(err)
		}
		values := compute(t, newStore(), nn.Call{Feed: nn.Feed{"x": random[float64](1, 2, 1)}}, func(s *nn.Scope) nn.Tree {
			y, _ := rnn.Run(s, cell, s.Input("x"), rnn.RunOptions{})
			return both(y, nn.Gradients(nn.SumAll(nn.Slice(y, 1, 1, 2)), nn.Leaf(s.Input("x"))))
		})
		if width := values.At(0).Leaf().Shape()[2]; width != 5 || nn.Float64s(values.At(1).Leaf())[0] == 0 {
			t.Errorf("%s has %d columns, or forgets its first input", name, width)
		}
	}
	_, err := rnn.New("grid1lstm", 5)
	requireError(t, "unknown name", err, "grid2lstm")
	_, err = rnn.New("lstm", 0)
	requireError(t, "no units", err, "at least 1 unit")
}

func TestATakenNamePanics(t *testing.T) {
	defer func() {
		err, _ := recover().(error)
		requireError(t, "second lstm", err, "taken")
	}()
	rnn.Register[probe]("lstm", nil)
}
