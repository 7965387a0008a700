package text

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/pkg/errors"
)

// The words of which titles are commonly made, by what the column holds.
const (
	sourceWords  = `source|src|input|text|sentence|word|lemma|term|grapheme|spelling|orthography|original|question|prompt`
	targetWords  = `target|tgt|trg|output|reference|ref|gold|answer|translation|transcription|transliteration|pronunciation|pron|ipa|phone|phoneme|form|inflected|inflection`
	featureWords = `feature|feat|tag|msd|morphology|pos`
	idWords      = `id|uuid|guid|key|index|idx|row|line|no|nr|#|unnamed: \d+`
	remarkWords  = `note|comment|remark|author|url|link|status|created|updated|timestamp|count|frequency`
	otherWords   = `label|name|title|summary|content|description|prefix|language|lang|` +
		`english|german|french|spanish|italian|portuguese|dutch|russian|chinese|japanese|arabic|deutsch|englisch|français|anglais|español|inglés|` +
		`en|de|fr|es|it|pt|nl|ru|zh|ja|ar`
)

var (
	sourceTitle  = titleOf(sourceWords)
	targetTitle  = titleOf(targetWords)
	featureTitle = titleOf(featureWords)
	remarkTitle  = titleOf(remarkWords)
	idTitle      = regexp.MustCompile(`^(` + idWords + `|.+[ _-]id)?$`) // a data frame's index has no title
	commonTitle  = titleOf(sourceWords, targetWords, featureWords, idWords, remarkWords, otherWords)

	possibleTitle = regexp.MustCompile(`^\pL[\pL_]{2,}$`)
	tagList       = regexp.MustCompile(`^[A-Z][A-Z0-9.+/]*(;[A-Z0-9.+/]+)+$`) // V;PST;3;SG
	phoneList     = regexp.MustCompile(`^\S{1,3}( \S{1,3}){2,}$`)
	sentence      = regexp.MustCompile(`\S \S+ .*[.!]$`)
)

// titleOf matches titles such as "words", "source_text" and "sentence 1".
func titleOf(words ...string) *regexp.Regexp {
	word := `(` + strings.Join(words, "|") + `)s?`
	return regexp.MustCompile(`^` + word + `([ _-]` + word + `|text|word|form|id)*[ _]?\d?$`)
}

// asTitles returns cells in the form in which titles are compared, without the empty ones at the end.
func asTitles(cells []string) (titles []string) {
	for _, cell := range (columns{}).withoutSurplus(cells) {
		titles = append(titles, strings.ToLower(Clean(strings.Trim(Clean(cell), `"`))))
	}
	return titles
}

// namedBy returns the columns that titles name with our own names: source, and another or an id. Otherwise it returns nil.
func namedBy(titles []string) (names columns) {
	var ours, ids int
	for _, title := range titles {
		switch {
		case !slices.Contains(allColumns, title):
			if title == skippedColumn || idTitle.MatchString(title) {
				ids++
			}
			title = skippedColumn
		case slices.Contains(names, title):
			return nil
		default:
			ours++
		}
		names = append(names, title)
	}
	if isNamed := ours > 1 || ids > 0 && ours+ids == len(titles); !isNamed || !slices.Contains(names, sourceColumn) {
		return nil
	}
	return names
}

// areOurTitles reports whether a row can only be titles, so that it needs no [Format.Header].
func areOurTitles(cells []string) bool {
	isSource := func(cell string) bool { return strings.EqualFold(strings.Trim(cell, "\uFEFF\" "), sourceColumn) }
	isFile := func(cell string) bool {
		return len(cell) < 32 && soundFileTitle.MatchString(strings.ToLower(strings.Trim(cell, "\uFEFF\" ")))
	}
	if slices.ContainsFunc(cells, isFile) {
		if _, _, isOfSound := soundColumns(asTitles(cells)); isOfSound {
			return true
		}
	}
	return slices.ContainsFunc(cells, isSource) && namedBy(asTitles(cells)) != nil
}

// areCommonTitles reports whether every cell is a usual title. "word" and "words" are more likely a pair.
func areCommonTitles(cells []string) bool {
	titles := asTitles(cells)
	if len(titles) == 2 && strings.TrimSuffix(titles[0], "s") == strings.TrimSuffix(titles[1], "s") {
		return false
	}
	return len(titles) > 0 && !slices.ContainsFunc(titles, func(title string) bool {
		return !commonTitle.MatchString(title) && !idTitle.MatchString(title)
	})
}

// areData reports whether a row is plainly no titles: it has tags, phones, or a sentence in each of several cells.
func areData(cells []string) bool {
	sentences := 0
	for _, cell := range cells {
		if cell = Clean(cell); tagList.MatchString(cell) || phoneList.MatchString(cell) {
			return true
		} else if sentence.MatchString(cell) {
			sentences++
		}
	}
	return sentences > 1 && sentences == len(cells)
}

// fewestForHabit is the fewest targets from which one of targetHabits is inferred.
const fewestForHabit = 8

// targetHabits are properties that nearly all the targets of a corpus may have, such as spaces between phones.
// A first row that lacks one is probably titles.
var targetHabits = []func(string) bool{
	func(s string) bool { return strings.ContainsFunc(s, unicode.IsSpace) }, // phones and sentences
	func(s string) bool { return strings.ContainsFunc(s, unicode.IsDigit) },
	func(s string) bool { return strings.IndexFunc(s, unicode.IsUpper) != 0 },
	func(s string) bool { return utf8.RuneCountInString(s) < len(s) }, // beyond ASCII
}

