package text

import (
	"math"
	"regexp"
	"strings"
)

const bleuOrder = 4

// BLEU returns corpus BLEU, from 0 to 100, with sacreBLEU's defaults: cased, the
// 13a tokeniser, exponential smoothing. As there, it is 0 if no hypothesis has
// four tokens; score single words with [ExactMatch] or [ChrF].
func BLEU(hypotheses []string, references ...[]string) (float64, error) {
	all, err := segments(hypotheses, references)
	if err != nil {
		return 0, err
	}
	var counts bleuCounts
	for hypothesis, choices := range all {
		counts.add(hypothesis, choices)
	}
	return counts.score(), nil
}

type bleuCounts struct {
	matched, proposed [bleuOrder]int
	referenceLength   int
}

func (c *bleuCounts) add(hypothesis string, choices []string) {
	tokens := split13a(hypothesis)
	gap := func(length int) int { return max(length-len(tokens), len(tokens)-length) }

	allowed := countNgrams(nil, bleuOrder) // the most that any reference has
	var closest int
	for i, choice := range choices {
		reference := split13a(choice)
		if n := len(reference); i == 0 || gap(n) < gap(closest) || gap(n) == gap(closest) && n < closest {
			closest = n
		}
		for n, grams := range countNgrams(reference, bleuOrder) {
			for gram, count := range grams {
				allowed[n][gram] = max(allowed[n][gram], count)
			}
		}
	}
	c.referenceLength += closest
	for n, grams := range countNgrams(tokens, bleuOrder) {
		c.matched[n] += grams.shared(allowed[n])
		c.proposed[n] += grams.total()
	}
}

func (c *bleuCounts) score() float64 {
	if c.matched[0] == 0 || c.proposed[bleuOrder-1] == 0 {
		return 0
	}
	product, smoothed := 1.0, 1.0
	for n := range bleuOrder {
		matched := float64(c.matched[n])
		if matched == 0 {
			smoothed /= 2
			matched = smoothed
		}
		product *= matched / float64(c.proposed[n])
	}
	brevity := math.Exp(min(0, 1-float64(c.referenceLength)/float64(c.proposed[0])))
	return 100 * brevity * math.Pow(product, 1.0/bleuOrder)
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
	s = " " + s + " "
	for _, r := range spacings13a {
		s = r.pattern.ReplaceAllString(s, r.spaced)
	}
	return scoredWords(s)
}
