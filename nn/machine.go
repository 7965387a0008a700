package nn

import (
	"context"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/exec"
	"github.com/gorgoseq/gorgoseq/internal/op"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Machine runs a graph of the caller's own on this package's executor, in place of a TapeMachine.
// It computes only what its outputs need, never changes an input, and needs no Reset between runs.
// It serves one goroutine.
type Machine struct {
	graph   exec.Graph
	plan    *exec.Plan
	results []*tensor.Dense
}

var _ gorgonia.VM = (*Machine)(nil)

// NewMachine compiles the outputs. It refuses the stock ops that a [Function] refuses.
func NewMachine(outputs ...*gorgonia.Node) (_ *Machine, err error) {
	building.Lock()
	defer building.Unlock()
	defer op.Catch(&err)
	if slices.Contains(outputs, nil) {
		return nil, errors.New("an output is nil")
	}
	graph := exec.Graph{Inputs: inputsOf(outputs), Outputs: slices.Clone(outputs)}
	return &Machine{graph: graph, plan: exec.Compile(graph)}, nil
}

func inputsOf(outputs []*gorgonia.Node) []*gorgonia.Node {
	var inputs []*gorgonia.Node
	seen := map[*gorgonia.Node]bool{}
	for pending := slices.Clone(outputs); len(pending) > 0; pending = pending[1:] {
		if n := pending[0]; !seen[n] {
			seen[n] = true
			pending = append(pending, op.Resolve(n).Operands...)
			if n.Op() == nil {
				inputs = append(inputs, n)
			}
		}
	}
	return inputs
}

// RunAll computes the outputs from the values that are bound to the graph's inputs.
func (m *Machine) RunAll() (err error) {
	m.results = nil
	var call exec.Call
	for _, n := range m.graph.Inputs {
		a, err := op.FromValue(n.Value())
		if err != nil {
			return errors.Wrapf(err, "input %q", n.Name())
		}
		if want := op.TypeOf(n); a.Dtype != want.Dtype || a.Size() != want.Size() {
			return errors.Errorf("input %q is %v, but is bound to %v", n.Name(), want, a.Type)
		}
		call.Inputs = append(call.Inputs, a.Dense())
	}
	m.results, err = m.plan.Run(context.Background(), call)
	return err
}

// Value returns an output of the last run.
func (m *Machine) Value(output *gorgonia.Node) (*tensor.Dense, error) {
	i := slices.Index(m.graph.Outputs, output)
	if i < 0 || m.results == nil {
		return nil, errors.New("the node is not an output of a run that succeeded")
	}
	return m.results[i], nil
}

// Reset forgets the last run.
func (m *Machine) Reset() { m.results = nil }

// Close does nothing but [Machine.Reset], since a machine holds no resources.
func (m *Machine) Close() error {
	m.Reset()
	return nil
}