// isUnlikeTheRest reports whether the first pair is a heading with no target, or two words that are unlike the
// other pairs. That finds titles in any language.
func isUnlikeTheRest(pairs []Example) bool {
	first, others := pairs[0], targetsOf(pairs[1:])
	const stem = 3 // letters that a word and its form have in common, as Aachen and Aachens do
	switch {
	case len(others) < fewestForHabit:
		return false
	case first.Target == "":
		return xslices.Count(others, isBlank) == 0
	case !possibleTitle.MatchString(first.Source) || !possibleTitle.MatchString(first.Target):
		return false
	case strings.HasPrefix(first.Target, string([]rune(first.Source)[:stem])):
		return false
	}
	return slices.ContainsFunc(targetHabits, func(has func(string) bool) bool {
		return !has(first.Target) && len(others)-xslices.Count(others, has) <= len(others)/50
	})
}

func errTitles(cells []string) error {
	return errors.Errorf("%s could be titles (--header) or text (--no-header)", quoteCells(cells))
}

func errMoreTitles(cells []string) error {
	return errors.Errorf("%s look like titles, and --header skips only one row; delete the others above this one", quoteCells(cells))
}

func quoteCells(cells []string) string {
	var quoted []string
	for _, cell := range (columns{}).withoutSurplus(cells) {
		quoted = append(quoted, fmt.Sprintf("%.40q", Clean(cell)))
	}
	return strings.Join(quoted, ", ")
}

// columnsUnder returns the columns of a table, from its titles and its first row, and the titles of any that it leaves out.
// usual has the columns to expect, or is nil if a source and perhaps a target will do.
func columnsUnder(titles, first []string, usual columns) (names columns, unread []string, err error) {
	normal := asTitles(titles)
	first = append(slices.Clone(first), make([]string, len(normal))...)
	if names = soundTable(normal, first); names != nil { // a sound has no features
		return names, slices.DeleteFunc(xslices.Map(titles, Clean), func(title string) bool {
			return title == "" || soundFileTitle.MatchString(strings.ToLower(title)) || transcriptTitle.MatchString(strings.ToLower(title))
		}), nil
	}
	if names = namedBy(normal); names == nil {
		if names, err = columnsByPlace(titles, first, usual); names == nil {
			return nil, nil, err
		}
	}
	for i, title := range normal {
		if names[i] != skippedColumn || title == "" || title == skippedColumn {
			continue
		}
		mayBeRead := featureTitle.MatchString(title) || tagList.MatchString(Clean(first[i])) ||
			strings.ContainsFunc(first[i], unicode.IsLetter) && !idTitle.MatchString(title) && !remarkTitle.MatchString(title)
		if mayBeRead && !slices.Contains(names, featuresColumn) {
			withFeatures := slices.Clone(names)
			withFeatures[i] = featuresColumn
			return nil, nil, errors.Errorf("the column %q could be features (--columns %s) or of no use (--columns %s)", Clean(titles[i]), withFeatures, names)
		}
		unread = append(unread, Clean(titles[i]))
	}
	if usual.hasPair() && !names.hasPair() {
		return nil, nil, errors.Errorf("none of the titles %s is target; name the columns (--columns)", quoteCells(titles))
	}
	return names, unread, nil
}

// columnsByPlace gives the usual columns to the titles in turn, leaving out ids. It returns nil if there are fewer titles
// than cells, as under a heading.
func columnsByPlace(written, first []string, usual columns) (columns, error) {
	titles := asTitles(written)
	var places []int
	for i, title := range titles {
		isID := idTitle.MatchString(title) && strings.ContainsFunc(first[i], unicode.IsDigit) && !strings.Contains(Clean(first[i]), " ")
		if !isID {
			places = append(places, i)
		}
	}
	expected := usual
	if usual == nil {
		expected = pairColumns
	}
	if len(places) > len(expected) {
		places = slices.DeleteFunc(places, func(i int) bool { return idTitle.MatchString(titles[i]) || remarkTitle.MatchString(titles[i]) })
	}
	if usual == nil && len(places) == 1 {
		expected = columns{sourceColumn}
	}
	if len((columns{}).withoutSurplus(first)) > len(titles) {
		return nil, nil
	}
	names := slices.Repeat(columns{skippedColumn}, len(titles))
	for i, place := range places[:min(len(places), len(expected))] {
		names[place] = expected[i]
	}
	if len(places) != len(expected) || contradict(titles, names, usual == nil) {
		return nil, errors.Errorf("the titles %s do not say which columns are %s; %s", quoteCells(written), strings.Join(expected, " and "), nameEach)
	}
	return names, nil
}

// contradict reports whether the titles suggest other columns than those guessed from their order, as "output,input" does.
// If the target is optional, a wrong guess would translate the wrong column, so even "speaker,text" counts.
func contradict(titles []string, names columns, targetIsOptional bool) bool {
	titleOf := func(column string) string {
		if i := slices.Index(names, column); i >= 0 {
			return titles[i]
		}
		return skippedColumn
	}
	source, target, features := titleOf(sourceColumn), titleOf(targetColumn), titleOf(featuresColumn)
	switch {
	case target == skippedColumn && features == skippedColumn:
		return false
	case source == targetColumn, source != "" && idTitle.MatchString(source), featureTitle.MatchString(source), targetTitle.MatchString(features):
		return true
	case features != skippedColumn && featureTitle.MatchString(target):
		return true
	}
	return sourceTitle.MatchString(target) && (targetTitle.MatchString(source) || targetIsOptional && !sourceTitle.MatchString(source))
}
