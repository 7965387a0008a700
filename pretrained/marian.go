package pretrained

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/transformer"
)

func init() { families["marian"] = family{marian, writeMarian, "MarianMTModel"} }

// marian is a Transformer that Marian trained, such as those of OPUS-MT (Tiedemann and Thottingal, 2020).
// Transformers gives it BART's names, and one more token, <pad>, whose embedding starts the decoder.
func marian(file config) (blueprint, error) {
	c := struct {
		bartConfig
		TargetVocabulary int    `json:"decoder_vocab_size"`
		Shared           bool   `json:"share_encoder_decoder_embeddings"`
		Pad              int    `json:"pad_token_id"`
		SavedBy          string `json:"transformers_version"`
	}{bartConfig: bartDefaults, Shared: true, Pad: 58100}
	c.Vocabulary = 58101
	if err := cmp.Or(file.decode(&c), file.require(normsAfterBlocks), file.require(map[string]any{"normalize_embedding": false, "static_position_embeddings": true})); err != nil {
		return blueprint{}, err
	}
	b, err := c.blueprint()
	if b.model.Positions, b.model.TieSource = transformer.Sinusoidal, c.Shared; !c.Shared {
		b.targetVocabulary = cmp.Or(c.TargetVocabulary, c.Vocabulary)
	}
	b.unused = sinusoidTables
	// The converter of OPUS-MT's tc-big models saved an lm_head that it never filled in.
	b.staleOutput = !mayHaveUntied(c.SavedBy)
	b.tokenizer, b.tokens, b.banned = "MarianTokenizer", tokenIDs{Start: &c.Pad, End: ids{0}}, []int{c.Pad}
	return b, err
}

// sinusoidTables are in some files, and are computed anew.
var sinusoidTables = []string{"encoder.embed_positions.weight", "decoder.embed_positions.weight"}

func writeMarian(m transformer.Model, file *modelfile.Model) object {
	entries := writeBART(m, file)
	entries["share_encoder_decoder_embeddings"], entries["decoder_vocab_size"] = m.TieSource, file.Origin.TargetVocabulary
	return entries
}

// mayHaveUntied reports whether a version of Transformers can have trained an output layer apart from the
// embedding that the config ties it to. Those before 5 cannot.
func mayHaveUntied(version string) bool {
	major, _, _ := strings.Cut(version, ".")
	number, err := strconv.Atoi(major)
	return err == nil && number >= 5
}
