package text

import (
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/pkg/errors"
)

// segment is a hypothesis with the references that it may match, all cleaned.
type segment struct {
	hypothesis string
	choices    []string
	line       int    // of the hypothesis, from 1
	source     string // empty if the references have none
}

// counts are a metric's sufficient statistics: those of a corpus are the sum of its segments'.
type counts []int

func (c counts) add(other counts) {
	for i, n := range other {
		c[i] += n
	}
}

// scorer is a metric in two stages, so that any selection of segments can be scored without reading their text again.
type scorer struct {
	count func(segment) counts
	score func(counts) float64
}

// total scores the sum of one or more segments' counts.
func (s scorer) total(segments []counts) float64 {
	sum := make(counts, len(segments[0]))
	for _, c := range segments {
		sum.add(c)
	}
	return s.score(sum)
}

// scoreLines scores every hypothesis against its line in each set of references.
func scoreLines(metric scorer, hypotheses []string, references [][]string) (float64, error) {
	if err := checkLengths(len(hypotheses), references); err != nil {
		return 0, err
	}
	segments := make([]segment, len(hypotheses))
	for line, hypothesis := range hypotheses {
		segments[line].hypothesis = Clean(hypothesis)
		for _, set := range references {
			segments[line].choices = append(segments[line].choices, Clean(set[line]))
		}
	}
	return metric.total(xslices.Map(segments, metric.count)), nil
}

// checkLengths checks that each set of references has one entry for each hypothesis.
func checkLengths[T any](hypotheses int, references [][]T) error {
	if len(references) == 0 {
		return errors.New("there are no references to score against")
	}
	for i, set := range references {
		if len(set) != hypotheses {
			err := errors.Errorf("the hypotheses have %d lines, but the references have %d", hypotheses, len(set))
			if len(references) > 1 {
				err = errors.Wrapf(err, "reference set %d", i+1)
			}
			return err
		}
	}
	if hypotheses == 0 {
		return errors.New("there are no lines to score")
	}
	return nil
}

// ExactMatch returns the percentage of hypotheses that equal one of their
// references.
func ExactMatch(hypotheses []string, references ...[]string) (float64, error) {
	return scoreLines(exactMatch, hypotheses, references)
}

var exactMatch = scorer{countMatch, percentage}

// countMatch counts the right answers, and all answers.
func countMatch(s segment) counts {
	if slices.Contains(s.choices, s.hypothesis) {
		return counts{1, 1}
	}
	return counts{0, 1}
}

// percentage scores the counts of a part and its whole.
func percentage(c counts) float64 { return 100 * float64(c[0]) / float64(max(c[1], 1)) }

// WordErrorRate is 100 minus [ExactMatch]: the percentage of outputs with any
// mistake, as pronunciations are scored. It refuses references that are sentences:
// the figure of that name in speech recognition is [EditRate].
func WordErrorRate(hypotheses []string, references ...[]string) (float64, error) {
	if len(references) > 0 && areSentences(xslices.Map(references[0], func(line string) Example { return Example{Target: line} })) {
		return 0, errors.New("WordErrorRate counts wrong lines, as for pronunciations, but the references are sentences: " +
			"use EditRate for the word error rate of speech recognition, or ExactMatch for the share of right lines")
	}
	return scoreLines(wrongLines, hypotheses, references)
}

var wrongLines = scorer{countMatch, func(c counts) float64 { return 100 - percentage(c) }}

// EditRate returns the insertions, deletions and substitutions of
// space-separated symbols per 100 symbols of the references: the word error
// rate of transcripts, and the phone error rate of pronunciations.
// Each line counts its closest reference, the longest on
// a tie. Lower is better, and the rate can exceed 100.
func EditRate(hypotheses []string, references ...[]string) (float64, error) {
	return scoreLines(symbolErrorRate, hypotheses, references)
}

var (
	symbolErrorRate    = editRate(strings.Fields)
	characterErrorRate = editRate(func(s string) []rune { return []rune(s) })
)

// editRate counts the edits, and the symbols of the reference.
func editRate[T comparable](split func(string) []T) scorer {
	count := func(s segment) counts {
		_, symbols, edits := closestChoice(s, split)
		return counts{edits, len(symbols)}
	}
	return scorer{count, percentage}
}
