package tokenizers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

// pipeline is tokenizer.json. Transformers takes the vocabulary and the normaliser's rules from it,
// and the other steps from the tokeniser's class. So those are only checked to be the class's own.
type pipeline struct {
	Added        []declaredToken `json:"added_tokens"`
	Normalizer   step            `json:"normalizer"`
	PreTokenizer step            `json:"pre_tokenizer"`
	Decoder      step            `json:"decoder"`
	Model        struct {
		Type       string          `json:"type"` // absent in old files
		Vocabulary json.RawMessage `json:"vocab"`
		Merges     []mergeText     `json:"merges"`

		ByteFallback bool    `json:"byte_fallback"`
		IgnoreMerges bool    `json:"ignore_merges"`
		Dropout      float64 `json:"dropout"`
		Prefix       string  `json:"continuing_subword_prefix"`
		Suffix       string  `json:"end_of_word_suffix"`
	} `json:"model"`
}

// step is a normaliser, a pre-tokeniser or a decoder, or a sequence of them. It has no type if it is absent.
type step struct {
	Type          string `json:"type"`
	Normalizers   []step `json:"normalizers"`
	PreTokenizers []step `json:"pretokenizers"`
	Decoders      []step `json:"decoders"`

	CharsMap []byte                         `json:"precompiled_charsmap"`
	Pattern  struct{ Regex, String string } `json:"pattern"`
}

// flat lists the steps of a sequence.
func (s step) flat() (steps []step) {
	if s.Type != "Sequence" && s.Type != "" {
		return []step{s}
	}
	for _, inner := range slices.Concat(s.Normalizers, s.PreTokenizers, s.Decoders) {
		steps = append(steps, inner.flat()...)
	}
	return steps
}

// mergeSpaces names the one Replace that a T5 tokeniser may have, which changes none of its tokens.
const mergeSpaces = "Replace {2,}"

// t5Decoders are the steps that turn pieces into text: Metaspace, or its parts around ByteFallback.
var t5Decoders = []string{"Metaspace", "Replace" + wordMark, "ByteFallback", "Fuse", "Strip"}

func (s step) check(role string, allowed ...string) error {
	for _, s := range s.flat() {
		if !slices.Contains(allowed, s.Type+s.Pattern.Regex+s.Pattern.String) {
			return unsupported(pipelineFile, fmt.Sprintf("the %s %.40q", role, s.Type))
		}
	}
	return nil
}

// readMarking checks that the steps round the model are those of SentencePiece, and reads the normaliser's rules.
func (p *pipeline) readMarking(d *definition) error {
	for _, s := range p.Normalizer.flat() {
		d.charsMap = cmp.Or(d.charsMap, charsMap(s.CharsMap))
	}
	return cmp.Or(
		p.Normalizer.check("normalizer", "Precompiled", "Strip", mergeSpaces),
		p.PreTokenizer.check("pre_tokenizer", "WhitespaceSplit", "Metaspace"), p.Decoder.check("decoder", t5Decoders...),
	)
}

// vocabulary checks the model's type and options, and reads its vocabulary.
func (p *pipeline) vocabulary(modelType string, value any) error {
	m := p.Model
	for _, option := range []struct {
		name  string
		isSet bool
	}{
		{fmt.Sprintf("the model %.40q", m.Type), cmp.Or(m.Type, modelType) != modelType},
		{"ignore_merges", m.IgnoreMerges}, {"dropout", m.Dropout != 0},
		{"continuing_subword_prefix", m.Prefix != ""}, {"end_of_word_suffix", m.Suffix != ""},
	} {
		if option.isSet {
			return unsupported(pipelineFile, option.name)
		}
	}
	return errors.Wrap(json.Unmarshal(m.Vocabulary, value), pipelineFile+": its vocab")
}

// scoredPiece is written as [piece, score].
type scoredPiece struct {
	piece string
	score float64
}

func (s *scoredPiece) UnmarshalJSON(data []byte) error {
	return errors.WithStack(json.Unmarshal(data, &[2]any{&s.piece, &s.score}))
}

// mergeText is the two tokens of a merge, written as a list or with a space between them.
type mergeText [2]string

func (m *mergeText) UnmarshalJSON(data []byte) error {
	var line string
	if json.Unmarshal(data, &line) != nil {
		return errors.WithStack(json.Unmarshal(data, (*[2]string)(m)))
	}
	*m = parseMerge(line)
	return nil
}

func parseMerge(line string) mergeText {
	left, right, _ := strings.Cut(line, " ")
	return mergeText{left, right}
}
