package cli

import (
	"strings"
	"testing"
)

func TestLexiconAnswersFirst(t *testing.T) {
	inFolder(t, "known.txt", "ab  X Y\nab(2)  Z\n")
	const command = "translate --model model --lexicon known.txt --lexicon-format lexicon"
	o := succeed(t, command, "ab\ncab\n")
	if want := (outcome{0, "X Y\nB A C\n", "standard input: 1 of 2 lines were answered from the lexicon\n"}); o != want {
		t.Errorf("got %+v, want %+v", o, want)
	}
	if got, want := succeed(t, command+" --nbest 2", "ab\n").out, "1\t1\t0.0000\tX Y\n1\t2\t0.0000\tZ\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	lines := strings.Split(succeed(t, command+" --json --plot a.svg", "ab\ncab\n").out, "\n")
	if wantParts(t, lines[0], `"from_lexicon":true`, `"text":"X Y"`, `"text":"Z"`); strings.Contains(lines[1], "from_lexicon") {
		t.Errorf("the model's answer is %s", lines[1])
	}
	wantParts(t, attempt(t, "translate --model model --lexicon known.txt", "ab\n").messages, "known.txt: line 1", "--lexicon-format lexicon")
}

func TestPairsHaveFeaturesIfTheModelHas(t *testing.T) {
	inFolder(t, "pairs.tsv", "a\tA\tV\na\tB\tN\n")
	succeed(t, trainTiny+"--columns source,target,features", "")
	if got := succeed(t, "translate --model new --lexicon pairs.tsv", "a\tN\na\tV\n").out; got != "B\nA\n" {
		t.Errorf("the lexicon gave %q", got)
	}
	wantParts(t, succeed(t, "rescore --model new --json pairs.tsv", "").out, `"features":"N","target":"B"`)
}
