package transformer

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
)

// alignmentHeads returns those of each layer.
func (m Model) alignmentHeads() (map[int][]int, error) {
	heads := map[int][]int{}
	for item := range strings.FieldsSeq(m.AlignmentHeads) {
		var layer, head int
		if _, err := fmt.Sscanf(item, "%d:%d", &layer, &head); err != nil || min(layer, head) < 0 || layer >= m.DecoderLayers || head >= m.Heads {
			return nil, errors.Errorf("the alignment head %.20q is not LAYER:HEAD of a decoder with %d layers and %d heads", item, m.DecoderLayers, m.Heads)
		}
		heads[layer] = append(heads[layer], head)
	}
	return heads, nil
}

// alignmentsOf returns the weights that a layer adds to those whose mean is the decoder's alignments.
func (d decoder) alignmentsOf(layer int, query *gorgonia.Node) (found []*gorgonia.Node) {
	heads, _ := d.alignmentHeads() // they have been checked
	memory := d.memory.Field("layers").At(layer)
	if len(heads) == 0 && layer == d.DecoderLayers-1 {
		return []*gorgonia.Node{d.weights(query, memory, 0, d.Heads)}
	}
	for _, head := range heads[layer] {
		found = append(found, d.weights(query, memory, head, 1))
	}
	return found
}

// weights is the softmax of the mean score of some neighbouring heads, whose sum is one product. It has the shape of the
// query, but for its last axis.
func (d decoder) weights(query *gorgonia.Node, layer nn.Tree, first, heads int) *gorgonia.Node {
	lengths, positions := d.memory.Get("lengths"), nn.Dim(keysOf(layer), 1)
	own := func(x *gorgonia.Node) *gorgonia.Node {
		return nn.Slice(x, -1, first*d.HeadWidth, (first+heads)*d.HeadWidth)
	}
	scores := nn.MatMulTransposed(nn.Reshape(own(query), nn.Dim(lengths, 0), -1, heads*d.HeadWidth), own(keysOf(layer)))
	scores = nn.Scale(scores, cmp.Or(d.AttentionScale, 1/math.Sqrt(float64(d.HeadWidth)))/float64(heads))
	weights := nn.Softmax(nn.Where(nn.ExpandDims(nn.SequenceMask(lengths, positions), 1), scores, nn.Scalar(scores, math.Inf(-1))))
	return nn.Reshape(weights, append(query.Shape().Clone()[:query.Dims()-1], positions)...)
}

func meanOf(parts []*gorgonia.Node) *gorgonia.Node {
	sum := parts[0]
	for _, part := range parts[1:] {
		sum = nn.Add(sum, part)
	}
	return scaled(sum, 1/float64(len(parts)))
}
