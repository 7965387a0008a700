package conformance

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
)

// cellBuilders make the cells that package rnn does not have, by TensorFlow's name for them.
// They are given what buildCell is.
var cellBuilders = map[string]func(s *nn.Scope, description json.RawMessage) rnn.Cell{}

// cellConfig is a cell as a case describes it.
type cellConfig struct {
	Type         string
	Units        int `json:"num_units"`
	Activation   nn.Activation
	ForgetBias   *float64 `json:"forget_bias"`
	Peepholes    bool     `json:"use_peepholes"`
	CellClip     float64  `json:"cell_clip"`
	Projection   int      `json:"num_proj"`
	ProjClip     float64  `json:"proj_clip"`
	OutputSize   int      `json:"output_size"`
	LayerNorm    bool     `json:"layer_norm"`
	Coupled      bool     `json:"couple_carry_transform_gates"`
	StateIsTuple bool     `json:"state_is_tuple"`
	Cell         json.RawMessage
	Cells        []json.RawMessage

	Dims           int `json:"num_dims"`
	Unit           json.RawMessage
	Inputs         []int         `json:"input_dims"`
	Outputs        []int         `json:"output_dims"`
	Priority       []int         `json:"priority_dims"`
	NonRecurrent   []int         `json:"non_recurrent_dims"`
	NonRecurrentFn nn.Activation `json:"non_recurrent_fn"`
	OutputIsTuple  bool          `json:"output_is_tuple"`
	Tied           bool
}

func readCellConfig(description json.RawMessage) cellConfig {
	c := cellConfig{LayerNorm: true, Coupled: true, StateIsTuple: true, OutputIsTuple: true}
	if err := json.Unmarshal(description, &c); err != nil {
		nn.Failf("reading a cell: %v", err)
	}
	return c
}

// buildCell makes the cell that a case describes. s is the scope that it will run in.
func buildCell(s *nn.Scope, description json.RawMessage) rnn.Cell {
	c := readCellConfig(description)
	if build := cellBuilders[c.Type]; build != nil {
		return build(s, description)
	}
	if !c.StateIsTuple {
		return flatState{c.build(s)}
	}
	return c.build(s)
}

func (c cellConfig) build(s *nn.Scope) rnn.Cell {
	inner := func() rnn.Cell { return buildCell(s.In("inner"), c.Cell) }
	if strings.HasPrefix(c.Type, "Grid") {
		return c.grid(s)
	}
	switch c.Type {
	case "BasicRNN":
		return rnn.Basic{Units: c.Units, Activation: c.Activation}
	case "GRU":
		return rnn.GRU{Units: c.Units, Activation: c.Activation}
	case "LayerNormBasicLSTM":
		if c.LayerNorm {
			return rnn.LayerNormLSTM{Units: c.Units, Activation: c.Activation, ForgetBias: c.ForgetBias}
		}
		fallthrough
	case "BasicLSTM", "LSTM":
		return rnn.LSTM{Units: c.Units, Activation: c.Activation, ForgetBias: c.ForgetBias, Peepholes: c.Peepholes,
			CellClip: c.CellClip, Projection: c.Projection, ProjectionClip: c.ProjClip}
	case "CoupledLSTM":
		return rnn.CoupledLSTM{Units: c.Units, Activation: c.Activation, ForgetBias: c.ForgetBias, Peepholes: c.Peepholes,
			Projection: c.Projection, ProjectionClip: c.ProjClip}
	case "UGRNN":
		return rnn.UGRNN{Units: c.Units, Activation: c.Activation, ForgetBias: c.ForgetBias}
	case "IndRNN":
		return rnn.IndRNN{Units: c.Units, Activation: c.Activation}
	case "SRU":
		return rnn.SRU{Units: c.Units, Activation: c.Activation}
	case "Multi":
		return buildCells(s, c.Cells)
	case "Residual":
		return rnn.Residual{Cell: inner()}
	case "Highway":
		return rnn.Highway{Cell: inner(), Uncoupled: !c.Coupled}
	case "InputProjection":
		return rnn.InputProjection{Cell: inner(), Units: c.Projection, Activation: c.Activation}
	case "OutputProjection":
		return rnn.OutputProjection{Cell: inner(), Units: c.OutputSize, Activation: c.Activation}
	}
	panic("no builder for the cell " + c.Type)
}

func buildCells(s *nn.Scope, descriptions []json.RawMessage) (cells rnn.Stack) {
	for i, description := range descriptions {
		cells = append(cells, buildCell(s.In(strconv.Itoa(i)), description))
	}
	return cells
}

func (c cellConfig) grid(s *nn.Scope) rnn.Grid {
	if c.Type == "Grid" {
		unit := cellConfig{Type: "LSTM"}
		if c.Unit != nil {
			unit = readCellConfig(c.Unit)
		}
		unit.Units = cmp.Or(unit.Units, c.Units)
		return rnn.Grid{Dims: c.Dims, Unit: unit.build(s), Inputs: c.Inputs, Outputs: c.Outputs, Priority: c.Priority,
			NonRecurrent: c.NonRecurrent, Activation: c.NonRecurrentFn, Tied: c.Tied}
	}
	// A named grid, such as Grid2LSTM, passes its options on to its unit.
	name, unit := strings.TrimPrefix(c.Type, "Grid"), c
	unit.Type = name[1:]
	grid := rnn.NewGrid(int(name[0]-'0'), unit.build(s))
	grid.Tied, grid.Activation = c.Tied, c.NonRecurrentFn
	if c.NonRecurrentFn != "" {
		grid.NonRecurrent = []int{0}
	}
	return grid
}

// cellOutput gives y the structure that TensorFlow does: a grid's is a list, unless told otherwise.
func cellOutput(description json.RawMessage, y *gorgonia.Node) nn.Tree {
	c := readCellConfig(description)
	if !strings.HasPrefix(c.Type, "Grid") || !c.OutputIsTuple {
		return nn.Leaf(y)
	}
	var parts []nn.Tree
	for from := 0; from < nn.Dim(y, -1); from += c.Units {
		parts = append(parts, nn.Leaf(nn.Slice(y, -1, from, from+c.Units)))
	}
	return nn.List(parts...)
}

// flatState shows a cell's state as one matrix, as TensorFlow does when state_is_tuple is false.
type flatState struct{ cell rnn.Cell }

func (f flatState) ZeroState(s *nn.Scope, batch int) nn.Tree {
	return nn.Leaf(nn.Concat(-1, f.cell.ZeroState(s, batch).Leaves()...))
}

func (f flatState) Step(s *nn.Scope, x *gorgonia.Node, flat nn.Tree) (*gorgonia.Node, nn.Tree) {
	end := 0
	state := nn.Map(f.cell.ZeroState(s, nn.Dim(x, 0)), func(_ nn.Kind, zero *gorgonia.Node) *gorgonia.Node {
		from := end
		end += nn.Dim(zero, -1)
		return nn.Slice(flat.Leaf(), -1, from, end)
	})
	y, state := f.cell.Step(s, x, state)
	return y, nn.Leaf(nn.Concat(-1, state.Leaves()...))
}
