package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestTrainingSaysWhatItSkipped(t *testing.T) {
	inFolder(t,
		"train.tsv", tenPairs+"\nd\t\n", "dev.src", "a\n\nb\n", "dev.tgt", "A\nX\nB\n",
		"long.tsv", strings.Repeat("abc\tA\n", 10), "letters.tsv", "a b c d a b c\ta b c d a b c\n")
	o := succeed(t, "train --preset g2p --units 8 --epochs 1 --model first --train train.tsv --dev-src dev.src --dev-tgt dev.tgt", "")
	wantParts(t, o.messages, "dev.src: skipped 1 of 3 pairs, which have no source: line 2", "11 training and 2 dev pairs", "dev wer")

	o = attempt(t, trainTiny+"--max-length 2 --train long.tsv", "")
	if wantParts(t, o.messages, "all 10", "limit of 2 tokens", "max-length"); o.status == 0 {
		t.Error("training on nothing succeeded")
	}
	wantParts(t, succeed(t, trainTiny+"--max-length 2", "").messages, "pairs.tsv: skipped 3 of 10", "limit of 2 tokens", "lines 5, 8, 10")
	wantParts(t, succeed(t, trainTiny+"--force --preset mt --train letters.tsv", "").messages, "vocabularies of 9 source and 9 target")
}

func TestFilesAsPeopleSaveThemGiveTheSameModel(t *testing.T) {
	clean := tenPairs + "é\tÉ\n"
	utf16 := []byte{0xFF, 0xFE}
	for _, r := range clean {
		utf16 = append(utf16, byte(r), byte(r>>8))
	}
	var sources, targets, swapped string
	for line := range strings.Lines(clean) {
		source, target, _ := strings.Cut(strings.TrimSpace(line), "\t")
		sources, targets, swapped = sources+source+"\n", targets+target+"\n", swapped+target+"\t1\t"+source+"\n"
	}
	inFolder(t, "pairs.tsv", clean, "utf16.tsv", string(utf16), "src", sources, "tgt", targets,
		"windows.tsv", "\ufeff"+strings.NewReplacer("\n", " \r\n\r\n", "é", "e\u0301", " ", "  ").Replace(strings.TrimSpace(clean)),
		"swapped.tsv", "phones\tcount\tword\n"+swapped)
	succeed(t, trainTiny, "")
	want := read(t, "new")
	for _, flags := range []string{
		"--train utf16.tsv", "--train windows.tsv --threads 1", "--train= --train-src src --train-tgt tgt",
		"--train swapped.tsv --dev swapped.tsv --header --columns target,-,source",
	} {
		if succeed(t, trainTiny+"--force "+flags, ""); read(t, "new") != want {
			t.Errorf("%s gives another model", flags)
		}
	}
}

func TestFlagsWinOverTheConfigWhichWinsOverThePreset(t *testing.T) {
	inFolder(t, "run.toml", "\ufeff"+strings.Join([]string{
		`preset = "chars"`, `train = "pairs.tsv"`, `dev = "pairs.tsv"`, `model = "new"`, `cell = "gru"`, `epochs = 9`, `units = 8`,
		`dropout = 0`, `label_smoothing = 0.25`, `tie-embeddings = true`, `joint-vocabulary = true`, `rate = 1e-5`, `threads = 1`,
	}, "\r\n"), "search.toml", "model = ['model', 'model']\nnbest = 2\n")
	succeed(t, "train --config run.toml --epochs 1 --no-joint-vocabulary --clip-norm 0", "")
	info := succeed(t, "info --model new", "").out
	wantParts(t, info, `cell = "gru"`, "epochs = 1\n", "\ndropout = 0\n", "label-smoothing = 0.25", "tie-embeddings = true",
		"joint-vocabulary = false", "clip-norm = 0\n", "weight-decay = 0.1", "# epoch 1: loss", "dev wer", "# parameters: ")
	wantParts(t, succeed(t, "translate --config search.toml", "ab\n").out, "1\t2\t")

	want := read(t, "new")
	inFolder(t, "info.toml", info)
	if succeed(t, "train --config info.toml --train pairs.tsv --dev pairs.tsv --model new", ""); read(t, "new") != want {
		t.Error("the settings that info prints give another model")
	}
}

