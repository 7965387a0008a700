package text

import (
	"strings"
	"testing"
)

func TestWERIsNotMistakenForThatOfSpeech(t *testing.T) {
	const quiet, noted, refusedByCommand, refused = "quiet", "noted", "refused by the command", "refused"
	for rows, want := range map[string]string{
		"cat>K AE1 T|chew>t͡ʃʰ uː":             quiet,
		"go>will have gone|see>will have seen": quiet,
		"中国>zhong guo|北京>bei jing":             quiet,
		"went|saw|yes":                         quiet,
		"K AE1 T|t͡ʃʰ uː":                      noted,
		"g m e f|1 2 3":                        noted,
		"the cat sat on the mat":               refused,
		"yes|no|rubout g m e f three nine":     refused,
		"안녕하세요 여러분":                            refused,
		"यह मेरी किताब है":                     refused,
		"我们今天下午一起去学校看书。":                       refused,
		"a.wav>g m|b.FLAC>no":                  refused,
		"utt1>go on now|utt2>see you":          refusedByCommand,
		"guten Tag>good day":                   refusedByCommand,
	} {
		var references []Example
		for row := range strings.SplitSeq(rows, "|") {
			source, target, hasSource := strings.Cut(row, ">")
			if !hasSource {
				source, target = "", row
			}
			references = append(references, Example{Source: source, Target: target})
		}
		hypotheses := targetsOf(references)
		score, err := Metric("wer").Score(hypotheses, [][]Example{references}, ScoreOptions{})
		got, isChecked := quiet, Metric("wer").CheckReferences(references) != nil
		switch {
		case err != nil && isChecked:
			got = refused
		case len(score.Notes) > 0 && isChecked:
			got = refusedByCommand
		case len(score.Notes) > 0:
			got = noted
		}
		if got != want {
			t.Errorf("wer of %s is %s, want %s", rows, got, want)
		}
		if score, err := Metric("wrong").Score(hypotheses, [][]Example{references}, ScoreOptions{}); err != nil || len(score.Notes) > 0 {
			t.Errorf("wrong of %s gives %v, %v", rows, score.Notes, err)
		}
	}
	sentences := []string{"the cat sat"}
	if _, err := WordErrorRate(sentences, sentences); err == nil || !strings.Contains(err.Error(), "EditRate") {
		t.Errorf("WordErrorRate of sentences gives %v", err)
	}
}
