package translate

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/gorgoseq/gorgoseq/seq2seq"
)

// AllowList is the only outputs that a translation may have: see [Options.Allow]. Make it once and
// use it for many calls, because the first call with a model cuts all the outputs into tokens. It is
// safe for any number of goroutines and models.
type AllowList struct {
	outputs []string
	cache   recent[allowKey, *allowed]
}

// NewAllowList returns a list of outputs. Those that a model has no tokens for are never chosen by it.
func NewAllowList(outputs []string) *AllowList { return &AllowList{outputs: slices.Clone(outputs)} }

type allowKey struct {
	sides [sha256.Size]byte
	rules rules
}

// allowed is an AllowList in a model's ids.
type allowed struct {
	known   *seq2seq.List         // the outputs that the vocabulary spells
	foreign map[string][][]string // the tokens of the others, by the first that it lacks
	longest int                   // of all, in tokens
	whyNone string                // is said of an input for which no output is left
}

// compiled returns the outputs that keep some rules, whose constraint is c.
func (a *AllowList) compiled(m *Model, r rules, c seq2seq.Constraint) *allowed {
	all := a.cache.get(allowKey{m.sidesDigest(), rules{}}, func() *allowed { return spellAll(m.target, a.outputs) })
	if c == nil {
		return all
	}
	return a.cache.get(allowKey{m.sidesDigest(), r}, func() *allowed {
		kept := *all
		kept.known = all.known.Where(c)
		return &kept
	})
}

func spellAll(target side, outputs []string) *allowed {
	a, plain := &allowed{foreign: map[string][][]string{}, whyNone: "the other constraints rule out every allowed output"}, speller{side: target}
	var known [][]int
	for _, output := range outputs {
		tokens := target.Split(output)
		if len(tokens) > MaxTokens {
			continue
		}
		a.longest = max(a.longest, len(tokens))
		if ids, unwritable := plain.ids(tokens); unwritable == "" {
			known = append(known, ids)
		} else {
			a.foreign[unwritable] = append(a.foreign[unwritable], tokens)
		}
	}
	if a.known = new(seq2seq.List).With(known); len(known) == 0 {
		a.whyNone = fmt.Sprintf("the model can write none of the %d allowed outputs", len(outputs))
	}
	return a
}

// list adds to the known outputs those that c allows, and that the model can spell by copying from one input.
func (a *allowed) list(s *speller, c seq2seq.Constraint) *seq2seq.List {
	var copied [][]int
	for _, token := range s.copies {
		for _, tokens := range a.foreign[token] {
			if ids, unwritable := s.ids(tokens); unwritable == "" && !new(seq2seq.List).With([][]int{ids}).Where(c).Empty() {
				copied = append(copied, ids)
			}
		}
	}
	if copied == nil {
		return a.known
	}
	return a.known.With(copied)
}
