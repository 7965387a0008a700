package modelfile

import (
	"cmp"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/tokenize"
	"github.com/pkg/errors"
)

// IsMultilingual reports whether the model is told both its languages by tokens, as NLLB is. Such a model has every
// pair of them, unless its description lists some. Its task, and so its source prefix, is a pair such as "en:de".
func (m *Model) IsMultilingual() bool { return len(m.LanguageTokens()) > 0 }

func pairOf(from, to tokenize.Language) LanguagePair {
	return LanguagePair{from.Code, to.Code, from.Code + ":" + to.Code}
}

// listedPairs returns those that a multilingual model is limited to, if it is. A single one needs no task.
func (m *Model) listedPairs() []LanguagePair {
	pairs := slices.Clone(m.Description.Languages)
	if from, to := m.ChosenPair(); from.Token != "" {
		pairs = []LanguagePair{pairOf(from, to)}
	}
	if len(pairs) == 1 {
		pairs[0].Task = ""
	}
	return pairs
}

// pairsTo returns those from each language to each of some others.
func (m *Model) pairsTo(targets ...tokenize.Language) (pairs []LanguagePair) {
	for _, from := range m.LanguageTokens() {
		for _, to := range targets {
			if from != to {
				pairs = append(pairs, pairOf(from, to))
			}
		}
	}
	return pairs
}

// pairFor gives two codes the form in which the model has them.
func (m *Model) pairFor(from, to string) (LanguagePair, error) {
	source, err := m.LanguageFor(from)
	target, other := m.LanguageFor(to)
	if err = cmp.Or(err, other); err != nil {
		return LanguagePair{}, languagesError(err.Error())
	}
	return pairOf(source, target), nil
}

// namedPairs is [Model.knownPairs] for a multilingual model, whose files may name its target, and then its source too.
func (m *Model) namedPairs(named []LanguagePair) []LanguagePair {
	if len(named) == 0 {
		return nil
	}
	if p, err := m.pairFor(named[0].From, named[0].To); err == nil && p.From != p.To {
		return []LanguagePair{p}
	}
	target, _ := m.LanguageFor(named[0].To) // it is one of the tokens
	return m.pairsTo(target)
}

// PairBetween returns the pair of a multilingual model that serves some codes. Only a code that its list decides may be empty.
func (m *Model) PairBetween(from, to string) (LanguagePair, error) {
	listed := m.listedPairs()
	found := Serving(listed, from, to)
	exact, err := m.pairFor(from, to)
	isOpen := func(p LanguagePair) bool {
		return from == "" && p.From != found[0].From || to == "" && p.To != found[0].To
	}
	switch {
	case len(listed) == 0 && from != "" && to != "", err == nil && slices.Contains(found, exact):
		return exact, err
	case len(listed) == 0 || slices.ContainsFunc(found, isOpen):
		return exact, languagesError("the model must be told which language it reads and which it writes, " +
			"as in --from en --to de, or --source-prefix en:de")
	case len(found) == 0:
		return exact, errNoPair(listed, from, to)
	}
	return found[0], nil
}

// WithPair returns a multilingual model that translates one pair, and shares its weights with this one.
func (m *Model) WithPair(p LanguagePair) (_ *Model, err error) {
	chosen := *m
	chosen.Description.Settings.SourcePrefix = p.String()
	chosen.Sides, err = m.WithPrefix(p.String())
	chosen.Network.First = chosen.Target.Special().First
	return &chosen, err
}

// checkTrainedPair refuses to train a multilingual model without its languages.
func (m *Model) checkTrainedPair() error {
	if from, _ := m.ChosenPair(); m.IsMultilingual() && m.Description.Corpus != nil && from.Token == "" {
		return errors.New("the model must be told the languages of the pairs, as in --source-prefix en:de")
	}
	return nil
}
