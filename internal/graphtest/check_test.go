package graphtest

import (
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
)

func TestCheckNoticesFaults(t *testing.T) {
	traces := 0.0
	for want, c := range map[string]Case{
		"finite differences": {Build: func(_ *nn.Scope, in Nodes) Nodes {
			return Nodes{nn.Mul(in[0], nn.StopGradient(in[0]))}
		}},
		"reference, output 0": {
			Build: func(_ *nn.Scope, in Nodes) Nodes { return Nodes{nn.Neg(in[0])} },
			Want:  func(in [][]float64) [][]float64 { return in },
		},
		"executor": {NoTape: true, Build: func(_ *nn.Scope, in Nodes) Nodes {
			traces++
			return Nodes{nn.Shift(in[0], traces*1e-6)}
		}},
		"TapeMachine": {Build: func(_ *nn.Scope, in Nodes) Nodes {
			traces++
			return Nodes{nn.Shift(in[0], traces*1e-6)}
		}},
	} {
		c.Inputs = []Input{Floats(2, 3)}
		if err := c.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
}
