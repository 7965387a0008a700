package tokenize

import (
	"strings"
	"testing"
)

func TestACodeFindsOneOfNLLBsLanguages(t *testing.T) {
	tokens := strings.Fields("ace_Arab ace_Latn ajp_Arab aka_Latn apc_Arab cjk_Latn kor_Hang pes_Arab srp_Cyrl swh_Latn twi_Latn")
	sides := Sides{Source: Side{importedSource{languages: languagesOf(tokens)}}}
	for code, want := range map[string]string{
		"ace": "ace_Latn", "ace-Arab": "ace_Arab", "ajp": "ajp_Arab", "apc": "apc_Arab", "ak": "aka_Latn", "tw": "twi_Latn", "twi": "twi_Latn",
		"cjk": "cjk_Latn", "ko": "kor_Hang", "ko-KR": "kor_Hang", "fa": "pes_Arab", "sw": "swh_Latn", "sr": "srp_Cyrl", "sr-Latn": "", "": "",
	} {
		if got, _ := sides.LanguageFor(code); got.Token != want || want != "" && !Suits(code, got.Code) {
			t.Errorf("%q finds %+v, want %q", code, got, want)
		}
	}
	for _, l := range sides.LanguageTokens() {
		if !Suits(l.Token, l.Code) {
			t.Errorf("a server would not take the token for %+v", l)
		}
	}
}
