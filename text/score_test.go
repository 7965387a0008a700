package text

import (
	"encoding/json"
	"math"
	"os"
	"testing"
)

type metric func([]string, ...[]string) (float64, error)

func wantScore(t *testing.T, name string, score metric, want float64, hypotheses []string, references ...[]string) {
	t.Helper()
	if got, err := score(hypotheses, references...); err != nil || !(math.Abs(got-want) < 1e-9) {
		t.Errorf("%s of %q against %q: got %v, %v, want %v", name, hypotheses, references, got, err, want)
	}
}

// overLines is Metric.Score for references that have no sources.
func overLines(m Metric, tokenize string) metric {
	return func(hypotheses []string, references ...[]string) (float64, error) {
		sets := make([][]Example, len(references))
		for i, lines := range references {
			for _, line := range lines {
				sets[i] = append(sets[i], Example{Target: line})
			}
		}
		score, err := m.Score(hypotheses, sets, ScoreOptions{Tokenize: tokenize})
		return score.Value, err
	}
}

// testdata/record_scores.py recorded the cases with sacreBLEU 2.6.0.
func TestScoresEqualSacreBLEU(t *testing.T) {
	data, _ := os.ReadFile("testdata/scores.json")
	var cases []struct {
		Hypotheses []string
		References [][]string
		BLEU       map[string]float64 // by tokeniser
		ChrF       float64
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases, error %v", len(cases), err)
	}
	for _, c := range cases {
		wantScore(t, "BLEU", BLEU, c.BLEU["13a"], c.Hypotheses, c.References...)
		wantScore(t, "chrf", overLines("chrf", ""), c.ChrF, c.Hypotheses, c.References...)
		for name := range bleuTokenizers {
			wantScore(t, "bleu with "+name, overLines("bleu", name), c.BLEU[name], c.Hypotheses, c.References...)
		}
		wantScore(t, "chrF", ChrF, c.ChrF, c.Hypotheses, c.References...)
	}
}

func TestScoreExtremes(t *testing.T) {
	lines := []string{"un été à la mer", "a b c d"}
	for name, test := range map[string]struct {
		score       metric
		best, worst float64
	}{
		"BLEU": {BLEU, 100, 0}, "chrF": {ChrF, 100, 0}, "exact": {ExactMatch, 100, 0},
		"edit": {EditRate, 0, 100}, "cer": {overLines("cer", ""), 0, 100},
	} {
		wantScore(t, name, test.score, test.best, []string{" un e\u0301te\u0301  à la mer", "a b c d "}, lines)
		wantScore(t, name, test.score, test.worst, []string{"", ""}, lines)
		_, err := test.score([]string{"a", "b", "c"}, []string{"a"})
		wantError(t, err, "have 3 lines", "have 1")
		_, err = test.score(lines)
		wantError(t, err, "no references")
		_, err = test.score(nil, nil)
		wantError(t, err, "no lines")
	}
}

func TestEditsAndMatches(t *testing.T) {
	wantScore(t, "edit", EditRate, 300.0/7, []string{"k i t t e n"}, []string{"s i t t i n g"})
	hypotheses, first, second := []string{"a b c", "ts x", ""}, []string{"b c d", "t s x", "y"}, []string{"a b c", "ts", "z z"}
	wantScore(t, "edit", EditRate, 500.0/7, hypotheses, first)
	wantScore(t, "edit", EditRate, 200.0/5, hypotheses, first, second)
	wantScore(t, "edit", EditRate, 200, []string{"a b"}, []string{""})
	wantScore(t, "exact", ExactMatch, 100.0/3, hypotheses, first, second)
}
