package tokenizers

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

// languageTokens has, for each kind whose sources start with their language, the form of those tokens and the usual one.
var languageTokens = map[string]struct {
	form  *regexp.Regexp
	usual string
}{
	nllbKind:  {regexp.MustCompile(`^[a-z]{3}_[A-Z][a-z]{3}$`), "eng_Latn"},
	mbartKind: {regexp.MustCompile(`^[a-z]{2,3}_[A-Z]{2}$`), "en_XX"},
	m2mKind:   {regexp.MustCompile(`^__[a-z]{2,3}__$`), "__en__"},
}

// Languages returns the tokens that name a language, such as "deu_Latn", "de_DE" or "__de__". A model that has
// them reads one before its source, and writes one before its output.
func (t *Tokenizer) Languages() []string { return t.def.languages() }

func (d definition) languages() (tokens []string) {
	for _, a := range d.Added {
		if form := languageTokens[d.Kind].form; form != nil && form.MatchString(d.tokens[a.ID]) {
			tokens = append(tokens, d.tokens[a.ID])
		}
	}
	return tokens
}

// sourceLanguage returns the token for the src_lang of a tokeniser's config, which may be empty.
func (d definition) sourceLanguage(code string) (string, error) {
	known := d.languages()
	if len(known) == 0 {
		return "", errors.Errorf("it has no tokens for languages, such as %s", languageTokens[d.Kind].usual)
	}
	for _, token := range []string{code, "__" + code + "__", languageTokens[d.Kind].usual} {
		if slices.Contains(known, token) {
			return token, nil
		}
	}
	return known[0], nil
}

// No file lists these, and their order gives them their ids.
var (
	mbartLanguages = strings.Fields(`ar_AR cs_CZ de_DE en_XX es_XX et_EE fi_FI fr_XX gu_IN hi_IN it_IT ja_XX kk_KZ ko_KR lt_LT lv_LV my_MM ne_NP
		nl_XX ro_RO ru_RU si_LK tr_TR vi_VN zh_CN af_ZA az_AZ bn_IN fa_IR he_IL hr_HR id_ID ka_GE km_KH mk_MK ml_IN mn_MN mr_IN pl_PL ps_AF
		pt_XX sv_SE sw_KE ta_IN te_IN th_TH tl_XX uk_UA ur_PK xh_ZA gl_ES sl_SI`)
	m2mLanguages = strings.Fields(`af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he hi hr ht hu
		hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no ns oc or pa pl ps pt ro ru sd si sk sl so sq sr ss
		su sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh zu`)
)
