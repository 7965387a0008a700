package text

import (
	"math"
	"strings"
	"testing"
)

func TestFold(t *testing.T) {
	for line, want := range map[string]string{
		`"Well-known," she said.`:     "well known she said",
		"Don’t, Zoë":                  "don't zoë",
		"'Tis the dogs' 1990's—yes…":  "tis the dogs 1990's yes",
		"1,000 or -3.5 at 10:30.":     "1,000 or -3.5 at 10:30",
		"1, 2. 3-4 and .5 and/or 1/2": "1 2 3 4 and .5 and or 1/2",
		"$5 & 50%":                    "$5 & 50%",
		"你好，“世界”。":                    "你好世界",
		"¿Qué? STRAẞE ΟΔΟΣ İyi":       "qué strasse οδοσ iyi",
		"नमस्ते, दुनिया।":             "नमस्ते दुनिया",
		"?!": "",
	} {
		if got := fold(Clean(line)); got != want || fold(got) != got {
			t.Errorf("%q folds to %q and then %q, want %q", line, got, fold(got), want)
		}
	}
}

func TestFoldedScores(t *testing.T) {
	references := [][]Example{{{Source: "a.wav", Target: "Go on, Sam."}, {Source: "A.wav", Target: "No!"}}}
	hypotheses := []string{"go on sam", "Now."}
	for metric, want := range map[Metric]float64{"edit": 25, "cer": 100.0 / 11, "exact": 50, "wrong": 50} {
		if got, err := metric.Score(hypotheses, references, ScoreOptions{Fold: true}); err != nil || math.Abs(got.Value-want) > 1e-9 {
			t.Errorf("%s is %v, %v, want %v", metric, got.Value, err, want)
		}
	}
	if references[0][0].Target != "Go on, Sam." || hypotheses[1] != "Now." {
		t.Error("the caller's text was changed")
	}
	plain := [][]Example{{{Target: "go on"}, {Target: "no"}}}
	folded, _ := Metric("edit").Score(hypotheses, plain, ScoreOptions{Fold: true})
	unfolded, _ := Metric("edit").Score(hypotheses, plain, ScoreOptions{})
	if _, err := Compare(folded, unfolded); err == nil || !strings.Contains(err.Error(), "folded") {
		t.Errorf("comparing a folded score with another gives %v", err)
	}
}
