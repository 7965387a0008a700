package attention

import (
	"math"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// Bahdanau is additive attention (Bahdanau, Cho and Bengio, 2015):
//
//	keys       = values memory_layer/kernel
//	alignments = softmax(attention_v · tanh(keys + query query_layer/kernel))
type Bahdanau struct {
	// Units is the width of the keys. Zero means the memory's width. The query may have any width.
	Units int `json:"units,omitempty"`
	// Normalize rescales attention_v to the length attention_g, and adds attention_b inside the tanh.
	Normalize bool `json:"normalize,omitempty"`
	// Probability is softmax by default.
	Probability Probability `json:"probability,omitempty"`
	// PaddingScore replaces the scores at padding. Nil means minus infinity.
	PaddingScore *float64 `json:"padding_score,omitempty"`
}

// Prepare returns the fields keys [sentences, positions, Units] and mask.
func (m Bahdanau) Prepare(s *nn.Scope, values, mask *gorgonia.Node) nn.Tree {
	return prepareKeys(s, m.Units, values, mask)
}

// ZeroState is empty.
func (Bahdanau) ZeroState(*nn.Scope, nn.Tree, int) nn.Tree { return nn.Tree{} }

// Align implements [Mechanism].
func (m Bahdanau) Align(s *nn.Scope, prepared nn.Tree, query *gorgonia.Node, _ nn.Tree) (*gorgonia.Node, nn.Tree) {
	scores := bahdanauScores(s, prepared.Get("keys"), query, m.Normalize)
	return m.Probability.align(scores, prepared.Get("mask"), m.PaddingScore), nn.Tree{}
}

// bahdanauScores returns [sentences, hypotheses, positions].
func bahdanauScores(s *nn.Scope, keys, query *gorgonia.Node, normalize bool) *gorgonia.Node {
	units := nn.Dim(keys, -1)
	query = nn.Linear(s.In("query_layer"), units, query)
	v := s.Param("attention_v", nil, units)
	if normalize {
		length := s.Param("attention_g", nn.InitConstant(math.Sqrt(1/float64(units))))
		v = nn.Mul(v, nn.Div(length, nn.Sqrt(nn.SumAll(nn.Mul(v, v)))))
		query = nn.Add(query, s.Param("attention_b", nn.InitConstant(0), units))
	}
	hidden := nn.Tanh(nn.Add(nn.ExpandDims(keys, 1), nn.ExpandDims(query, 2))) // [sentences, hypotheses, positions, units]
	return nn.Squeeze(nn.MatMul(hidden, nn.ExpandDims(v, 1)), -1)
}
