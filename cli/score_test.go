package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

func TestScore(t *testing.T) {
	const lines = "the cat sat on the mat\n\na b c d\nx\n"
	inFolder(t, "ref", lines, "other", "a dog\n\na b c e\ny\n", "ref.tsv", "word\tphones\nab\tB A\nc\tC\n")
	for _, c := range []struct{ command, input, want string }{
		{"--metric bleu --reference ref ref", "", "100.00"},
		{"--metric chrf --ref ref -", lines, "100.00"},
		{"--metric exact --ref ref", lines, "100.00"},
		{"--metric wrong --ref ref --ref other", "a dog\n\na b c d\nz\n", "33.33"},
		{"--metric edit --ref ref", lines, "0.00"},
		{"--metric bleu --ref ref", "\n\n\n\n", "0.00"},
		{"--metric chrf --ref ref", "\n\n\n\n", "0.00"},
		{"--metric exact --ref ref", "a dog\n\na b c d\nz\n", "33.33"},
		{"--metric exact --ref ref --ref other", "a dog\n\na b c d\nz\n", "66.67"},
		{"--metric edit --ref ref.tsv --header --columns -,target", "B B\nC\n", "33.33"},
	} {
		if got := succeed(t, "score "+c.command, c.input).out; got != c.want+"\n" {
			t.Errorf("score %s of %q is %q, want %s", c.command, c.input, got, c.want)
		}
	}
}

func TestEachMetricGivesAScore(t *testing.T) {
	inFolder(t, "ref", "a b c d\ne\n")
	for flags, want := range map[string]string{
		"--metric wer --metric edit":               "wer\t50.00\nedit\t20.00\n",
		"--metric exact,wer --metric exact":        "exact\t50.00\nwer\t50.00\n",
		"--metric wer --metric wer":                "50.00\n",
		"--metric cer --metric bleu --tokenize zh": "cer\t12.50\nbleu\t94.57\n",
	} {
		if got := succeed(t, "score --ref ref "+flags, "a b c d\nx\n").out; got != want {
			t.Errorf("%s gives %q, want %q", flags, got, want)
		}
	}
	wantRefusal(t, "score --ref ref ref --metric wer --metric rouge", "", "rouge")
	wantRefusal(t, "score --ref ref ref --metric wer --metric cer --tokenize zh", "", "applies to bleu")
}

func TestScoreOfTranscripts(t *testing.T) {
	inFolder(t, "ref", "Hello, world!\nIt's a well-known fact.\n", "clips.tsv", "a.wav\tg m\nb.wav\te f\n",
		"pairs.tsv", "guten Tag\tgood day\nbis bald\tsee you soon\n")
	const heard = "hello world\nit's a well known act\n"
	for flags, want := range map[string]string{
		"--metric edit":              "100.00\n",
		"--metric edit --fold":       "14.29\n",
		"--metric wrong,edit --fold": "wrong\t50.00\nedit\t14.29\n",
		"--metric bleu,exact --fold": "bleu\t69.14\nexact\t50.00\n",
	} {
		if got := succeed(t, "score --ref ref "+flags, heard).out; got != want {
			t.Errorf("%s gives %q, want %q", flags, got, want)
		}
	}
	for _, references := range []string{"ref", "ref --fold", "clips.tsv", "pairs.tsv"} {
		wantRefusal(t, "score --metric wer --ref "+references, heard, "--metric edit for the word error rate of speech recognition, or --metric wrong")
	}
}

func TestScoreDoesNotMislead(t *testing.T) {
	const chinese = "我们今天去学校。\n"
	inFolder(t, "lexicon.tsv", "tava\tt a v a\ntava\tt e v a\nmilo\tm i l o\n", "zh", chinese, "es", "hablamos\n",
		"lexicon.dict", ";;; two words\ntava t a v a\ntava(2) t e v a\nmilo m i l o\n",
		"lexicon.csv", "tava,t a v a\ntava,t e v a\nmilo,m i l o\n",
		"paradigms", "go\twent\tV;PST\n\nsee\tsaw\tV;PST\n\n")
	const valid = "t e v a\nt e v a\nm i l o\n"
	for _, c := range []struct{ command, input, want, note string }{
		{"wer --ref lexicon.tsv --columns source,target", valid, "0.00", ""},
		{"wer --ref lexicon.dict", valid, "0.00", ""},
		{"wer --ref lexicon.csv", valid, "0.00", ""},
		{"wer --ref lexicon.dict", "t e v a\nx\n", "50.00", "each distinct source"},
		{"exact --ref paradigms --columns source,target,features", "goed\n\nseed\n\n", "0.00", ""},
		{"bleu --ref zh", chinese, "0.00", "--tokenize zh"},
		{"bleu --ref zh --tokenize zh", chinese, "100.00", ""},
		{"bleu --ref zh --tokenize char", chinese, "100.00", ""},
		{"bleu --ref zh --tokenize none", chinese, "0.00", ""},
		{"cer --ref es", "hablamas\n", "12.50", ""},
		{"edit --ref es", "hablamas\n", "100.00", "--metric cer"},
	} {
		got := succeed(t, "score --metric "+c.command, c.input)
		if got.out != c.want+"\n" || !strings.Contains(got.messages, c.note) || c.note == "" && got.messages != "" {
			t.Errorf("%s gave %+v, want %s and the note %q", c.command, got, c.want, c.note)
		}
	}
}

