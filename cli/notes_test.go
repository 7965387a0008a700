package cli

import (
	"strings"
	"testing"
)

func TestAnUnknownAccentIsGivenAsItsCodePoint(t *testing.T) {
	inFolder(t)
	wantParts(t, succeed(t, "translate --model model", "ab\u0328x\n").messages, `unknown symbols [U+0328 "x"]`)
}

func TestTrainingSaysWhatWeakensItsDevScore(t *testing.T) {
	inFolder(t)
	const folded, unsuitable = "--normalize lowercase folds the targets too", "--dev-score bleu counts words"
	for flags, want := range map[string]string{
		"--normalize lowercase":                         folded,
		"--dev-score bleu":                              unsuitable,
		"--normalize-source lowercase --dev-score edit": "",
	} {
		messages := succeed(t, trainTiny+"--force "+flags, "").messages
		wantParts(t, messages, want)
		if want == "" && (strings.Contains(messages, "folds") || strings.Contains(messages, "counts words")) {
			t.Errorf("%s: %s", flags, messages)
		}
	}
}
