package conformance

import (
	"encoding/json"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
)

func init() {
	registerNumeric("dynamic_rnn", runDynamicRNN)
	registerNumeric("grid_rnn", runDynamicRNN)
	registerNumeric("grid_steps", runGridSteps)
	registerNumeric("bidirectional", runBidirectional)
	registerNumeric("stack_bidirectional", runStackBidirectional)
}

// sequenceConfig is what the kinds that run cells over x have in common.
type sequenceConfig struct {
	Cell      json.RawMessage
	TimeMajor bool `json:"time_major"`
}

func (c sequenceConfig) input(s *nn.Scope) (x *gorgonia.Node, batch int, options rnn.RunOptions) {
	x = s.Input("x")
	if batch = nn.Dim(x, 0); c.TimeMajor {
		batch = nn.Dim(x, 1)
	}
	return x, batch, rnn.RunOptions{Lengths: optionalInput(s, "lengths"), TimeMajor: c.TimeMajor}
}

func runDynamicRNN(t *testing.T, c *testCase) (results, error) {
	settings := config[sequenceConfig](t, c)
	return runGraph(c, func(s *nn.Scope) nodes {
		s = s.In("cell")
		x, batch, options := settings.input(s)
		cell := buildCell(s, settings.Cell)
		options.Initial = givenState(s, "initial_state", cell.ZeroState(s, batch))
		y, state := rnn.Run(s, cell, x, options)
		return nodes{}.add("y", cellOutput(settings.Cell, y)).add("final_state", state)
	})
}

func runGridSteps(t *testing.T, c *testCase) (results, error) {
	settings := config[sequenceConfig](t, c)
	return runGraph(c, func(s *nn.Scope) nodes {
		s = s.In("cell")
		x, batch, _ := settings.input(s)
		cell := buildCell(s, settings.Cell)
		state := givenState(s, "initial_state", cell.ZeroState(s, batch))
		ys := make([]*gorgonia.Node, nn.Dim(x, 1))
		for step := range ys {
			ys[step], state = cell.Step(s.Reuse(), nn.Squeeze(nn.Slice(x, 1, step, step+1), 1), state)
		}
		return nodes{}.add("y", cellOutput(settings.Cell, nn.Stack(1, ys...))).add("final_state", state)
	})
}

func runBidirectional(t *testing.T, c *testCase) (results, error) {
	settings := config[struct {
		sequenceConfig
		Fw, Bw json.RawMessage
	}](t, c)
	return runGraph(c, func(s *nn.Scope) nodes {
		x, batch, options := settings.input(s)
		forward, backward := buildCell(s.In("fw"), settings.Fw), buildCell(s.In("bw"), settings.Bw)
		options.Initial = givenDirections(s, batch, forward, backward)
		y, state := rnn.Bidirectional(s, forward, backward, x, options)
		width := readCellConfig(settings.Fw).Units
		outputs := nodes{"y_fw": nn.Slice(y, -1, 0, width), "y_bw": nn.Slice(y, -1, width, nn.Dim(y, -1))}
		return outputs.add("final_state_fw", state.Field("fw")).add("final_state_bw", state.Field("bw"))
	})
}

func runStackBidirectional(t *testing.T, c *testCase) (results, error) {
	settings := config[struct {
		sequenceConfig
		Fw, Bw []json.RawMessage
	}](t, c)
	return runGraph(c, func(s *nn.Scope) nodes {
		x, batch, options := settings.input(s)
		forward, backward := buildCells(s.In("fw"), settings.Fw), buildCells(s.In("bw"), settings.Bw)
		options.Initial = givenDirections(s, batch, forward, backward)
		y, state := rnn.StackBidirectional(s, forward, backward, x, options)
		return nodes{"y": y}.add("final_state_fw", state.Field("fw")).add("final_state_bw", state.Field("bw"))
	})
}

func givenDirections(s *nn.Scope, batch int, forward, backward rnn.Cell) nn.Tree {
	return nn.Fields(map[string]nn.Tree{
		"fw": givenState(s, "initial_state_fw", forward.ZeroState(s.In("fw"), batch)),
		"bw": givenState(s, "initial_state_bw", backward.ZeroState(s.In("bw"), batch)),
	})
}
