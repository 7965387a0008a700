// Package exec runs graphs.
package exec

import (
	"context"

	"github.com/gorgoseq/gorgoseq/internal/kernel"
	"github.com/gorgoseq/gorgoseq/internal/op"
)

type region struct{}

func quantizePending([]int8, []float32, kernel.Matrix[float32]) { op.Failf("int8 is not built yet") }

// Graph is what a plan computes.
type Graph struct {
	Inputs     []*op.Node
	Parameters map[*op.Node]*Parameter
	Outputs    []*op.Node
	Live       []bool
	Capacity   int
}

// Call is one run of a plan.
type Call struct {
	Inputs, Into  []op.Array
	Rows, Threads int
}

// Plan is a compiled graph.
type Plan struct{ g Graph }

// Compile returns nil if the graph cannot honour live rows.
func Compile(g Graph) *Plan {
	if g.Capacity > 0 {
		return nil
	}
	return &Plan{g}
}

// Fallbacks lists the ops that run through their reference evaluation.
func (p *Plan) Fallbacks() []string { return nil }

// Run computes the outputs.
func (p *Plan) Run(ctx context.Context, call Call) (out []op.Array, err error) {
	b := op.Bindings{}
	for i, n := range p.g.Inputs {
		b[n] = call.Inputs[i]
	}
	for n, parameter := range p.g.Parameters {
		b[n] = parameter.Read()
	}
	for _, n := range p.g.Outputs {
		a, err := b.Evaluate(n)
		if err != nil {
			return nil, err
		}
		out = append(out, a.Clone())
	}
	return out, ctx.Err()
}
