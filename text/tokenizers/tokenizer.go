package tokenizers

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/pkg/errors"
)

// Tokenizer comes from [Read] or [Tokenizer.UnmarshalBinary], never changes, and is safe for any
// number of goroutines.
type Tokenizer struct {
	def     definition
	scheme  scheme
	ids     map[string]int
	written map[string]string // the added tokens, as they are joined; a special one is ""
	// Some added tokens are looked for in the text as it is, and the others once it is normalised.
	raw, normalized finder
	symbols         symbolCarrier
}

// definition is all that is saved of a tokeniser.
type definition struct {
	Kind string `json:"kind"`
	// A source is framed as Opening, its text and End.
	Opening []int        `json:"opening,omitempty"`
	End     int          `json:"end"`
	Unknown int          `json:"unknown"`
	Added   []addedToken `json:"added"`
	// PrefixSpace makes byte-level BPE read the first word as if a space came before it.
	PrefixSpace bool `json:"prefix_space,omitempty"`
	// CleanUp removes the space before some punctuation when tokens are joined.
	CleanUp bool `json:"clean_up,omitempty"`
	// Symbols are the characters of [Tokenizer.WithSymbols].
	Symbols string `json:"symbols,omitempty"`
	// ByteFallback makes a unigram model spell the characters that it lacks in bytes.
	ByteFallback bool `json:"byte_fallback,omitempty"`
	// PiecesMerge makes a model of SentencePiece's one of BPE, whose pieces are in the order in which they are formed.
	PiecesMerge bool `json:"pieces_merge,omitempty"`

	tokens   []string  // by id; "" where an id has none
	pieces   []string  // of SentencePiece's model, unless they are the first of tokens
	scores   []float64 // the log-probability of each piece
	merges   []merge
	charsMap charsMap
}

// The kinds of tokeniser.
const (
	unigramKind       = "unigram"
	sentencePieceKind = "sentencepiece"
	bpeKind           = "bpe"
	bytesKind         = "bytes"
	nllbKind          = "nllb"
	m2mKind           = "m2m100"
	mbartKind         = "mbart50"
	pegasusKind       = "pegasus"
)

// isPython holds for the kinds that Transformers writes in Python, and not with its library "tokenizers".
// They look for all their added tokens in the text as it is.
func (d definition) isPython() bool {
	return d.Kind == sentencePieceKind || d.Kind == m2mKind || d.Kind == bytesKind
}

// scheme is what differs between the kinds.
type scheme interface {
	normalize(text string) string
	// cut appends the tokens of normalised text that has no added token in it.
	cut(tokens []string, text string) []string
	// piece is the text of a token, which may be part of a character.
	piece(token string) string
	// join is the text of tokens, none of which is special.
	join(tokens []string) string
	// mend turns joined pieces into valid UTF-8. It replaces or drops broken characters, as the original tokeniser does.
	mend(text string) string
}

// build checks a definition, and makes its tables.
func (d definition) build() (*Tokenizer, error) {
	t := &Tokenizer{def: d, ids: idsOf(d.tokens), written: map[string]string{}}
	used := append([]int{d.End, d.Unknown}, d.Opening...)
	for _, a := range d.Added {
		used = append(used, a.ID)
	}
	for _, id := range used {
		if t.Token(id) == "" {
			return nil, errors.Errorf("no token has the id %d", id)
		}
	}
	err := d.charsMap.check()
	if err != nil {
		return nil, err
	}
	if t.scheme, err = t.newScheme(); err != nil {
		return nil, err
	}
	if t.symbols, err = d.symbolCarrier(); err != nil {
		return nil, err
	}
	if d.ByteFallback {
		t.scheme = byteFallback{t.scheme}
	}
	t.raw.isSpace, t.normalized.isSpace = unicode.IsSpace, unicode.IsSpace
	if d.isPython() {
		t.raw.isSpace = isPythonSpace
	}
	for _, a := range d.Added {
		token := d.tokens[a.ID]
		text, in := token, &t.raw
		if a.Normalized && !d.isPython() {
			text, in = t.scheme.normalize(token), &t.normalized
		}
		if in.add(text, token, a); a.Special {
			text = ""
		}
		t.written[token] = text
	}
	return t, nil
}

func (t *Tokenizer) newScheme() (scheme, error) {
	switch d := t.def; d.Kind {
	case unigramKind, mbartKind, pegasusKind:
		model, err := newUnigram(d.tokens[:min(len(d.scores), len(d.tokens))], d.scores)
		if model.spellsBytes = d.ByteFallback; d.Kind == unigramKind {
			return markedWords{model, d.charsMap}, err
		}
		return spacedWords{markedWords{model, d.charsMap}, d.Kind == mbartKind}, err
	case nllbKind:
		listed, err := listedMerger(d.tokens, d.merges)
		return spacedWords{markedWords{characterBPE{listed, t.ids}, d.charsMap}, false}, err
	case sentencePieceKind, m2mKind:
		if d.PiecesMerge {
			return sentencePiece{newPieceBPE(d.pieces), false, d.charsMap}, nil
		}
		model, err := newUnigram(d.pieces, d.scores)
		model.roundsScores, model.spellsBytes = true, d.ByteFallback
		return sentencePiece{model, d.Kind == sentencePieceKind, d.charsMap}, err
	case bpeKind:
		return newByteBPE(t.def.tokens, t.ids, t.def.merges, t.def.PrefixSpace)
	case bytesKind:
		return plainBytes{}, nil
	}
	return nil, errors.Errorf("the kind %.40q is unknown: upgrade gorgoseq", t.def.Kind)
}

