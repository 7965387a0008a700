package recipe

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// mostSkipped is the share of the pairs that may be left out for their length, unless the user asks for more.
const mostSkipped = 0.05

// lengthLimit returns a limit that skips few of the pairs: the given one if it does, and otherwise the longest
// pair that the network can take.
func lengthLimit(all *dataset, limit int) (int, error) {
	fitting, longest := 0, limit
	for _, r := range all.rows {
		length := int(max(r.source, r.target))
		if longest = max(longest, length); length <= limit {
			fitting++
		}
	}
	total := all.corpus.Len()
	isEnough := func(kept int) bool { return float64(total-kept) <= mostSkipped*float64(total) }
	switch most, _ := all.model.Network.MostTokens(); {
	case isEnough(fitting):
		return limit, nil
	case len(all.rows) == 0:
		return 0, allTooLongForModel(total, most)
	case !isEnough(len(all.rows)):
		return 0, errors.Errorf("%d of %d training pairs are over the model's limit of %d tokens: shorten them or, to train without them, give --max-length %[3]d",
			total-len(all.rows), total, most)
	}
	return longest, nil
}

// dropLonger removes the rows that are over a limit, and returns their lines with those that were left out before.
func (d *dataset) dropLonger(limit int, lines []int) []int {
	d.rows = slices.DeleteFunc(d.rows, func(r row) bool {
		isLonger := int(max(r.source, r.target)) > limit
		if isLonger {
			lines = append(lines, d.corpus.At(int(r.index)).Line)
		}
		return isLonger
	})
	slices.Sort(lines)
	return lines
}

func allTooLongForModel(pairs, mostTokens int) error {
	return errors.Errorf("all %d training pairs are over the model's limit of %d tokens", pairs, mostTokens)
}

func allTooLong(pairs *text.Corpus, maxLength, mostTokens int) error {
	if mostTokens < maxLength {
		return allTooLongForModel(pairs.Len(), mostTokens)
	}
	return errors.Errorf("all %d training pairs are over the limit of %d tokens that max-length sets", pairs.Len(), maxLength)
}
