package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/translate"
)

func TestSteeringFlags(t *testing.T) {
	inFolder(t, "list", "\uFEFFA A\r\n\r\n C  B D\r\n", "prefixes.csv", "source,prefix\nabc,C B A D\n")
	for _, c := range []struct{ flags, input, want string }{
		{"--allow list", "abc\n\naa\n", "C B D\n\nA A\n"},
		{"--allow list --ban D --ban É", "abc\n", "A A\n"},
		{"--allow list --min-length 3", "aa\n", "C B D\n"},
		{"--allow list --no-repeat 1", "aa\n", "C B D\n"},
		{"--allow list --max-length 2", "abc\n", "A A\n"},
		{"--columns source,prefix --max-length 2", "ab\tD D\nab\t\n", "D D\nB A\n"},
		{"--header prefixes.csv --max-length 4", "", "C B A D\n"},
		{"--top-k 1 --temperature 100", "abc\n", "C B A\n"},
		{"--top-p 0.01 --temperature 100", "abc\n", "C B A\n"},
	} {
		if got := succeed(t, "translate --model model "+c.flags, c.input).out; got != c.want {
			t.Errorf("%s gives %q, want %q", c.flags, got, c.want)
		}
	}
}

func TestALineWithNoOutputFailsAlone(t *testing.T) {
	inFolder(t)
	o := attempt(t, "translate --model model --columns source,prefix --ban D --json --plot attention.svg", "ab\tD\nab\tB\n")
	var failed, done translate.Record
	lines := json.NewDecoder(strings.NewReader(o.out))
	if lines.Decode(&failed) != nil || lines.Decode(&done) != nil || o.status == 0 {
		t.Fatalf("got %+v", o)
	}
	wantParts(t, o.messages, "line 1: found no output", "1 of 2 lines")
	wantParts(t, failed.Error, "found no output")
	wantParts(t, o.out, `"prefix":"B"`, `"token_scores":[-`)
	if h := done.Hypotheses[0]; len(h.TokenScores) != 3 || h.TokenScores[0]+h.TokenScores[1]+h.TokenScores[2] != h.LogProbability {
		t.Errorf("got %+v, want the scores of B, A and the end", h)
	}
}

func TestBadSteeringIsRefused(t *testing.T) {
	inFolder(t, "blank", "\n \n", "latin1", "A\n\xc9\n", "list.svg", "A\n")
	for flags, want := range map[string]string{
		"--allow missing":                  "missing",
		"--allow blank":                    "blank: there is no output",
		"--allow latin1":                   "latin1: line 2",
		"--allow pairs.tsv":                "pairs.tsv: line 1: it has more than one column",
		"--allow list.svg --plot list.svg": "list.svg",
		"--top-p 2":                        "top-p must be from 0 to 1",
		"--ban=":                           "--ban",
	} {
		o := attempt(t, "translate --model model "+flags, "ab\n")
		if wantParts(t, o.messages, want); o.status == 0 || o.out != "" {
			t.Errorf("%s: %+v", flags, o)
		}
	}
}
