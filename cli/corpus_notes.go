package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

// noteData says, as training starts, which pairs are left out and what looks like a mistake in the rest.
func noteData(c console, plan translate.Plan, pairs, dev namedCorpus) {
	tooLong := fmt.Sprintf("are over the limit of %d tokens that --max-length sets", plan.Settings.MaxLength)
	if plan.MostTokens < plan.Settings.MaxLength {
		tooLong = fmt.Sprintf("are over the model's limit of %d tokens", plan.MostTokens)
	}
	devTooLong := fmt.Sprintf("are over the limit of %d tokens", plan.MostTokens)
	if plan.Hearing != nil {
		window := fmt.Sprintf(", or longer than the window of %d seconds", plan.Hearing.Seconds)
		tooLong, devTooLong = tooLong+window, devTooLong+window
	}
	if plan.RaisedFrom > 0 {
		c.notef("raised --max-length to %d, since %d would skip over 5%% of the pairs", plan.Settings.MaxLength, plan.RaisedFrom)
	}
	notes := slices.Concat(
		pairs.notes, dev.notes,
		pairs.skipNotes(plan.TooLong, tooLong),
		dev.skipNotes(plan.DevTooLong, devTooLong),
	)
	for i, note := range notes {
		if note != "" && !slices.Contains(notes[:i], note) { // one file may be named twice
			c.notef("%s", note)
		}
	}
}

// fileNotes tells of the trouble in one file. Like every note here, each is empty if there is none.
func fileNotes(path string, corpus *text.Corpus) []string {
	notes := []string{skipNote(path, corpus.Skipped, corpus.Len()+len(corpus.Skipped), "have no source")}
	if len(corpus.UnreadTitles) > 0 {
		notes = append(notes, fmt.Sprintf("%s: the columns %q are not read; --columns names those that are", path, corpus.UnreadTitles))
	}
	return notes
}

// skipNotes has a note for each file that some of the corpus's lines are from.
func (n namedCorpus) skipNotes(lines []int, reason string) (notes []string) {
	byFile := make([][]int, len(n.files))
	for _, line := range lines {
		file, lineInFile := n.locate(line)
		byFile[file] = append(byFile[file], lineInFile)
	}
	for i, file := range n.files {
		notes = append(notes, skipNote(file.name, byFile[i], file.pairs, reason))
	}
	return notes
}

func skipNote(path string, lines []int, pairs int, reason string) string {
	if len(lines) == 0 {
		return ""
	}
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(lines[:min(len(lines), maxNotes)]), "[]"), " ", ", ")
	if len(lines) > maxNotes {
		list += ", ..."
	}
	noun := "line"
	if len(lines) > 1 {
		noun = "lines"
	}
	return fmt.Sprintf("%s: skipped %d of %d pairs, which %s: %s %s", path, len(lines), pairs, reason, noun, list)
}

// holdOutNote says how a run with no dev file uses its pairs.
func holdOutNote(plan translate.Plan, pairs int) string {
	switch {
	case plan.Retrains:
		return fmt.Sprintf("there is no --dev, so a trial with %d of the %d pairs held out chooses when to stop; the model is then trained on all", plan.HeldOut, pairs)
	case plan.HeldOut > 0:
		return fmt.Sprintf("held out %d of %d pairs to pick the best epoch, because there is no --dev", plan.HeldOut, pairs)
	case plan.DevPairs == 0:
		return "training on every pair, and keeping the last epoch, because there are no dev pairs"
	}
	return ""
}
