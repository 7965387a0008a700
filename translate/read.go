package translate

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// read returns the tokens of a result's input, or nil if the result is complete without a search.
func (m *Model) read(r *Result) []string {
	switch size := len(r.Input.Text) + len(r.Input.Features); {
	case r.Err != nil:
	case size > text.MaxLineBytes:
		r.Err = errors.Errorf("the input has %d bytes, and the limit is %d", size, text.MaxLineBytes)
	case !utf8.ValidString(r.Input.Text) || !utf8.ValidString(r.Input.Features):
		r.Err = errors.New("the input is not UTF-8")
	case r.Input.Features != "" && m.description.Pretrained != nil:
		r.Err = errors.WithStack(errPretrainedFeatures)
	}
	if r.Err != nil {
		return nil
	}
	tokens := m.source.split(r.Input.Text, m.network.copies())
	if !slices.ContainsFunc(tokens, func(token string) bool { return strings.TrimSpace(token) != "" }) {
		r.Hypotheses = []Hypothesis{{}}
		return nil
	}
	tokens = append(tokens, featureTokens(m.source.withoutUnseen(r.Input.Features, false))...)
	if limit, _ := m.network.mostTokens(); len(tokens) > limit {
		r.Err = errors.Errorf("the input has %d tokens, and the limit is %d", len(tokens), limit)
		return nil
	}
	r.SourceTokens = make([]string, 0, len(tokens)+1)
	for _, token := range tokens {
		shown := display(token)
		if r.SourceTokens = append(r.SourceTokens, shown); !m.source.knows(token) && !slices.Contains(r.Unknown, shown) {
			r.Unknown = append(r.Unknown, shown)
		}
	}
	r.SourceTokens = append(r.SourceTokens, m.source.Token(m.network.task.End))
	return tokens
}

// reader is the model that reads the inputs: one that copies, if any does.
func (e Ensemble) reader() *Model {
	return e[max(0, slices.IndexFunc(e, func(m *Model) bool { return m.network.copies() }))]
}

// request reads a result's input. It has no ids if the result is complete without a search.
func (m *Model) request(result *Result) request {
	r := request{result: result, speller: &speller{side: m.target}}
	tokens := m.read(result)
	if tokens == nil {
		return r
	}
	r.ids = m.source.sourceIDs(tokens)
	if m.network.copies() {
		r.copies = m.target.copyIDs(tokens)
		r.speller.copies = make([]string, len(tokens))
		for i, token := range tokens {
			if r.copies[i] == m.target.Len()+i {
				r.speller.copies[i] = token
			}
		}
	}
	return r
}
