package pretrained

import (
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/transformer"
)

func init() { families["mbart"] = family{mbart, writeMBART, "MBartForConditionalGeneration"} }

// mbart is mBART-50 (Tang et al., 2020): BART with its norms before the blocks. The usual tokeniser is that of the earlier
// mBART-25, which puts a language after the text, and is refused.
func mbart(file config) (blueprint, error) {
	c := bartDefaults
	if err := file.decode(&c); err != nil {
		return blueprint{}, err
	}
	b, err := c.blueprint()
	b.model.Positions, b.model.EmbeddingNorm, b.model.NormFirst = transformer.Learned, true, true
	b.unused, b.spareRows = []string{"encoder.version", "decoder.version"}, 2
	b.tokenizer, b.tokens = "MBartTokenizer", tokenIDs{Start: new(2), End: ids{2}}
	return b, err
}

func writeMBART(m transformer.Model, file *modelfile.Model) object {
	entries := writeBART(m, file)
	entries["tokenizer_class"] = "MBart50Tokenizer" // by which CTranslate2 knows how the decoder starts
	return entries
}
