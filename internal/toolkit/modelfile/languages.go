package modelfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/tokenize"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/pkg/errors"
	"golang.org/x/text/language"
)

// LanguagePair is a direction in which a model translates.
type LanguagePair struct {
	// From and To are BCP 47 tags, such as "en" or "pt-BR".
	From string `json:"from"`
	To   string `json:"to"`
	// Task goes before each source to choose this pair, as T5's "translate English to German:" and Marian's ">>fra<<" do.
	// For a model with tokens for both languages, such as NLLB, it is the source prefix that chooses the pair: "en:de".
	Task string `json:"task,omitempty"`
}

// String is the form that a flag takes, such as "en:de".
func (p LanguagePair) String() string { return p.From + ":" + p.To }

// Serves reports whether the pair suits a caller's codes, in which "" is any language. "en-US" and "eng_Latn" suit
// "en", but "zh-Hant" does not suit "zh", nor "pt-PT" "pt-BR".
func (p LanguagePair) Serves(from, to string) bool {
	return tokenize.Suits(from, p.From) && tokenize.Suits(to, p.To)
}

// Serving returns the pairs that suit a caller's codes. It compares each code once, since NLLB has 40,602 pairs.
func Serving(pairs []LanguagePair, from, to string) (found []LanguagePair) {
	sources, targets := map[string]bool{}, map[string]bool{}
	suits := func(asked, own string, known map[string]bool) bool {
		answer, isKnown := known[own]
		if !isKnown {
			answer = tokenize.Suits(asked, own)
			known[own] = answer
		}
		return answer
	}
	for _, p := range pairs {
		if suits(from, p.From, sources) && suits(to, p.To, targets) {
			found = append(found, p)
		}
	}
	return found
}

// DescribePairs lists a few pairs, with a separator between them. Of many, it lists the languages.
func DescribePairs(pairs []LanguagePair, separator string) string {
	const few = 50
	if len(pairs) <= few {
		return strings.Join(xslices.Map(pairs, LanguagePair.String), separator)
	}
	sources, targets := map[string]bool{}, map[string]bool{}
	for _, p := range pairs {
		sources[p.From], targets[p.To] = true, true
	}
	from, to := strings.Join(slices.Sorted(maps.Keys(sources)), " "), strings.Join(slices.Sorted(maps.Keys(targets)), " ")
	if from == to {
		return fmt.Sprintf("%d among %s", len(pairs), from)
	}
	return fmt.Sprintf("%d from %s into %s", len(pairs), from, to)
}

// newLanguagePair gives two codes their usual form, such as "de" for "deu".
func newLanguagePair(from, to, task string) (LanguagePair, error) {
	codes := []string{from, to}
	for i, code := range codes {
		tag, err := language.Parse(code)
		if err != nil || tag == language.Und {
			return LanguagePair{}, errors.Errorf("%.40q is not a language's code, such as en or pt-BR", code)
		}
		codes[i] = tag.String()
	}
	return LanguagePair{codes[0], codes[1], strings.TrimSpace(task)}, nil
}

