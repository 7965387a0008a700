package text

import (
	"cmp"
	"slices"
	"strings"
)

// Mistakes is the result of [Score.Mistakes].
type Mistakes struct {
	// Confusions are all the edits, the commonest first.
	Confusions []Confusion
	// Lines are all that need an edit, those that need most first.
	Lines []WrongLine
}

// Confusion counts the times that the hypotheses have one symbol where their references have another.
type Confusion struct {
	// Reference is empty if the hypotheses add a symbol, and Hypothesis is if they leave one out.
	Reference, Hypothesis string
	Count                 int
}

// WrongLine is a hypothesis beside the reference that is closest to it.
type WrongLine struct {
	// Line is the hypothesis's place, from 1.
	Line int
	// Source is empty if the references have none.
	Source, Reference, Hypothesis string
	// Edits counts the symbols that were added, left out or replaced.
	Edits int
}

// Mistakes aligns each hypothesis that the score counted with its closest reference, by the fewest edits.
//
// The symbols are the metric's: BLEU's words, characters for "cer" and "chrf", and otherwise what lies between
// spaces. "exact", "wrong" and "wer" take characters if no reference has a space, as with inflected words.
// A score that is not from [Metric.Score] has no mistakes.
func (s Score) Mistakes() Mistakes {
	var m Mistakes
	if s.detail == nil {
		return m
	}
	split, times := s.detail.symbols(), map[[2]string]int{}
	for _, segment := range s.detail.segments {
		if reference, want, edits := closestChoice(segment, split); edits > 0 {
			m.Lines = append(m.Lines, WrongLine{segment.line, segment.source, reference, segment.hypothesis, edits})
			eachEdit(want, split(segment.hypothesis), func(want, got string) { times[[2]string{want, got}]++ })
		}
	}
	for pair, count := range times {
		m.Confusions = append(m.Confusions, Confusion{pair[0], pair[1], count})
	}
	slices.SortFunc(m.Confusions, func(a, b Confusion) int {
		return cmp.Or(b.Count-a.Count, strings.Compare(a.Reference, b.Reference), strings.Compare(a.Hypothesis, b.Hypothesis))
	})
	slices.SortStableFunc(m.Lines, func(a, b WrongLine) int { return b.Edits - a.Edits })
	return m
}

// symbols returns the function that cuts a line into what is aligned.
func (d *scoreDetail) symbols() func(string) []string {
	hasSpace := func(s segment) bool { return slices.ContainsFunc(s.choices, containing(' ')) }
	switch {
	case d.metric == "bleu":
		return bleuTokenizers[d.tokenizer()]
	case d.metric == "chrf":
		return scoredCharacters
	case d.metric == "edit", d.metric != "cer" && slices.ContainsFunc(d.segments, hasSpace):
		return strings.Fields
	}
	return func(line string) []string { return strings.Split(line, "") }
}

func (d *scoreDetail) tokenizer() string { return cmp.Or(d.options.Tokenize, "13a") }
