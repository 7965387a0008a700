package translate

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// read returns the ids of a result's input, or nil if the result is complete without a search.
func (m *Model) read(r *Result) []int {
	switch size := len(r.Input.Text) + len(r.Input.Features); {
	case r.Err != nil:
	case size > text.MaxLineBytes:
		r.Err = errors.Errorf("the input has %d bytes, and the limit is %d", size, text.MaxLineBytes)
	case !utf8.ValidString(r.Input.Text) || !utf8.ValidString(r.Input.Features):
		r.Err = errors.New("the input is not UTF-8")
	}
	if r.Err != nil {
		return nil
	}
	line, features := m.source.withoutUnseen(r.Input.Text), m.source.withoutUnseen(r.Input.Features)
	if strings.TrimSpace(line) == "" {
		r.Hypotheses = []Hypothesis{{}}
		return nil
	}
	tokens := append(m.source.Tokenizer.Split(line), featureTokens(features)...)
	if len(tokens) > MaxTokens {
		r.Err = errors.Errorf("the input has %d tokens, and the limit is %d", len(tokens), MaxTokens)
		return nil
	}
	ids := append(m.source.Vocabulary.IDs(tokens), endID)
	for i, token := range tokens {
		tokens[i] = display(token)
		if ids[i] == unknownID && !slices.Contains(r.Unknown, tokens[i]) {
			r.Unknown = append(r.Unknown, tokens[i])
		}
	}
	r.SourceTokens = append(tokens, reservedNames[endID])
	return ids
}
