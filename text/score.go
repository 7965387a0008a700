package text

import (
	"iter"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

// segments checks that each set of references has one line for each hypothesis,
// and yields every hypothesis with its references, all cleaned.
func segments(hypotheses []string, references [][]string) (iter.Seq2[string, []string], error) {
	if len(references) == 0 {
		return nil, errors.New("there are no references to score against")
	}
	for i, set := range references {
		if len(set) != len(hypotheses) {
			err := errors.Errorf("the hypotheses have %d lines, but the references have %d", len(hypotheses), len(set))
			if len(references) > 1 {
				err = errors.Wrapf(err, "reference set %d", i+1)
			}
			return nil, err
		}
	}
	if len(hypotheses) == 0 {
		return nil, errors.New("there are no lines to score")
	}
	return func(yield func(string, []string) bool) {
		choices := make([]string, len(references))
		for line, hypothesis := range hypotheses {
			for i, set := range references {
				choices[i] = Clean(set[line])
			}
			if !yield(Clean(hypothesis), choices) {
				return
			}
		}
	}, nil
}

// ExactMatch returns the percentage of hypotheses that equal one of their
// references.
func ExactMatch(hypotheses []string, references ...[]string) (float64, error) {
	all, err := segments(hypotheses, references)
	if err != nil {
		return 0, err
	}
	matches := 0
	for hypothesis, choices := range all {
		if slices.Contains(choices, hypothesis) {
			matches++
		}
	}
	return 100 * float64(matches) / float64(len(hypotheses)), nil
}

// WordErrorRate is 100 minus [ExactMatch]: the percentage of outputs with any
// mistake, as pronunciations are scored. For the figure of that name in speech
// recognition, see [EditRate].
func WordErrorRate(hypotheses []string, references ...[]string) (float64, error) {
	exact, err := ExactMatch(hypotheses, references...)
	if err != nil {
		return 0, err
	}
	return 100 - exact, nil
}

// EditRate returns the insertions, deletions and substitutions of
// space-separated symbols per 100 symbols of the references: the phone error
// rate of pronunciations. Each line counts its closest reference, the longest on
// a tie. Lower is better, and the rate can exceed 100.
func EditRate(hypotheses []string, references ...[]string) (float64, error) {
	all, err := segments(hypotheses, references)
	if err != nil {
		return 0, err
	}
	var edits, symbols int
	for hypothesis, choices := range all {
		got := strings.Fields(hypothesis)
		var fewest, length int
		for i, choice := range choices {
			want := strings.Fields(choice)
			if d := editDistance(got, want); i == 0 || d < fewest || d == fewest && len(want) > length {
				fewest, length = d, len(want)
			}
		}
		edits, symbols = edits+fewest, symbols+length
	}
	return 100 * float64(edits) / float64(max(symbols, 1)), nil
}

// editDistance is Levenshtein's, keeping one row of the table.
func editDistance(a, b []string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
