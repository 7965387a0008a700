package conformance

import (
	"encoding/json"
	"strconv"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func init() {
	cellBuilders["AttentionWrapper"] = buildAttentionCell
	registerNumeric("attention_wrapper", runDynamicRNN)
	registerNumeric("attention_mechanism", runMechanism)
	registerNumeric("monotonic_attention", runMonotonic)
	registerNumeric("safe_cumprod", runSafeCumprod)
	registerNumeric("hardmax", runHardmax)
}

// mechanismConfig is a mechanism as a case describes it.
type mechanismConfig struct {
	Type             string
	Units            int `json:"num_units"`
	Scale, Normalize bool
	Mode             attention.Mode
	Probability      attention.Probability `json:"probability_fn"`
	PaddingScore     *float64              `json:"score_mask_value"`
}

func (c mechanismConfig) build() attention.Mechanism {
	switch c.Type {
	case "Luong":
		return attention.Luong{Units: c.Units, Scale: c.Scale, Probability: c.Probability, PaddingScore: c.PaddingScore}
	case "Bahdanau":
		return attention.Bahdanau{Units: c.Units, Normalize: c.Normalize, Probability: c.Probability, PaddingScore: c.PaddingScore}
	case "LuongMonotonic":
		return attention.LuongMonotonic{Units: c.Units, Scale: c.Scale, Mode: c.Mode}
	case "BahdanauMonotonic":
		return attention.BahdanauMonotonic{Units: c.Units, Normalize: c.Normalize, Mode: c.Mode}
	}
	panic("no builder for the mechanism " + c.Type)
}

// givenMemory is the case's memory for mechanism i.
func givenMemory(s *nn.Scope, i int) attention.Memory {
	index := strconv.Itoa(i)
	return attention.Memory{Values: s.Input("memory/" + index), Lengths: optionalInput(s, "memory_lengths/"+index)}
}

// readWrapper makes the wrapper that a case describes. s is the scope that it will run in.
func readWrapper(s *nn.Scope, description json.RawMessage) attention.Wrapper {
	var c struct {
		Cell            json.RawMessage
		Mechanisms      []mechanismConfig
		LayerUnits      []int `json:"attention_layer_size"`
		OutputAttention bool  `json:"output_attention"`
		History         bool  `json:"alignment_history"`
	}
	if err := json.Unmarshal(description, &c); err != nil {
		nn.Failf("reading an attention wrapper: %v", err)
	}
	w := attention.Wrapper{Cell: buildCell(s.In("inner"), c.Cell), LayerUnits: c.LayerUnits, OutputCell: !c.OutputAttention, History: c.History}
	for _, mechanism := range c.Mechanisms {
		w.Mechanisms = append(w.Mechanisms, mechanism.build())
	}
	return w
}

func buildAttentionCell(s *nn.Scope, description json.RawMessage) rnn.Cell {
	w := readWrapper(s, description)
	memories := make([]attention.Memory, len(w.Mechanisms))
	for i := range memories {
		memories[i] = givenMemory(s, i)
	}
	return alignmentsAsState{w.Over(w.Prepare(s, memories...))}
}

// alignmentsAsState shows a wrapper's attention_state as TensorFlow does, as a copy of the
// alignments. Ours is {alignments} for a monotonic mechanism; the others have none and ignore it.
type alignmentsAsState struct{ cell rnn.Cell }

func (a alignmentsAsState) ZeroState(s *nn.Scope, batch int) nn.Tree {
	zero := a.cell.ZeroState(s, batch)
	return zero.With("attention_state", zero.Field("alignments"))
}

func (a alignmentsAsState) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	var own []nn.Tree
	for _, previous := range state.Field("attention_state").Leaves() {
		own = append(own, nn.Named(nodes{"alignments": previous}))
	}
	y, next := a.cell.Step(s, x, state.With("attention_state", nn.List(own...)))
	return y, next.With("attention_state", next.Field("alignments"))
}

func runMechanism(t *testing.T, c *testCase) (results, error) {
	mechanism := config[struct{ Mechanism mechanismConfig }](t, c).Mechanism.build()
	got, err := runGraph(c, func(s *nn.Scope) nodes {
		s = s.In("mechanism")
		memory := givenMemory(s, 0)
		values, positions := memory.Values, nn.Dim(memory.Values, 1)
		inside := s.Fill(tensor.Bool, 1, nn.Dim(values, 0), positions)
		if memory.Lengths != nil {
			inside = nn.SequenceMask(memory.Lengths, positions)
		}
		prepared := mechanism.Prepare(s, nn.WhereRows(inside, values, s.Zeros()), nn.ExpandDims(inside, 1))
		state := mechanism.ZeroState(s, prepared, 1)
		if state.Has("alignments") {
			state = nn.Named(nodes{"alignments": nn.ExpandDims(s.Input("previous"), 1)})
		}
		alignments, _ := mechanism.Align(s, prepared, nn.ExpandDims(s.Input("query"), 1), state)
		return nodes{"alignments": nn.Squeeze(alignments, 1), "keys": prepared.Get("keys")}
	})
	if err == nil && c.Name == "empty_memory_row" {
		// TensorFlow refuses this case, whose second row is empty.
		alignments := numbers[float64](got.Outputs["alignments"])
		for _, weight := range alignments[len(alignments)/2:] {
			if weight != 0 {
				t.Errorf("the alignments are %v, want zeros for the empty row", alignments)
			}
		}
		c.Error, got.CompareQuirk = nil, true
	}
	return got, err
}

func runMonotonic(t *testing.T, c *testCase) (results, error) {
	mode := config[struct{ Mode attention.Mode }](t, c).Mode
	return runGraph(c, func(s *nn.Scope) nodes {
		return nodes{"y": attention.MonotonicAlignments(s.Input("p_choose"), s.Input("previous"), mode)}
	})
}

func runSafeCumprod(t *testing.T, c *testCase) (results, error) {
	settings := config[struct {
		Axis      int
		Exclusive bool
	}](t, c)
	return runGraph(c, func(s *nn.Scope) nodes {
		return nodes{"y": attention.SafeCumprod(s.Input("x"), settings.Axis, settings.Exclusive)}
	})
}

func runHardmax(_ *testing.T, c *testCase) (results, error) {
	return runGraph(c, func(s *nn.Scope) nodes { return nodes{"y": attention.Hardmax(s.Input("x"))} })
}
