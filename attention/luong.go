package attention

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// Luong is multiplicative attention (Luong, Pham and Manning, 2015):
//
//	keys       = values memory_layer/kernel
//	alignments = softmax(query · keys)
type Luong struct {
	// Units is the width of the keys, and must be the query's. Zero means the memory's width.
	Units int `json:"units,omitempty"`
	// Scale multiplies the scores by the scalar parameter attention_g, which starts at 1.
	Scale bool `json:"scale,omitempty"`
	// Probability is softmax by default.
	Probability Probability `json:"probability,omitempty"`
	// PaddingScore replaces the scores at padding. Nil means minus infinity.
	PaddingScore *float64 `json:"padding_score,omitempty"`
}

// Prepare returns the fields keys [sentences, positions, Units] and mask.
func (m Luong) Prepare(s *nn.Scope, values, mask *gorgonia.Node) nn.Tree {
	return prepareKeys(s, m.Units, values, mask)
}

// ZeroState is empty.
func (Luong) ZeroState(*nn.Scope, nn.Tree, int) nn.Tree { return nn.Tree{} }

// Align implements [Mechanism].
func (m Luong) Align(s *nn.Scope, prepared nn.Tree, query *gorgonia.Node, _ nn.Tree) (*gorgonia.Node, nn.Tree) {
	scores := luongScores(s, prepared.Get("keys"), query, m.Scale)
	return m.Probability.align(scores, prepared.Get("mask"), m.PaddingScore), nn.Tree{}
}

// luongScores returns [sentences, hypotheses, positions].
func luongScores(s *nn.Scope, keys, query *gorgonia.Node, scale bool) *gorgonia.Node {
	if width, units := nn.Dim(query, -1), nn.Dim(keys, -1); width != units {
		nn.Failf("Luong attention has %d units, but the query has %d; set its Units to the width of the cell's output", units, width)
	}
	scores := nn.MatMulTransposed(query, keys)
	if scale {
		scores = nn.Mul(scores, s.Param("attention_g", nn.InitConstant(1)))
	}
	return scores
}
