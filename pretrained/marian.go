package pretrained

import (
	"cmp"

	"github.com/gorgoseq/gorgoseq/transformer"
)

// marian is a Transformer that Marian trained, such as those of OPUS-MT (Tiedemann and Thottingal, 2020).
// Transformers gives it BART's names, and one more token, <pad>, whose embedding starts the decoder.
func marian(file config) (blueprint, error) {
	c := struct {
		bartConfig
		TargetVocabulary int  `json:"decoder_vocab_size"`
		Shared           bool `json:"share_encoder_decoder_embeddings"`
		Pad              int  `json:"pad_token_id"`
	}{bartConfig: bartDefaults, Shared: true, Pad: 58100}
	c.Vocabulary = 58101
	if err := cmp.Or(file.decode(&c), file.require(map[string]any{"normalize_embedding": false, "static_position_embeddings": true})); err != nil {
		return blueprint{}, err
	}
	b, err := c.blueprint(file)
	if b.model.Positions, b.model.TieSource = transformer.Sinusoidal, c.Shared; !c.Shared {
		b.targetVocabulary = cmp.Or(c.TargetVocabulary, c.Vocabulary)
	}
	b.unused = []string{"encoder.embed_positions.weight", "decoder.embed_positions.weight"} // the sinusoids, in old files
	b.tokenizer, b.tokens, b.banned = "MarianTokenizer", tokenIDs{Start: &c.Pad, End: ids{0}}, []int{c.Pad}
	return b, err
}
