package translate

import (
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/text"
)

// copyIDs returns the target id that copying each of a source's tokens writes, and then the end's,
// as seq2seq.CopyFeed has them.
func (s side) copyIDs(tokens []string) []int {
	ids := make([]int, len(tokens), len(tokens)+1)
	for i, token := range tokens {
		if !isFeature(token) {
			ids[i] = s.idBeside(tokens, token)
		}
	}
	return append(ids, endID)
}

// idBeside returns the id of a token for a model that copies from the given source.
func (s side) idBeside(source []string, token string) int {
	if id, known := s.ID(token); known {
		return id
	}
	if position := slices.Index(source, token); position >= 0 {
		return s.Len() + position
	}
	return unknownID
}

// joinUnknown makes one token of each run of unknown characters among subwords, so that a word in
// another script is copied in one step.
func (s side) joinUnknown(tokens []string) []string {
	if s.unit() != text.Subwords {
		return tokens
	}
	joined := make([]string, 0, len(tokens))
	for len(tokens) > 0 {
		run := slices.IndexFunc(tokens, s.knows)
		if run < 0 {
			run = len(tokens)
		}
		run = max(run, 1)
		joined, tokens = append(joined, strings.Join(tokens[:run], "")), tokens[run:]
	}
	return joined
}
