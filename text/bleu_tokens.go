package text

import (
	"regexp"
	"strings"
)

// bleuTokenizers have sacreBLEU's names.
var bleuTokenizers = map[string]func(string) []string{
	"13a": split13a, "zh": splitChinese, "char": scoredCharacters, "none": scoredWords,
}

// The rules of NIST's mteval-v13a, each applied to the result of the one before.
var (
	replacements13a = [][2]string{
		{"<skipped>", ""}, {"-\n", ""}, {"&quot;", `"`}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"},
	}
	spacings13a = []struct {
		pattern *regexp.Regexp
		spaced  string
	}{
		{regexp.MustCompile(`[^[:^punct:]',.-]`), " $0 "}, // ASCII punctuation but for these four
		{regexp.MustCompile(`(\D)([.,])`), "$1 $2 "},
		{regexp.MustCompile(`([.,])(\D)`), " $1 $2"},
		{regexp.MustCompile(`(\d)-`), "$1 - "},
	}
)

func split13a(s string) []string {
	for _, r := range replacements13a {
		s = strings.ReplaceAll(s, r[0], r[1])
	}
	return splitPunctuation(" " + s + " ")
}

func splitPunctuation(s string) []string {
	for _, r := range spacings13a {
		s = r.pattern.ReplaceAllString(s, r.spaced)
	}
	return scoredWords(s)
}

// chinese matches what sacreBLEU sets apart as Chinese. That takes in the
// punctuation and symbols from U+2001 to U+2A6D, and nothing above U+FFFF.
var chinese = regexp.MustCompile("[\u2001-\u2a6d\u2e80-\u2fdf\u2ff0-\u303f\u3100-\u312f\u31a0-\u31ef\u3200-\u4db5" +
	"\u4e00-\u9fbb\uf900-\ufa2d\ufa30-\ufa6a\ufa70-\ufad9\ufe10-\ufe1f\ufe30-\ufe4f\uff00-\uffef]")

func splitChinese(s string) []string {
	return splitPunctuation(chinese.ReplaceAllString(strings.Join(scoredWords(s), " "), " $0 "))
}
