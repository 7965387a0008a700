package text

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/pkg/errors"
)

// Metric names a score: "bleu" ([BLEU]), "chrf" ([ChrF]), "exact" ([ExactMatch]),
// "wrong", which is 100 minus that, "edit" ([EditRate]) or "cer", which is the
// edit rate over characters, spaces included.
//
// The word error rate of speech recognition is "edit". "wer" ([WordErrorRate]) is
// "wrong" by the name that it has for pronunciations, and is refused for transcripts.
type Metric string

var metrics = map[Metric]struct {
	scorer
	higherIsBetter bool
	everyLine      bool // as sacreBLEU does: blank lines and repeated sources are lines like any other
}{
	"bleu":  {scorer: bleu(split13a), higherIsBetter: true, everyLine: true},
	"chrf":  {scorer: chrF, higherIsBetter: true, everyLine: true},
	"exact": {scorer: exactMatch, higherIsBetter: true},
	"wrong": {scorer: wrongLines},
	"wer":   {scorer: wrongLines},
	"edit":  {scorer: symbolErrorRate},
	"cer":   {scorer: characterErrorRate},
}

// Metrics lists the metrics in alphabetical order.
func Metrics() []Metric { return slices.Sorted(maps.Keys(metrics)) }

// HigherIsBetter is false for the error rates.
func (m Metric) HigherIsBetter() bool { return metrics[m].higherIsBetter }

// ScoreOptions are the settings of [Metric.Score].
type ScoreOptions struct {
	// Tokenize names sacreBLEU's tokeniser for BLEU: "13a", which is the default,
	// "zh" for Chinese, "char" for single characters, or "none" for spaces alone.
	Tokenize string
	// Fold ignores case and punctuation, as is usual for speech. Hyphens and other marks separate
	// words, but "don't", "1,000", "3.5" and "50%" stay whole, and accents still count.
	Fold bool
}

// Score is the result of [Metric.Score].
type Score struct {
	// Value is a percentage.
	Value float64
	// Notes say, in a line each, why Value may not mean what it seems to.
	Notes []string

	detail *scoreDetail
}

// scoreDetail is what a score was made from, for [Compare] and [Score.Mistakes].
type scoreDetail struct {
	metric   Metric
	options  ScoreOptions
	segments []segment
	counts   []counts // by segment
}

func (m Metric) scorer(options ScoreOptions) scorer {
	if options.Tokenize != "" {
		return bleu(bleuTokenizers[options.Tokenize])
	}
	return metrics[m].scorer
}

// Check says why the metric cannot be used with the options, if it cannot.
func (m Metric) Check(options ScoreOptions) error {
	switch {
	case metrics[m].score == nil:
		return errors.Errorf("the metric must be one of %v, not %q", Metrics(), m)
	case m == "wer" && options.Fold:
		return errors.New("wer is for pronunciations, which are not folded: " + werChoices)
	case options.Tokenize == "":
		return nil
	case m != "bleu":
		return errors.Errorf("tokenize applies to bleu, not to %s", m)
	case bleuTokenizers[options.Tokenize] == nil:
		return errors.Errorf("tokenize must be one of %v, not %q", slices.Sorted(maps.Keys(bleuTokenizers)), options.Tokenize)
	}
	return nil
}

// Score scores hypotheses against the targets of one or more sets of rows, such
// as [ReadFile] returns. The sets have equally many rows, and there is one
// hypothesis for each row, or else one for each distinct source.
//
// Rows with the same source and features are alternatives. They count once, by
// the first one's hypothesis, which may match any of their targets. A row with
// neither source nor target is no reference. BLEU and chrF alone take every row
// as it is, so that they equal sacreBLEU's.
func (m Metric) Score(hypotheses []string, references [][]Example, options ScoreOptions) (Score, error) {
	if err := m.Check(options); err != nil {
		return Score{}, err
	}
	sheet, err := newSheet(hypotheses, references)
	if err != nil {
		return Score{}, err
	}
	pick := sheet.sources
	if metrics[m].everyLine {
		pick = sheet.lines
	}
	segments := pick()
	if len(segments) == 0 {
		return Score{}, errors.New("every line of the references is blank")
	}
	if options.Fold {
		foldAll(segments)
	}
	if m == "wer" {
		if note, err := werDoubt(references[0]); err != nil {
			return Score{}, err
		} else if note != "" {
			sheet.notef("%s", note)
		}
	}
	if doubt := m.doubt(segments, options); doubt != "" {
		sheet.notef("%s", doubt)
	}
	scorer := m.scorer(options)
	counts := xslices.Map(segments, scorer.count)
	return Score{scorer.total(counts), sheet.notes, &scoreDetail{m, options, segments, counts}}, nil
}

// doubt says why the metric does not suit the references, if it does not.
func (m Metric) doubt(segments []segment, options ScoreOptions) string {
	longest := func(split func(string) []string) (tokens int) {
		for _, s := range segments {
			if tokens = max(tokens, len(split(s.choices[0]))); tokens >= bleuOrder {
				break // no caller asks about more
			}
		}
		return tokens
	}
	defaultBLEU := m == "bleu" && options.Tokenize == ""
	switch {
	case defaultBLEU && mostlyUnspaced(segments):
		return "the references' script has no spaces between words, which BLEU needs: use --tokenize zh for Chinese, or else --tokenize char"
	case defaultBLEU && longest(split13a) < bleuOrder:
		return "no reference has the four words that BLEU needs: use --tokenize char, or --metric chrf"
	case m == "edit" && longest(strings.Fields) == 1:
		return "edit counts symbols between spaces, and no reference has a space: --metric cer counts characters"
	}
	return ""
}

// mostlyUnspaced reports whether most of the references' words are likely to be
// in scripts that put no space between them. Such a word has about two letters,
// and any other about five.
func mostlyUnspaced(segments []segment) bool {
	var unspaced, spaced int
	for _, s := range segments {
		for _, r := range s.choices[0] {
			if unicode.In(r, unspacedScripts...) {
				unspaced++
			} else if unicode.IsLetter(r) {
				spaced++
			}
		}
	}
	return 5*unspaced > 2*spaced
}

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}
