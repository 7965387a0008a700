package conformance

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func init() {
	registerNumeric("beam_search", runBeamSearch)
	register("gather_tree", runGatherTree)
	registerNumeric("tile_batch", runTileBatch)
}

type beamConfig struct {
	Cell            json.RawMessage
	Width           int     `json:"beam_width"`
	Limit           int     `json:"maximum_iterations"`
	TimeMajor       bool    `json:"output_time_major"`
	LengthPenalty   float64 `json:"length_penalty_weight"`
	CoveragePenalty float64 `json:"coverage_penalty_weight"`
	Vocabulary      int     `json:"output_layer"`
	End             int     `json:"end_token"`
}

// beamNetwork is the model of a case.
type beamNetwork struct {
	beamConfig
	c *testCase
}

func (n beamNetwork) attentive() bool { return readCellConfig(n.Cell).Type == "AttentionWrapper" }

func (n beamNetwork) cell(s *nn.Scope, memory nn.Tree) rnn.Cell {
	if n.attentive() {
		return alignmentsAsState{readWrapper(s, n.Cell).Over(memory)}
	}
	return buildCell(s, n.Cell)
}

func (n beamNetwork) Start(s *nn.Scope) (memory, state nn.Tree) {
	s = s.In("cell")
	if n.attentive() {
		memory = readWrapper(s, n.Cell).Prepare(s, givenMemory(s, 0))
	}
	return memory, givenState(s, "initial_state", n.cell(s, memory).ZeroState(s, nn.Dim(s.Input("start_tokens"), 0)))
}

func (n beamNetwork) Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	y, next := n.cell(s.In("cell"), memory).Step(s.In("cell"), nn.Gather(n.embedding(s), ids), state)
	if n.attentive() {
		alignments = attention.Alignments(next)[0]
	}
	return nn.Dense(s.In("output_layer"), n.Vocabulary, y), alignments, next
}

// embedding is random in a case that must be refused, for which no weights were recorded.
func (n beamNetwork) embedding(s *nn.Scope) *gorgonia.Node {
	if n.c.Weights["embedding"] == nil {
		return s.Param("embedding", nil, n.Vocabulary, 1)
	}
	return n.c.weight(s, "embedding")
}

func runBeamSearch(t *testing.T, c *testCase) (results, error) {
	settings := config[beamConfig](t, c)
	store, err := c.store()
	if err != nil {
		return results{}, err
	}
	if len(c.Weights) == 0 { // random ones take the case as far as its refusal
		store.Unfreeze()
	}
	decoding, err := seq2seq.NewPredictor(store, beamNetwork{settings, c}).Start(t.Context(), c.feed(), seq2seq.StartOptions{})
	if err != nil {
		return results{}, err
	}
	starts := numbers[int](c.Inputs["start_tokens"])
	slots, err := seq2seq.SearchSlots(t.Context(), decoding, starts, seq2seq.SlotOptions{
		End: settings.End, Width: settings.Width, Limit: settings.Limit,
		LengthPenalty: settings.LengthPenalty, CoveragePenalty: settings.CoveragePenalty,
	})
	if err != nil {
		return results{}, err
	}

	got := tensors{
		"predicted_ids": slots.IDs, "steps/predicted_ids": slots.StepIDs, "steps/parent_ids": slots.StepParents, "steps/scores": slots.StepScores,
	}
	for name, value := range got {
		if !settings.TimeMajor {
			got[name] = sentencesFirst(value)
		}
	}
	got["final_state/log_probs"], got["final_state/finished"], got["final_state/lengths"] = slots.LogProbabilities, slots.Finished, slots.Lengths
	if slots.Alignments != nil {
		got["alignments"], got["final_state/accumulated_attention_probs"] = slots.Alignments, slots.Coverage
	}
	got.add("final_state/cell_state", nn.Map(decoding.State(), func(kind nn.Kind, value *tensor.Dense) *tensor.Dense {
		if kind != nn.KindRows {
			return value
		}
		return dense(append([]int{len(starts), settings.Width}, value.Shape()[1:]...), numbers[float64](value))
	}))
	for name, value := range got {
		if value.Dtype() == tensor.Float64 && c.Dtype == tensor.Float32 { // a search keeps its books in float64
			got[name] = dense(value.Shape(), numbers[float32](value))
		}
	}
	if c.Quirk != "" {
		expectEmptySlots(c, got, settings)
	}
	return results{Outputs: got, CompareQuirk: true}, nil
}

// sentencesFirst turns [steps, sentences, width] into [sentences, steps, width].
func sentencesFirst(value *tensor.Dense) *tensor.Dense {
	steps, sentences, width := value.Shape()[0], value.Shape()[1], value.Shape()[2]
	from, to := numbers[float64](value), []float64{}
	for sentence := range sentences {
		for step := range steps {
			to = append(to, from[(step*sentences+sentence)*width:][:width]...)
		}
	}
	swapped := dense([]int{sentences, steps, width}, to)
	if isInteger(value) {
		return asInt(swapped)
	}
	return swapped
}

// expectEmptySlots replaces TensorFlow's filler in a batch-major case by what we report for an empty
// slot. Such a slot's parent and state mean nothing, so those are taken from got.
func expectEmptySlots(c *testCase, got tensors, settings beamConfig) {
	stepScores, finalScores := numbers[float64](c.Outputs["steps/scores"]), numbers[float64](c.Outputs["final_state/log_probs"])
	emptyValues := map[string]float64{
		"predicted_ids": float64(settings.End), "steps/predicted_ids": float64(settings.End), "steps/scores": math.Inf(-1),
		"final_state/log_probs": math.Inf(-1), "final_state/lengths": 0,
	}
	for name, recorded := range c.Outputs {
		if got[name] == nil || recorded.Dtype() == tensor.Bool {
			continue
		}
		want, ours := numbers[float64](recorded), numbers[float64](got[name])
		for i := range want {
			score := finalScores[i/(len(want)/len(finalScores))]
			if strings.HasPrefix(name, "steps/") {
				score = stepScores[i]
			} else if name == "predicted_ids" {
				sentence := i / (len(want) / recorded.Shape()[0])
				score = finalScores[sentence*settings.Width+i%settings.Width]
			}
			if value, fixed := emptyValues[name]; score < hugelyNegative && fixed {
				want[i] = value
			} else if score < hugelyNegative {
				want[i] = ours[i]
			}
		}
		if c.Outputs[name] = dense(slices.Clone(recorded.Shape()), want); isInteger(recorded) {
			c.Outputs[name] = asInt(c.Outputs[name])
		}
	}
}

func runGatherTree(t *testing.T, c *testCase) (results, error) {
	y, err := seq2seq.GatherTree(c.Inputs["step_ids"], c.Inputs["parent_ids"], numbers[int](c.Inputs["max_sequence_lengths"]), config[beamConfig](t, c).End)
	return results{Outputs: tensors{"y": y}}, err
}

func runTileBatch(t *testing.T, c *testCase) (results, error) {
	times := config[struct{ Multiplier int }](t, c).Multiplier
	return runGraph(c, func(s *nn.Scope) nodes { return nodes{}.add("y", seq2seq.TileBatch(nn.Leaf(s.Input("x")), times)) })
}
