package text

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/pkg/errors"
	"golang.org/x/text/unicode/norm"
)

// "Word error rate" has two meanings. Where a line is one word's pronunciation, it is the share of wrong
// lines, and where a line is a sentence, it is the edits per word. This file keeps "wer" to the first.

const werChoices = "use --metric edit for the word error rate of speech recognition, or --metric wrong for the share of wrong lines"

var errWEROfSentences = errors.New("wer counts wrong lines, as for pronunciations, but the references are sentences or transcripts: " + werChoices)

// CheckReferences refuses "wer" for sentences and transcripts, where that name usually means "edit".
// [Metric.Score] refuses it too, except for pairs of texts, where it gives a note, since a model may be in training by that score.
func (m Metric) CheckReferences(references []Example) error {
	if m == "wer" && areSentences(references) {
		return errWEROfSentences
	}
	return nil
}

// werDoubt returns a note or an error, unless the references are plainly single words or their pronunciations.
func werDoubt(references []Example) (note string, err error) {
	sources := sourcesOf(references)
	switch isOfSentences := areSentences(references); {
	case isOfSentences && (len(sources) == 0 || mostOf(sources, soundFileName.MatchString)):
		return "", errWEROfSentences
	case isOfSentences:
		return errWEROfSentences.Error(), nil
	case !mostOf(sources, isHeadword) && slices.ContainsFunc(targetsOf(references), containing(' ')):
		return "wer counts wrong lines, as for pronunciations; if these are not, " + werChoices, nil
	}
	return "", nil
}

var soundFileName = regexp.MustCompile(`(?i)\.(wav|flac|mp3|ogg|oga|opus|m4a|sph)$`)

// sourcesOf returns the sources that are not blank.
func sourcesOf(rows []Example) []string {
	return slices.DeleteFunc(xslices.Map(rows, func(row Example) string { return Clean(row.Source) }), isBlank)
}

// isHeadword tells the source in a lexicon from a sentence, a file's name or an utterance's number.
func isHeadword(source string) bool {
	const longest = 40
	return !strings.ContainsAny(source, " ./_0123456789。，") && utf8.RuneCountInString(source) <= longest
}

// areSentences reports whether the targets are running text, and not single words or rows of phones.
func areSentences(rows []Example) bool {
	if sources := sourcesOf(rows); mostOf(sources, soundFileName.MatchString) {
		return true
	} else if mostOf(sources, isHeadword) {
		return false
	}
	var lines, symbols, words, unspaced int
	for _, target := range targetsOf(rows) {
		fields := strings.Fields(target)
		lines, symbols, words = lines+min(len(fields), 1), symbols+len(fields), words+xslices.Count(fields, isLongerThanAPhone)
		unspaced += xslices.Count([]rune(target), func(r rune) bool { return unicode.In(r, unspacedScripts...) })
	}
	hasSeveralWords := 5*symbols > 6*lines && 4*words > symbols
	hasLongUnspacedLines := unspaced > 10*lines && unspaced > 2*symbols
	return hasSeveralWords || hasLongUnspacedLines
}

// isLongerThanAPhone reports whether a symbol has three letters. Those of AH0 and t͡ʃʰ are two.
func isLongerThanAPhone(symbol string) bool {
	var letters int
	for _, r := range norm.NFD.String(symbol) { // which spells out Korean syllables
		switch {
		case unicode.Is(unicode.Han, r):
			letters += 2
		case unicode.In(r, unicode.Letter, unicode.Mark) && !unicode.In(r, unicode.Lm, unicode.Inherited):
			letters++
		}
	}
	return letters >= 3
}