// idsOf gives a token that is listed twice its later id.
func idsOf(tokens []string) map[string]int {
	ids := make(map[string]int, len(tokens))
	for id, token := range tokens {
		ids[token] = id
	}
	delete(ids, "")
	return ids
}

// Len returns the number of ids. A model's embedding may have a few more, or a few less.
func (t *Tokenizer) Len() int { return len(t.def.tokens) }

// Unknown returns the id of the text that the vocabulary lacks.
func (t *Tokenizer) Unknown() int { return t.def.Unknown }

// ID returns a token's id, or the unknown id and false.
func (t *Tokenizer) ID(token string) (id int, known bool) {
	if id, known = t.ids[token]; !known {
		id = t.Unknown()
	}
	return id, known
}

// Token returns the token of an id, or "" if it has none.
func (t *Tokenizer) Token(id int) string {
	if id < 0 || id >= len(t.def.tokens) {
		return ""
	}
	return t.def.tokens[id]
}

// Split returns the tokens of a text. Bytes that are not UTF-8 are read as U+FFFD.
func (t *Tokenizer) Split(text string) []string {
	cutNormalized := func(tokens []string, text string) []string {
		return t.normalized.split(tokens, t.scheme.normalize(t.symbols.hide(text)), t.scheme.cut)
	}
	return t.symbols.reveal(t.raw.split(nil, strings.ToValidUTF8(text, "\uFFFD"), cutNormalized), t.ids)
}

// Specials returns the tokens that [Tokenizer.Join] leaves out, such as "</s>" and "<extra_id_0>".
func (t *Tokenizer) Specials() (tokens []string) {
	for _, a := range t.def.Added {
		if a.Special {
			tokens = append(tokens, t.def.tokens[a.ID])
		}
	}
	return tokens
}

// Family returns "t5", "marian", "bart", "nllb", "m2m100", "mbart50" or "pegasus": the models that such a tokeniser comes with.
func (t *Tokenizer) Family() string {
	return cmp.Or(map[string]string{unigramKind: "t5", bytesKind: "t5", sentencePieceKind: "marian", bpeKind: "bart"}[t.def.Kind], t.def.Kind)
}

// Frame returns a source's tokens as the model reads them: before the end token and, for BART, after <s>.
// If there are [Tokenizer.Languages], the first token is that of the config's src_lang, or else English.
func (t *Tokenizer) Frame(tokens []string) []string {
	end := t.def.tokens[t.def.End]
	if t.def.Kind == bytesKind && len(tokens) > 0 && tokens[len(tokens)-1] == end { // ByT5 adds no second end
		tokens = tokens[:len(tokens)-1]
	}
	return slices.Concat(xslices.Map(t.def.Opening, t.Token), tokens, []string{end})
}

// Join returns the text of tokens, without the special ones.
func (t *Tokenizer) Join(tokens []string) string {
	kept := make([]string, 0, len(tokens))
	for _, token := range tokens {
		if token = t.asWritten(token); token != "" {
			kept = append(kept, token)
		}
	}
	return t.Tidy(t.scheme.join(kept))
}

func (t *Tokenizer) asWritten(token string) string {
	if written, added := t.written[token]; added {
		return written
	}
	return token
}

// Piece returns what a token adds to the middle of a text, such as " house". That may be part of a
// character, and is nothing for a special token.
func (t *Tokenizer) Piece(token string) string { return t.scheme.piece(t.asWritten(token)) }

// cleanUps lose their spaces, in this order, if the tokeniser has clean_up_tokenization_spaces.
var cleanUps = []string{" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're"}

// Tidy is the last step of [Tokenizer.Join]. It mends broken characters among joined pieces and, for
// some tokenisers, removes the space before punctuation.
func (t *Tokenizer) Tidy(text string) string {
	if text = t.scheme.mend(text); t.def.CleanUp {
		for _, spaced := range cleanUps {
			text = strings.ReplaceAll(text, spaced, strings.TrimSpace(spaced))
		}
	}
	return text
}

// Encode returns the ids of a source. In Transformers that is tokenizer(text).input_ids.
func (t *Tokenizer) Encode(text string) []int {
	tokens := t.Frame(t.Split(text))
	ids := make([]int, len(tokens))
	for i, token := range tokens {
		ids[i], _ = t.ID(token)
	}
	return ids
}

// Decode returns the text of ids. In Transformers that is tokenizer.decode(ids, skip_special_tokens=True).
func (t *Tokenizer) Decode(ids []int) string { return t.Join(xslices.Map(ids, t.Token)) }

// joinPieces joins the piece of each token.
func joinPieces(s scheme, tokens []string) string {
	var text strings.Builder
	for _, token := range tokens {
		text.WriteString(s.piece(token))
	}
	return text.String()
}