func TestTheDevScoreIsWhatTranslateAndScoreGive(t *testing.T) {
	inFolder(t, "pairs.tsv", "TAVA\tT AA1 V AH0\nMILO\tM IY1 L OW0\n",
		"dev.tsv", "tava\tT EY1 V AH0\n\nMILO\tm IY1 L OW0\ntava\tT AA1 V AH0\n")
	const columns = " --columns source,target "
	for _, metric := range text.Metrics() {
		succeed(t, "train --preset g2p --train pairs.tsv --dev dev.tsv --model new --force --units 16 --embedding 8 --architecture rnn --ensemble 1 --cool-down 0 "+
			"--epochs 4 --rate 0.05 --average 0 --dropout 0 --normalize-source lowercase --dev-score "+string(metric), "")
		model, err := translate.Load("new")
		if err != nil {
			t.Fatal(err)
		}
		answers := succeed(t, "translate --model new --beam 1"+columns+"dev.tsv", "").out
		if answers == strings.ToLower(answers) {
			t.Errorf("the answers are folded, or empty: %q", answers)
		}
		info := model.Info()
		want := fmt.Sprintf("%.2f\n", info.Epochs[info.BestEpoch-1].DevScore)
		if got := succeed(t, "score --ref dev.tsv"+columns+"--metric "+string(metric), answers).out; got != want {
			t.Errorf("%s of %q is %s, and the dev score %s", metric, answers, got, want)
		}
	}
}

func TestScoreAgainstAnotherSystem(t *testing.T) {
	right, wrong := strings.Repeat("a b\n", 8), strings.Repeat("a c\n", 8)
	inFolder(t, "ref", right, "old", "\ufeff"+strings.ReplaceAll(wrong, "\n", "\r\n"),
		"short", "a b\n", "latin1", "a\n\xe9\n", "tabs", strings.Repeat("x\ta b\n", 8))
	const score, titles = "score --ref ref --metric wer ", "metric\tscore\t±\tagainst\t±\tp\tverdict\n"
	for flags, want := range map[string]string{
		"--against old --metric edit": "wer\t0.00\t0.00\t100.00\t0.00\t0.0010\tbetter\nedit\t0.00\t0.00\t50.00\t0.00\t0.0010\tbetter\n",
		"--against - old":             "wer\t100.00\t0.00\t0.00\t0.00\t0.0010\tworse\n",
		"--against ref":               "wer\t0.00\t0.00\t0.00\t0.00\t1.0000\tunclear\n",
	} {
		if got := succeed(t, score+flags, right).out; got != titles+want {
			t.Errorf("%s gives %q, want %q", flags, got, want)
		}
	}
	wantParts(t, succeed(t, score+"--against ref", right).messages, "on 0 of 8 lines")
	for flags, want := range map[string]string{
		"--against short": "short has 1", "--against latin1": "latin1: line 2: not UTF-8", "--against tabs": "tabs against ref",
		"--against absent": "absent", "--against -": "only one system", "--against=": "needs a file name",
		"--top 3": "applies to --errors", "--errors --top 0": "at least 1",
	} {
		wantRefusal(t, score+flags, right, want)
	}
}

func TestScoreListsErrors(t *testing.T) {
	inFolder(t, "ref.tsv", "no\tn o\nmilo\tm i l o\n")
	const want = "100.00\n\ncount\treference\thypothesis\n2\t\"o\"\t\"u\"\n" +
		"\nline\tedits\treference\thypothesis\tsource\n2\t2\t\"m i l o\"\t\"i l u\"\t\"milo\"\n"
	if got := succeed(t, "score --ref ref.tsv --metric wer --errors --top 1", "n u\ni l u\n").out; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