// Languages returns the pairs that a caller can choose. A source prefix has chosen a task already.
func (m *Model) Languages() (pairs []LanguagePair) {
	if m.IsMultilingual() {
		if pairs = m.listedPairs(); len(pairs) > 0 {
			return pairs
		}
		return m.pairsTo(m.LanguageTokens()...)
	}
	prefix := strings.TrimSpace(m.Description.Settings.SourcePrefix)
	for _, p := range m.Description.Languages {
		if p.Task == prefix {
			p.Task = ""
		}
		if p.Task == "" || prefix == "" {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// SetLanguages replaces the pairs by those of a list such as "en:de,fr:de".
func (m *Model) SetLanguages(list string) error {
	var pairs []LanguagePair
	for item := range strings.SplitSeq(list, ",") {
		from, to, ok := strings.Cut(strings.TrimSpace(item), ":")
		if !ok {
			return errors.Errorf("languages are pairs such as en:de, not %.40q", item)
		}
		p, err := newLanguagePair(from, to, "")
		if m.IsMultilingual() {
			p, err = m.pairFor(from, to)
		} else if err == nil {
			p.Task, err = m.taskFor(p)
		}
		if err != nil {
			return err
		}
		if slices.ContainsFunc(pairs, func(other LanguagePair) bool { return other.To != p.To && other.Task == p.Task }) {
			return errors.Errorf("the model cannot be told to write one language or another, so it cannot have all of %.80s", list)
		}
		pairs = append(pairs, p)
	}
	m.Description.Languages = pairs
	return m.SaveDescription()
}

// taskFor finds how the model is told to translate a pair.
func (m *Model) taskFor(p LanguagePair) (string, error) {
	known := m.Description.Languages
	if i := slices.IndexFunc(known, func(k LanguagePair) bool { return k.Serves(p.From, p.To) }); i >= 0 {
		return known[i].Task, nil
	}
	if m.Description.Settings.SourcePrefix != "" {
		return "", nil
	}
	codes := m.targetCodes()
	for _, code := range codes {
		if tokenize.Suits(p.To, strings.Trim(code, "<>")) {
			return code, nil
		}
	}
	if isUntoldT5 := m.Target.Family() == "t5" && m.Description.Corpus == nil; isUntoldT5 || len(codes) > 0 {
		return "", errors.Errorf("the model has no task for %s: give it one as its source prefix", p)
	}
	return "", nil
}

// knownPairs checks the pairs of [Imported.Languages].
func (m *Model) knownPairs(named []LanguagePair) (pairs []LanguagePair) {
	if m.IsMultilingual() {
		return m.namedPairs(named)
	}
	add := func(from, to, task string) {
		if p, err := newLanguagePair(from, to, task); err == nil {
			pairs = append(pairs, p)
		}
	}
	codes := m.targetCodes()
	for _, p := range named {
		if len(codes) == 0 {
			add(p.From, p.To, p.Task)
		}
		for _, code := range codes {
			add(p.From, strings.Trim(code, "<>"), code)
		}
	}
	return pairs
}

// targetCodes lists the tokens, such as ">>fra<<", that tell a Marian model which language to write.
func (m *Model) targetCodes() (codes []string) {
	for id := 0; id < m.Source.Len() && m.Source.Family() == "marian"; id++ {
		if token := m.Source.Token(id); token != "" && languageCode.FindString(token) == token {
			codes = append(codes, token)
		}
	}
	return codes
}

// ErrNoLanguages is wrapped by the error for a pair of languages that a model lacks.
var ErrNoLanguages = errors.New("there is no such pair of languages")

// languagesError matches [ErrNoLanguages], and has words of its own.
type languagesError string

func (e languagesError) Error() string { return string(e) }
func (languagesError) Unwrap() error   { return ErrNoLanguages }

func errNoPair(known []LanguagePair, from, to string) error {
	return languagesError(fmt.Sprintf("the model translates [%s], and not %.20s:%.20s", DescribePairs(known, " "), from, to))
}

// TaskBetween returns the task of the pair that serves some codes, or "" if there are none.
func (m *Model) TaskBetween(from, to string) (string, error) {
	if m.IsMultilingual() { // its languages are no part of the text
		_, err := m.PairBetween(from, to)
		return "", err
	}
	if from == "" && to == "" {
		return "", nil
	}
	all := m.Languages()
	if len(all) == 0 {
		return "", languagesError("the model does not know its languages, which --languages would tell it")
	}
	found := Serving(all, from, to)
	if i := slices.IndexFunc(found, func(p LanguagePair) bool { return p.To == language.Make(to).String() }); i >= 0 {
		return found[i].Task, nil
	}
	switch {
	case len(found) == 0:
		return "", errNoPair(all, from, to)
	case slices.ContainsFunc(found, func(p LanguagePair) bool { return p.Task != found[0].Task }):
		return "", errors.Errorf("the model translates %v: name the language to write", found)
	}
	return found[0].Task, nil
}
