package pretrained

import (
	"math"

	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/transformer"
)

func init() { families["pegasus"] = family{pegasus, writeBART, "PegasusForConditionalGeneration"} }

// pegasus is Pegasus (Zhang et al., 2020): Marian's network with its norms before the blocks.
func pegasus(file config) (blueprint, error) {
	c := bartDefaults
	if err := file.decode(&c); err != nil {
		return blueprint{}, err
	}
	b, err := c.blueprint()
	b.model.Positions, b.model.NormFirst, b.unused = transformer.Sinusoidal, true, sinusoidTables
	b.tokenizer, b.tokens = "PegasusTokenizer", tokenIDs{Start: new(0), End: ids{1}}
	b.savesSinusoids = true
	return b, err
}

// sinusoids is the table of [transformer.Sinusoidal] positions.
func sinusoids(positions, width int) tensorfile.Tensor {
	table, half := make([]float32, positions*width), width/2
	for position := range positions {
		for i := range half {
			sin, cos := math.Sincos(float64(position) / math.Pow(10000, float64(i)/float64(half)))
			table[position*width+i], table[position*width+half+i] = float32(sin), float32(cos)
		}
	}
	return tensorfile.Tensor{Shape: []int{positions, width}, Data: table}
}
