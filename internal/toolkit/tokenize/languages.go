package tokenize

import (
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/pkg/errors"
	"golang.org/x/text/language"
)

// Language is one that a multilingual model, such as NLLB, has a token for. Such a model reads the source's
// language before the source, and its decoder is fed the target's after the start.
type Language struct {
	// Code is a BCP 47 tag, such as "de" for the Token "deu_Latn".
	Code, Token string
}

// otherCodes has the usual codes for those of NLLB and M2M100 that package language does not map.
var otherCodes = map[string]string{"pbt": "ps", "quy": "qu", "fuv": "ff", "ns": "nso"}

// parseCode reads a member of a macrolanguage that stands for the whole as the whole: "arb_Arab" is "ar-Arab".
func parseCode(code string) (language.Tag, error) {
	base, rest, hasRest := strings.Cut(strings.ReplaceAll(code, "_", "-"), "-")
	if usual, ok := otherCodes[base]; ok && hasRest {
		code = usual + "-" + rest
	} else if ok {
		code = usual
	}
	tag, err := (language.Default | language.Macro).Parse(code)
	return tag, errors.WithStack(err)
}

// Suits reports whether a caller's code, in which "" is any language, may be served by a model's own.
func Suits(asked, own string) bool {
	a, err := parseCode(asked)
	if asked == "" || err != nil {
		return asked == ""
	}
	b, _ := parseCode(own) // one that is no code suits nothing
	aBase, _, aRegion := a.Raw()
	bBase, _, bRegion := b.Raw()
	hasSameScript := scriptOf(a) == scriptOf(b) || scriptOf(a) == ""
	return aBase == bBase && hasSameScript && (aRegion == bRegion || !aRegion.IsCountry() || !bRegion.IsCountry())
}

// languagesOf gives each token its shortest code. Two that would share one, as Akan and Twi would, keep their own.
func languagesOf(tokens []string) (languages []Language) {
	shortest := xslices.Map(tokens, func(token string) string { return codeOf(token, parseCode) })
	for i, code := range shortest {
		if slices.Contains(shortest[:i], code) || slices.Contains(shortest[i+1:], code) {
			code = codeOf(tokens[i], language.Raw.Parse)
		}
		languages = append(languages, Language{code, tokens[i]})
	}
	return languages
}

// codeOf drops a script that goes without saying, and the country in mBART's "ar_AR", which means nothing.
func codeOf(token string, parse func(string) (language.Tag, error)) string {
	base, script, _ := strings.Cut(strings.Trim(token, "_"), "_")
	tag, err := parse(base)
	if err != nil {
		return token
	}
	if usual, _ := parseCode(base); len(script) == len("Latn") && scriptOf(language.Make("und-"+script)) != scriptOf(usual) {
		return tag.String() + "-" + script
	}
	return tag.String()
}

// scriptOf is the script that a tag names or implies, or "". NLLB names the Korean one after its alphabet.
func scriptOf(tag language.Tag) string {
	script, certainty := tag.Script()
	if certainty == language.No {
		return ""
	}
	return strings.Replace(script.String(), "Hang", "Kore", 1)
}

// LanguageTokens is empty unless the model is multilingual.
func (s Sides) LanguageTokens() []Language {
	source, _ := s.Source.tokenizer.(importedSource)
	return source.languages
}

// LanguageFor returns the one that suits a code or a token best.
func (s Sides) LanguageFor(code string) (Language, error) {
	all := s.LanguageTokens()
	tag, _ := language.Raw.Parse(code) // it may be a token
	for _, matches := range []func(Language) bool{
		func(l Language) bool { return l.Token == code || l.Code == code },
		func(l Language) bool { return l.Code == tag.String() },
		func(l Language) bool { return code != "" && Suits(code, l.Code) },
	} {
		if i := slices.IndexFunc(all, matches); i >= 0 {
			return all[i], nil
		}
	}
	return Language{}, errors.Errorf("the model has no language %.40q: gorgoseq info lists its %d", code, len(all))
}

// ChosenPair returns the languages that a multilingual model's prefix has chosen, or zeros.
func (s Sides) ChosenPair() (from, to Language) {
	source, _ := s.Source.tokenizer.(importedSource)
	return source.from, source.to
}

// withPair is [Sides.WithPrefix] for a multilingual model, whose prefix is a pair such as "en:de", or empty.
func (s Sides) withPair(pair string) (_ Sides, err error) {
	source, target := s.Source.tokenizer.(importedSource), s.Target.tokenizer.(imported)
	ids := *target.ids
	if source.from, source.to, ids.First = (Language{}), (Language{}), nil; pair != "" {
		from, to, ok := strings.Cut(pair, ":")
		if !ok {
			return s, errors.Errorf("this model's source prefix is a pair of languages such as en:de, not %.40q", pair)
		}
		if source.from, err = s.LanguageFor(strings.TrimSpace(from)); err != nil {
			return s, err
		}
		if source.to, err = s.LanguageFor(strings.TrimSpace(to)); err != nil {
			return s, err
		}
		ids.First = s.Target.IDsOf([]string{source.to.Token})
	}
	source.ids, target.ids = &ids, &ids
	return Sides{Side{source}, Side{target}}, nil
}
