package text

import "math"

const bleuOrder = 4

// BLEU returns corpus BLEU, from 0 to 100, with sacreBLEU's defaults: cased, the
// 13a tokeniser, exponential smoothing. As there, it is 0 if no hypothesis has
// four tokens; score single words with [ExactMatch] or [ChrF]. [Metric.Score] offers
// other tokenisers.
func BLEU(hypotheses []string, references ...[]string) (float64, error) {
	return scoreLines(bleu13a, hypotheses, references)
}

func bleu13a(segments []segment) float64 { return bleu(segments, split13a) }

func bleu(segments []segment, split func(string) []string) float64 {
	var counts bleuCounts
	for _, s := range segments {
		counts.add(s, split)
	}
	return counts.score()
}

type bleuCounts struct {
	matched, proposed [bleuOrder]int
	referenceLength   int
}

func (c *bleuCounts) add(s segment, split func(string) []string) {
	tokens := split(s.hypothesis)
	gap := func(length int) int { return max(length-len(tokens), len(tokens)-length) }

	allowed := countNgrams(nil, bleuOrder) // the most that any reference has
	var closest int
	for i, choice := range s.choices {
		reference := split(choice)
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
