package tokenizers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

func readT5(f *folder) ([]definition, error) {
	sentinels, err := f.sentinels(100)
	if err != nil {
		return nil, err
	}
	if f.pipeline == nil {
		return readT5Pieces(f, sentinels)
	}
	return f.readUnigram(unigramKind)
}

// readUnigram reads such a model from tokenizer.json.
func (f *folder) readUnigram(kind string) ([]definition, error) {
	var vocabulary []scoredPiece
	p, d := f.pipeline, definition{Kind: kind}
	err := cmp.Or(p.vocabulary("Unigram", &vocabulary), p.readMarking(&d))
	for _, v := range vocabulary {
		d.tokens, d.scores = append(d.tokens, v.piece), append(d.scores, v.score)
	}
	d.ByteFallback = p.Model.ByteFallback && slices.Contains(d.tokens, byteToken(0))
	return []definition{d}, err
}

// readT5Pieces reads a folder that has no tokenizer.json. The sentinels follow the pieces, the last first.
func readT5Pieces(f *folder, sentinels []string) ([]definition, error) {
	model, err := f.readPieceModel(t5PiecesFile, unigramModelType)
	d := definition{Kind: unigramKind, ByteFallback: model.byteFallback, charsMap: model.charsMap}
	for id, p := range model.pieces {
		if d.tokens, d.scores = append(d.tokens, p.text), append(d.scores, p.score); p.kind == controlPiece || p.kind == userPiece {
			f.declared = append(f.declared, declaredToken{Content: p.text, addedToken: addedToken{ID: id, Special: p.kind == controlPiece}})
		}
	}
	for _, sentinel := range slices.Backward(sentinels) {
		d.tokens, d.scores = append(d.tokens, sentinel), append(d.scores, 0)
	}
	return []definition{d}, errors.Wrapf(err, "there is no %s", pipelineFile)
}

func readByT5(f *folder) ([]definition, error) {
	d := definition{Kind: bytesKind}
	for _, t := range []*declaredToken{&f.config.Pad, &f.config.End, &f.config.Unknown} {
		if d.tokens = append(d.tokens, t.Content); t.isText {
			t.LStrip, t.RStrip = true, true
		}
	}
	for b := range rune(256) {
		d.tokens = append(d.tokens, string(b))
	}
	_, err := f.sentinels(125)
	return []definition{d}, err
}

func readMarian(f *folder) ([]definition, error) {
	source, err := f.readNumberedPieces(sentencePieceKind, sourcePiecesFile, vocabFile)
	if err != nil {
		return nil, err
	}
	vocabulary := vocabFile
	if f.config.SeparateVocabs {
		vocabulary = targetVocabFile
	}
	target, err := f.readNumberedPieces(sentencePieceKind, targetPiecesFile, vocabulary)
	return []definition{source, target}, err
}

// readNumberedPieces reads the pieces that cut a side's text, and the vocabulary that numbers them.
func (f *folder) readNumberedPieces(kind, piecesFile, vocabularyFile string) (d definition, err error) {
	var vocabulary map[string]int
	types := []uint64{unigramModelType}
	if kind == m2mKind {
		types = append(types, bpeModelType)
	}
	model, err := f.readPieceModel(piecesFile, types...)
	if err = cmp.Or(err, f.readJSON(vocabularyFile, &vocabulary)); err != nil {
		return d, err
	}
	if model.spacing != "" {
		return d, unsupported(piecesFile, model.spacing)
	}
	d = definition{Kind: kind, ByteFallback: model.byteFallback, PiecesMerge: model.modelType == bpeModelType, charsMap: model.charsMap}
	if d.PiecesMerge && d.ByteFallback {
		return d, unsupported(piecesFile, "byte_fallback")
	} else if d.PiecesMerge {
		slices.SortStableFunc(model.pieces, func(a, b modelPiece) int { return cmp.Compare(b.score, a.score) })
	}
	for _, p := range model.pieces {
		switch p.kind {
		case normalPiece:
			d.pieces, d.scores = append(d.pieces, p.text), append(d.scores, p.score)
		case userPiece:
			return d, unsupported(piecesFile, "user_defined_symbols")
		}
	}
	d.tokens, err = byID(vocabularyFile, vocabulary)
	return d, err
}

func readBART(f *folder) ([]definition, error) {
	c := &f.config
	c.Start.orElse("<s>")
	c.Cls.orElse("<s>")
	c.Sep.orElse("</s>")
	c.Mask.orElse("<mask>")
	return readByteBPE(f)
}

// readWhisper frames a text with <|endoftext|>, since the tokens before one depend on the language and the task.
func readWhisper(f *folder) ([]definition, error) {
	c := &f.config
	c.Cls, c.Sep, c.Unknown, c.Pad, c.AddPrefixSpace = c.End, c.End, c.End, c.End, false
	return readByteBPE(f)
}

func readByteBPE(f *folder) ([]definition, error) {
	var vocabulary map[string]int
	var merges []mergeText
	var err error
	vocabularyFile, mergesFrom := pipelineFile, pipelineFile
	if p := f.pipeline; p != nil {
		merges, err = p.Model.Merges, cmp.Or(
			p.vocabulary("BPE", &vocabulary), p.Normalizer.check("normalizer"),
			p.PreTokenizer.check("pre_tokenizer", "ByteLevel"), p.Decoder.check("decoder", "ByteLevel"),
		)
	} else {
		vocabularyFile, mergesFrom = vocabFile, mergesFile
		merges, err = f.readMerges()
		err = errors.Wrapf(cmp.Or(f.readJSON(vocabFile, &vocabulary), err), "there is no %s", pipelineFile)
	}
	if err != nil {
		return nil, err
	}

	d := definition{Kind: bpeKind, PrefixSpace: f.config.AddPrefixSpace}
	err = d.setMerges(vocabulary, merges, vocabularyFile, mergesFrom)
	return []definition{d}, err
}

// setMerges gives a definition its tokens and its merges. The files' names are for errors.
func (d *definition) setMerges(vocabulary map[string]int, merges []mergeText, vocabularyFile, mergesFrom string) (err error) {
	for i, m := range merges {
		left, hasLeft := vocabulary[m[0]]
		right, hasRight := vocabulary[m[1]]
		result, hasResult := vocabulary[m[0]+m[1]]
		if !hasLeft || !hasRight || !hasResult {
			return errors.Errorf("%s: merge %d, of %.40q and %.40q, needs a token that the vocabulary lacks", mergesFrom, i+1, m[0], m[1])
		}
		d.merges = append(d.merges, merge{int32(left), int32(right), int32(result)})
	}
	d.tokens, err = byID(vocabularyFile, vocabulary)
	return err
}

func (f *folder) readMerges() (merges []mergeText, err error) {
	data, err := f.readText(mergesFile)
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#version") {
			merges = append(merges, parseMerge(line))
		}
	}
	if err == nil && len(merges) == 0 {
		err = errors.Errorf("%s has no merges", mergesFile)
	}
	return merges, err
}
