package cli

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/translate"
)

// withBART moves the test to a folder in which "model" is a tiny BART. By default it has a beam of 4, and writes 4 to 9 tokens.
func withBART(t *testing.T, files ...string) {
	folder := t.TempDir()
	for _, part := range []string{"../pretrained/testdata/bart", "../text/tokenizers/testdata/bart"} {
		if err := os.CopyFS(folder, os.DirFS(part)); err != nil {
			t.Fatal(err)
		}
	}
	inFolder(t, files...)
	if err := os.CopyFS("bart", os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	succeed(t, "import bart --out model --force --source-prefix the", "")
}

func recordOf(t *testing.T, command, input string) (r translate.Record) {
	t.Helper()
	if err := json.Unmarshal([]byte(succeed(t, command+" --json", input).out), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestFlagsOverrideAPretrainedModelsOwnSettings(t *testing.T) {
	withBART(t)
	output := func(flags string) string { return succeed(t, "translate --model model --json "+flags, "a dog\n").out }
	own := output("")
	if same := output("--beam 4 --length-penalty 2 --min-length 4 --max-length 9 --no-repeat 2 --source-prefix the"); same != own {
		t.Errorf("the model's own settings give %s, and as flags %s", own, same)
	}
	for _, flag := range []string{"--beam 1", "--length-penalty 1", "--min-length 12", "--max-length 2", "--no-repeat 0", "--source-prefix="} {
		if output(flag) == own {
			t.Errorf("%s changes nothing", flag)
		}
	}
	if rescore := "rescore --model model"; succeed(t, rescore, "a\tb\n") == succeed(t, rescore+" --source-prefix red", "a\tb\n") {
		t.Error("the prefix changes no score")
	}
}

func TestACutOffOutputNamesTheLimitThatCutIt(t *testing.T) {
	withBART(t)
	for flags, want := range map[string]string{
		"--min-length 20 --max-length 20":  "the length limit, which --max-length sets",
		"--min-length 62 --max-length 100": "the model's own limit of 62 tokens",
	} {
		wantParts(t, succeed(t, "translate --model model "+flags, "a dog\n").messages, want)
	}
}

func TestAPretrainedModelReadsUncleanedLinesAndWritesOneForEach(t *testing.T) {
	withBART(t)
	if got := strings.Join(recordOf(t, "translate --model model", "\uFEFFa  dog \r\n").SourceTokens, ""); got != "<s>theĠaĠĠdogĠ</s>" {
		t.Errorf("the model read %s", got)
	}
	const sample = "translate --model model --temperature 9"
	input := strings.Repeat("a\n", 200)
	wantParts(t, succeed(t, sample+" --json", input).out, "Ċ") // the token of a line feed
	if lines := strings.Count(succeed(t, sample+" --plot plot.svg", input).out, "\n"); lines != 200 {
		t.Errorf("200 lines gave %d", lines)
	}
}

func TestAPretrainedModelIsFineTunedWithItsOwnSettings(t *testing.T) {
	withBART(t, "pairs.tsv", "a dog\tHaus  ist\n")
	info := succeed(t, "info --model model", "").out
	wantParts(t, info, `# pretrained: "bart"`, `"min_length":4`, `source-prefix = "the"`, "rate = 0.00005")
	writeFile(t, "settings.toml", info)
	const train = "train --init model --config settings.toml --train pairs.tsv --dev pairs.tsv --model tuned "
	wantParts(t, attempt(t, train+"--units 8", "").messages, "units cannot be set")
	succeed(t, train+"--source-prefix man --epochs 30 --rate 0.03 --dropout 0", "")
	succeed(t, "quantize --model tuned --out small", "")
	r := recordOf(t, "translate --model small", "a dog\n")
	if strings.Join(r.SourceTokens, "") != "<s>manĠaĠdog</s>" || r.Hypotheses[0].Text != "Haus  ist" {
		t.Errorf("got %+v", r)
	}
}

func TestFineTuningKeepsThePretrainedModelsLimitAndRate(t *testing.T) {
	long := strings.Repeat("a dog ", 60) + "\tHaus\n"
	withBART(t, "pairs.tsv", "a dog\tHaus\n"+long, "long.tsv", long)
	const train = "train --init model --train pairs.tsv --dev pairs.tsv --model tuned --epochs 1 --force "
	wantParts(t, attempt(t, train, "").messages, "1 of 2 training pairs are over the model's limit", "--max-length 63")
	wantParts(t, succeed(t, train+"--preset g2p --max-length 100", "").messages,
		"which are over the model's limit of 63 tokens: line 2", "which are over the limit of 63 tokens: line 2")
	wantParts(t, succeed(t, "info --model tuned", "").out, "rate = 0.00005", `decay = "linear"`, `dev-score = "wer"`)
	wantParts(t, attempt(t, "train --init model --train long.tsv --dev pairs.tsv --model none", "").messages, "over the model's limit of 63")
	wantParts(t, attempt(t, "train --train pairs.tsv --dev pairs.tsv --model tuned --resume", "").messages, "give the --init model")
}

func TestExportAndImportAgain(t *testing.T) {
	withBART(t)
	wantParts(t, succeed(t, "export --model model --out exported", "").messages, "wrote exported", `start each source with "the"`)
	wantParts(t, attempt(t, "export --model model --out exported", "").messages, "exported is not empty: add --force")
	succeed(t, "export --model model --out exported --force", "")
	succeed(t, "import exported --out second --source-prefix the --ignore num_beams", "")
	if got, want := recordOf(t, "translate --model second", "a dog\n"), recordOf(t, "translate --model model --beam 1", "a dog\n"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	succeed(t, "import bart --out exported/model.safetensors --force", "")
	wantParts(t, attempt(t, "export --model exported/model.safetensors --out exported --force", "").messages, "exporting would destroy it")
}
