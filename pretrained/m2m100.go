package pretrained

import (
	"cmp"

	"github.com/gorgoseq/gorgoseq/transformer"
)

func init() { families["m2m_100"] = family{m2m100, writeBART, "M2M100ForConditionalGeneration"} }

// m2m100 is M2M100 (Fan et al., 2020), and NLLB (NLLB Team, 2022), which differs only in its tokeniser.
func m2m100(file config) (blueprint, error) {
	const pad = 1 // the positions start after it
	c := bartDefaults
	c.Vocabulary, c.Activation, c.ScaleEmbedding, c.AttentionDropout = 128112, "relu", true, 0.1
	if err := cmp.Or(file.decode(&c), file.require(map[string]any{"pad_token_id": float64(pad)})); err != nil {
		return blueprint{}, err
	}
	b, err := c.blueprint()
	b.model.Positions, b.model.NormFirst, b.model.OutputBias = transformer.FairseqSinusoidal, true, false
	b.unused = []string{"encoder.embed_positions.weights", "decoder.embed_positions.weights"} // the sinusoids, in old files
	b.tokenizer, b.tokens, b.banned = "M2M100Tokenizer", tokenIDs{Start: new(2), End: ids{2}}, []int{pad}
	return b, err
}
