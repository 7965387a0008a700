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
func (d decoder) alignmentsOf(layer int, query, keys, lengths *gorgonia.Node) (found []*gorgonia.Node) {
	heads, _ := d.alignmentHeads() // they have been checked
	if len(heads) == 0 && layer == d.DecoderLayers-1 {
		return []*gorgonia.Node{d.weights(query, keys, lengths)}
	}
	for _, head := range heads[layer] {
		from, to := head*d.HeadWidth, (head+1)*d.HeadWidth
		found = append(found, d.weights(nn.Slice(query, -1, from, to), nn.Slice(keys, -1, from, to), lengths))
	}
	return found
}

// weights is the softmax of the mean score of some heads, whose sum is one product. It has the shape of the query,
// but for its last axis.
func (d decoder) weights(query, keys, lengths *gorgonia.Node) *gorgonia.Node {
	sentences, positions, width := nn.Dim(keys, 0), nn.Dim(keys, 1), nn.Dim(keys, 2)
	scale := cmp.Or(d.AttentionScale, 1/math.Sqrt(float64(d.HeadWidth))) / float64(width/d.HeadWidth)
	scores := nn.Scale(nn.MatMulTransposed(nn.Reshape(query, sentences, -1, width), keys), scale)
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
