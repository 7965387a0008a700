package tokenizers

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pkg/errors"
)

// The classes in this file cut text with SentencePiece's pieces, and number them in ways of their own.

func readNLLB(f *folder) ([]definition, error) {
	p := f.pipeline
	switch {
	case p == nil:
		return nil, errors.Errorf("there is no %s: load the tokeniser in Transformers, and save it again", pipelineFile)
	case f.config.LanguageLast:
		return nil, unsupported(configFile, "legacy_behaviour")
	case p.Model.ByteFallback:
		return nil, unsupported(pipelineFile, "byte_fallback")
	}
	f.config.Start.orElse("<s>")
	var vocabulary map[string]int
	d := definition{Kind: nllbKind}
	if err := cmp.Or(p.vocabulary("BPE", &vocabulary), p.readMarking(&d)); err != nil {
		return nil, err
	}
	err := d.setMerges(vocabulary, p.Model.Merges, pipelineFile, pipelineFile)
	return []definition{d}, err
}

func readMBART50(f *folder) ([]definition, error) {
	f.config.Start.orElse("<s>")
	if f.config.Mask.Content == "" || f.config.Mask.isText {
		f.config.Mask = declaredToken{Content: cmp.Or(f.config.Mask.Content, "<mask>"), addedToken: addedToken{LStrip: true, Normalized: true}}
	}
	f.addSpecials(mbartLanguages)
	if f.pipeline != nil {
		return f.readUnigram(mbartKind)
	}
	d := definition{Kind: mbartKind}
	d.addPieces(0, "<s>", "<pad>", "</s>", "<unk>")
	err := f.readPiecesAfter(&d, fairseqPiecesFile, 3)
	d.addPieces(0, mbartLanguages...)
	d.addPieces(0, f.config.Mask.Content)
	return []definition{d}, err
}

func readPegasus(f *folder) ([]definition, error) {
	offset := *cmp.Or(f.config.Offset, new(103))
	if offset < 2 || offset > maxSentinels {
		return nil, errors.Errorf("%s: offset must be from 2 to %d, not %d", configFile, maxSentinels, offset)
	}
	var reserved []string
	for i := 2; i < offset; i++ {
		reserved = append(reserved, fmt.Sprintf("<unk_%d>", i))
	}
	f.addSpecials(append([]string{"<mask_1>", "<mask_2>"}, reserved...))
	if f.pipeline != nil {
		return f.readUnigram(pegasusKind)
	}
	d := definition{Kind: pegasusKind}
	d.addPieces(0, "<pad>", "</s>", "<mask_1>", "<mask_2>")
	d.addPieces(-100, reserved...)
	err := f.readPiecesAfter(&d, t5PiecesFile, 2)
	return []definition{d}, err
}

func readM2M100(f *folder) ([]definition, error) {
	if codes := f.config.LanguageCodes; codes != "" && codes != "m2m100" {
		return nil, unsupported(configFile, fmt.Sprintf("language_codes = %.40q", codes))
	}
	f.config.Start.orElse("<s>")
	d, err := f.readNumberedPieces(m2mKind, fairseqPiecesFile, vocabFile)
	for _, code := range m2mLanguages {
		d.tokens = append(d.tokens, "__"+code+"__")
	}
	f.addSpecials(d.tokens[len(d.tokens)-len(m2mLanguages):])
	return []definition{d}, err
}

func (d *definition) addPieces(score float64, pieces ...string) {
	d.tokens, d.scores = append(d.tokens, pieces...), append(d.scores, slices.Repeat([]float64{score}, len(pieces))...)
}

// readPiecesAfter adds those of a unigram model, apart from the first few, in a folder that has no tokenizer.json.
func (f *folder) readPiecesAfter(d *definition, file string, skipped int) error {
	model, err := f.readPieceModel(file, unigramModelType)
	for _, p := range model.pieces[min(skipped, len(model.pieces)):] {
		d.addPieces(p.score, p.text)
	}
	d.charsMap, d.ByteFallback = model.charsMap, model.byteFallback
	return errors.Wrapf(err, "there is no %s", pipelineFile)
}