func TestLogAndPlotCoverAResumedRun(t *testing.T) {
	inFolder(t)
	const command = trainTiny + "--resume --log log --plot curves.svg --dev-score chrf "
	succeed(t, command, "")
	wantParts(t, succeed(t, command+"--epochs 2", "").messages, "resumed after update 1", "epoch 2/2")
	var events []string
	for line := range strings.Lines(read(t, "log")) {
		var record struct {
			Event   string
			DevLoss float64 `json:"dev_loss"`
		}
		if err := json.Unmarshal([]byte(line), &record); err != nil || record.Event == "epoch" && record.DevLoss <= 0 {
			t.Errorf("%s: %v", line, err)
		}
		events = append(events, record.Event)
	}
	if want := []string{"start", "epoch", "done", "start", "epoch", "done"}; !slices.Equal(events, want) {
		t.Errorf("the log has %q, want %q", events, want)
	}
	wantParts(t, strings.Join(svgTexts(t, "curves.svg"), "|"), "dev chrf", "train", "|1|2|")
	wantParts(t, attempt(t, command+"--epochs 2 --seed 5", "").messages, "new.checkpoint", "seed")
}

func TestFineTuningTakesItsSettingsFromTheModel(t *testing.T) {
	inFolder(t, "more.tsv", "xa\tA X\n")
	const command = "train --init model --train more.tsv --dev pairs.tsv --model new --force --epochs 1 "
	for flags, rate := range map[string]string{"": "rate = 0.02", "--preset g2p": "rate = 0.003"} {
		succeed(t, command+flags, "")
		wantParts(t, succeed(t, "info --model new", "").out, "units = 16", "7 source and 6 target", rate)
	}
}

func TestAPresetGivesWayToFlags(t *testing.T) {
	inFolder(t)
	for flags, want := range map[string]string{
		"":                                       "encoder-layers = 2",
		"--layers 3":                             "encoder-layers = 0",
		"--layers 3 --encoder-layers 1":          "encoder-layers = 1",
		"--memory-dropout 0":                     "memory-dropout = 0\n",
		"--preset mt":                            "joint-vocabulary = true",
		"--preset mt --architecture rnn":         "copy = true",
		"--preset mt --architecture transformer": "copy = false",
		"--preset mt --source-tokens words":      "joint-vocabulary = false",
	} {
		succeed(t, trainTiny+"--force "+flags, "")
		wantParts(t, succeed(t, "info --model new", "").out, want)
	}
}

func TestAModelThatDoesNotCopyIsFineTunedWithoutCopying(t *testing.T) {
	inFolder(t)
	succeed(t, trainTiny+"--preset mt --no-copy --model plain", "")
	wantParts(t, attempt(t, trainTiny+"--init plain --copy", "").messages, "does not copy")
	succeed(t, trainTiny+"--preset mt --init plain", "")
	wantParts(t, succeed(t, "info --model new", "").out, "copy = false")
}

func TestAModelWithFeaturesReadsThem(t *testing.T) {
	inFolder(t, "pairs.tsv", "go\twent\tV;PST\ngo\tgoes\tV;3;SG\n")
	succeed(t, trainTiny+"--preset chars --columns source,target,features", "")
	wantParts(t, succeed(t, "translate --model new --json", "go\tV;PST\n").out, `"source_tokens":["g","o","[V]","[PST]","</s>"]`)
	wantParts(t, attempt(t, "translate --model new", "go\n").messages, "line 1", "source,features")
	wantParts(t, succeed(t, "translate --model new --columns source", "go\n").messages, "line 1", "no features")
	for _, input := range []string{"features\tsource\nV;PST\tgo\n", "lemma\ttags\ngo\tV;PST\n"} {
		wantParts(t, succeed(t, "translate --model new --json --header", input).out, `"source":"go","features":"V;PST"`)
	}
}

func TestAFlagOfAnotherArchitectureIsNoted(t *testing.T) {
	inFolder(t, "all.toml", "heads = 2\n")
	wantParts(t, succeed(t, trainTiny+"--heads 2", "").messages, "--heads has no effect with --architecture transducer")
	wantParts(t, succeed(t, trainTiny+"--force --architecture transformer", "").messages, "--embedding has no effect")
	if messages := succeed(t, trainTiny+"--force --config all.toml", "").messages; strings.Contains(messages, "no effect") {
		t.Errorf("a file of settings is noted: %s", messages)
	}
}

func TestTrainingSaysWhatWERCountsOnSentences(t *testing.T) {
	inFolder(t, "long.tsv", "one small dog\tein kleiner Hund\ntwo large cats\tzwei grosse Katzen\n")
	for flags, want := range map[string]bool{"--dev-score wer": false, "--train long.tsv --dev long.tsv --dev-score wer": true, "--train long.tsv --dev long.tsv": false} {
		if got := succeed(t, trainTiny+flags+" --force", "").messages; strings.Contains(got, "share of wrong lines") != want {
			t.Errorf("%s: %s", flags, got)
		}
	}
}
