package conformance

import (
	"encoding/json"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"gorgonia.org/gorgonia"
)

func init() {
	registerNumeric("dynamic_decode", runDynamicDecode)
	registerNumeric("sequence_loss", runSequenceLoss)
	registerNumeric("encoder_decoder", runEncoderDecoder)
}

type decodeConfig struct {
	Cell        json.RawMessage
	Impute      bool `json:"impute_finished"`
	Limit       *int `json:"maximum_iterations"`
	TimeMajor   bool `json:"output_time_major"`
	EmitState   bool `json:"emit_state"`
	OutputLayer int  `json:"output_layer"`
	End         int  `json:"end_token"`
	Helper      struct {
		Type        string
		TimeMajor   bool    `json:"time_major"`
		Probability float64 `json:"sampling_probability"`
	}
}

func runDynamicDecode(t *testing.T, c *testCase) (results, error) {
	settings := config[decodeConfig](t, c)

	// Our outputs have room for the most steps. A first run says how many of them to compare.
	counting := *c
	counting.Grads = nil
	counted, err := runGraph(&counting, func(s *nn.Scope) nodes { return nodes{"steps": settings.decode(s, c).Steps} })
	if err != nil {
		return results{}, err
	}
	steps := numbers[int](counted.Outputs["steps"])[0]

	return runGraph(c, func(s *nn.Scope) nodes {
		decoded := settings.decode(s, c)
		y := nn.Map(decoded.Outputs, func(kind nn.Kind, n *gorgonia.Node) *gorgonia.Node {
			if kind == nn.KindRows && !settings.TimeMajor {
				return nn.Slice(n, 1, 0, steps)
			}
			return nn.Slice(n, 0, 0, steps)
		})
		final := nn.Map(decoded.State.Field("cell"), func(kind nn.Kind, n *gorgonia.Node) *gorgonia.Node {
			if kind == nn.KindHistory {
				return nn.Slice(n, 0, 0, steps)
			}
			return n
		})
		outputs := nodes{"y/rnn_output": y.Get("output"), "y/sample_id": y.Get("sample"), "sequence_lengths": decoded.Lengths}
		if settings.EmitState {
			outputs.add("y/state", y.Field("state"))
		}
		return outputs.add("final_state", final)
	})
}

func (d decodeConfig) decode(s *nn.Scope, c *testCase) seq2seq.Decoded {
	rows := optionalInput(s, "lengths")
	if rows == nil {
		rows = s.Input("start_tokens")
	}
	cell := buildCell(s.In("cell"), d.Cell)
	decoder := seq2seq.BasicDecoder{
		Cell: cell, Helper: d.helper(s, c), EmitState: d.EmitState,
		Initial: givenState(s, "initial_state", cell.ZeroState(s.In("cell"), nn.Dim(rows, 0))),
	}
	if d.OutputLayer > 0 {
		decoder.Output = seq2seq.DenseOutput{Vocabulary: d.OutputLayer}
	}
	return seq2seq.Decode(s, decoder, seq2seq.DecodeOptions{Limit: d.Limit, ImputeFinished: d.Impute, TimeMajor: d.TimeMajor})
}

func (d decodeConfig) helper(s *nn.Scope, c *testCase) seq2seq.Helper {
	teacher := seq2seq.TrainingHelper{Inputs: optionalInput(s, "x"), Lengths: optionalInput(s, "lengths"), TimeMajor: d.Helper.TimeMajor}
	probability := s.Fill(s.Dtype(), d.Helper.Probability)
	switch d.Helper.Type {
	case "Training":
		return teacher
	case "GreedyEmbedding":
		return seq2seq.GreedyHelper(c.weight(s, "embedding"), s.Input("start_tokens"), d.End)
	case "ScheduledEmbedding":
		return seq2seq.ScheduledEmbeddingHelper{Teacher: teacher, Embedding: c.weight(s, "embedding"), Probability: probability}
	case "ScheduledOutput":
		return seq2seq.ScheduledOutputHelper{Teacher: teacher, Probability: probability, Auxiliary: optionalInput(s, "auxiliary")}
	}
	panic("unknown helper " + d.Helper.Type)
}

// weight is the parameter of a name, with the shape that the case gives it.
func (c *testCase) weight(s *nn.Scope, name string) *gorgonia.Node {
	return s.Param(name, nil, c.Weights[name].Shape()...)
}

func runSequenceLoss(t *testing.T, c *testCase) (results, error) {
	flags := config[map[string]any](t, c)
	var options seq2seq.LossOptions
	for name, flag := range map[string]seq2seq.Reduction{
		"average_across_timesteps": seq2seq.AverageTime, "average_across_batch": seq2seq.AverageBatch,
		"sum_over_timesteps": seq2seq.SumTime, "sum_over_batch": seq2seq.SumBatch,
	} {
		if flags[name] == true {
			options.Reduction |= flag
		}
	}
	return runGraph(c, func(s *nn.Scope) nodes {
		return nodes{"loss": seq2seq.SequenceLoss(s.Input("logits"), s.Input("targets"), s.Input("weights"), options)}
	})
}

func runEncoderDecoder(t *testing.T, c *testCase) (results, error) {
	settings := config[struct {
		Fw, Bw, Cell json.RawMessage
		OutputLayer  int `json:"output_layer"`
	}](t, c)
	store, err := c.store()
	if err != nil {
		return results{}, err
	}
	return optimizerSteps(t, c, store, c.feed(), func(s *nn.Scope) (sum, weight *gorgonia.Node) {
		sourceLengths, targetLengths := s.Input("source_lengths"), s.Input("target_lengths")
		memory, final := rnn.Bidirectional(s, buildCell(s.In("fw"), settings.Fw), buildCell(s.In("bw"), settings.Bw),
			nn.Gather(c.weight(s, "source_embedding"), s.Input("source")), rnn.RunOptions{Lengths: sourceLengths})
		encoded := nn.Zip(final.Field("fw"), final.Field("bw"), func(_ nn.Kind, fw, bw *gorgonia.Node) *gorgonia.Node {
			return nn.Concat(1, fw, bw)
		})

		wrapper := readWrapper(s.In("cell"), settings.Cell)
		cell := wrapper.Over(wrapper.Prepare(s.In("cell"), attention.Memory{Values: memory, Lengths: sourceLengths}))
		zero := cell.ZeroState(s.In("cell"), nn.Dim(memory, 0))
		logits := seq2seq.Decode(s, seq2seq.BasicDecoder{
			Cell:    cell,
			Initial: zero.With("cell_state", seq2seq.BridgeCopy.Apply(s, encoded, zero.Field("cell_state"))),
			Helper:  seq2seq.TrainingHelper{Inputs: nn.Gather(c.weight(s, "target_embedding"), s.Input("target_in")), Lengths: targetLengths},
			Output:  seq2seq.DenseOutput{Vocabulary: settings.OutputLayer},
		}, seq2seq.DecodeOptions{}).Outputs.Get("output")

		mask := nn.SequenceMask(targetLengths, nn.Dim(logits, 1))
		return seq2seq.SequenceLoss(logits, s.Input("target_out"), mask, seq2seq.LossOptions{Reduction: seq2seq.Average}), s.Fill(s.Dtype(), 1)
	})
}
