package text

const (
	chrfOrder = 6
	chrfBeta  = 2 // the weight of recall against precision
)

// ChrF returns the character n-gram F-score, from 0 to 100, with sacreBLEU's
// defaults: n up to 6, β = 2, no white space and no word n-grams. Each line
// counts the reference that suits it best.
func ChrF(hypotheses []string, references ...[]string) (float64, error) {
	return scoreLines(chrF, hypotheses, references)
}

func chrF(segments []segment) float64 {
	var sum chrfCounts
	for _, s := range segments {
		got := characterNgrams(s.hypothesis)
		var best chrfCounts
		for i, choice := range s.choices {
			if counts := compareCharacters(got, characterNgrams(choice)); i == 0 || counts.score() > best.score() {
				best = counts
			}
		}
		for n, counts := range best {
			sum[n].proposed += counts.proposed
			sum[n].wanted += counts.wanted
			sum[n].matched += counts.matched
		}
	}
	return sum.score()
}

type chrfCounts [chrfOrder]struct{ proposed, wanted, matched int }

func characterNgrams(s string) []ngrams {
	return countNgrams(scoredCharacters(s), chrfOrder)
}

func compareCharacters(got, want []ngrams) (counts chrfCounts) {
	for n := range counts {
		// A length at which the reference has nothing does not count against precision.
		if len(want[n]) > 0 {
			counts[n].proposed, counts[n].wanted, counts[n].matched = got[n].total(), want[n].total(), got[n].shared(want[n])
		}
	}
	return counts
}

// score averages precision and recall over the lengths that both sides have.
func (c chrfCounts) score() float64 {
	var precision, recall, lengths float64
	for _, counts := range c {
		if counts.proposed > 0 {
			precision += float64(counts.matched) / float64(counts.proposed)
			recall += float64(counts.matched) / float64(counts.wanted)
			lengths++
		}
	}
	if precision == 0 {
		return 0
	}
	precision, recall = precision/lengths, recall/lengths
	const weight = chrfBeta * chrfBeta
	return 100 * ((1 + weight) * precision * recall / (float64(weight*precision) + recall))
}
