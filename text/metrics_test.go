package text

import (
	"math"
	"strings"
	"testing"
)

// referenceRows reads rows between bars: "source>target>features", or a target alone.
func referenceRows(list string) (rows []Example) {
	for row := range strings.SplitSeq(list, "|") {
		if fields := strings.Split(row+">", ">"); len(fields) > 2 {
			rows = append(rows, Example{Source: fields[0], Target: fields[1], Features: fields[2]})
		} else {
			rows = append(rows, Example{Target: row})
		}
	}
	return rows
}

func TestMetricsOverRows(t *testing.T) {
	const lexicon = "tava>t a v a|milo>m i l o|tava>t e v a"
	for name, c := range map[string]struct {
		metric                 Metric
		hypotheses, references string // sets of references are between slashes
		want                   float64
		note                   string
	}{
		"any alternative is right":         {"wer", "t e v a|m i l o|t e v a", lexicon, 0, ""},
		"a source counts once":             {"wer", "x|m i l o|x", lexicon, 50, ""},
		"the closest alternative counts":   {"edit", "t e v|m i l o|t e v", lexicon, 12.5, ""},
		"a source's first answer counts":   {"exact", "x|m i l o|t e v a", lexicon, 50, "1 of 3 hypotheses do not count, first that of line 3"},
		"one answer for each source":       {"wer", "t e v a|m i l o", lexicon, 0, "each distinct source"},
		"sources are compared in NFC":      {"wer", "b|b", "é>a|e\u0301>b", 0, ""},
		"features tell rows apart":         {"exact", "went|went", "go>went>V;PST|go>goes>V;3", 50, ""},
		"features' separators do not":      {"exact", "b|b", "x>a>V;PST|x>b>V PST", 100, ""},
		"equal targets are no source":      {"exact", "a|b", "a|a", 50, ""},
		"a blank line is no reference":     {"exact", "x||y|", "a>b||c>d|", 0, ""},
		"nor is it in one set of several":  {"exact", "|b", "a|b/|c", 50, ""},
		"an answer to a blank line":        {"edit", "a b|x", "a b|", 0, "line 2"},
		"an empty target is a reference":   {"exact", "|x", "a>|b>c", 50, ""},
		"a further set has alternatives":   {"wer", "z|z", "a>x|a>y/z|w", 0, ""},
		"cer counts characters":            {"cer", "hablamas", "hablamos", 12.5, ""},
		"cer counts spaces, and not bytes": {"cer", "éab", "é ab", 25, ""},
		"edit on single words":             {"edit", "hablamas", "hablamos", 100, "--metric cer"},
		"chrF takes every row":             {"chrf", "a|a", "x>a|x>b", 50, ""},
		"chrF takes blank lines":           {"chrf", "a|", "a|", 100, ""},
		"BLEU on Chinese":                  {"bleu", "我们今天去 school", "我们今天去 school", 0, "--tokenize zh"},
		"BLEU on single words":             {"bleu", "hablamos", "hablamos", 0, "--tokenize char"},
		"BLEU with a Chinese name":         {"bleu", "we went to 北京 today", "we went to 北京 today", 100, ""},
	} {
		var references [][]Example
		for set := range strings.SplitSeq(c.references, "/") {
			references = append(references, referenceRows(set))
		}
		score, err := c.metric.Score(strings.Split(c.hypotheses, "|"), references, ScoreOptions{})
		notes := strings.Join(score.Notes, "\n")
		if err != nil || !(math.Abs(score.Value-c.want) < 1e-9) || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: got %+v, %v, want %v and the note %q", name, score, err, c.want, c.note)
		}
	}
}

func TestMetricsRefuse(t *testing.T) {
	for _, c := range []struct {
		metric                                 Metric
		tokenize, hypotheses, references, want string
	}{
		{"ter", "", "a", "a", `not "ter"`},
		{"bleu", "ja", "a", "a", `not "ja"`},
		{"chrf", "zh", "a", "a", "applies to bleu"},
		{"exact", "", "|", "|", "blank"},
		{"exact", "", "a", "x>a|x>b|y>c", "have 1 lines, but the references have 3"},
	} {
		_, err := c.metric.Score(strings.Split(c.hypotheses, "|"), [][]Example{referenceRows(c.references)}, ScoreOptions{Tokenize: c.tokenize})
		wantError(t, err, c.want)
	}
}

func TestEachMetricKnowsWhichWayIsBetter(t *testing.T) {
	references := [][]Example{referenceRows("a b c d")}
	for _, m := range Metrics() {
		right, _ := m.Score([]string{"a b c d"}, references, ScoreOptions{})
		wrong, _ := m.Score([]string{"a b c x"}, references, ScoreOptions{})
		if right.Value == wrong.Value || m.HigherIsBetter() != (right.Value > wrong.Value) {
			t.Errorf("%s gives a right answer %v, and a wrong one %v", m, right.Value, wrong.Value)
		}
	}
}
