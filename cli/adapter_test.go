package cli

import (
	"os"
	"strings"
	"testing"
)

func TestAnAdapterServesTheCommands(t *testing.T) {
	withBART(t)
	if err := os.Mkdir("apart", 0o777); err != nil {
		t.Fatal(err)
	}
	wantParts(t, succeed(t, "train --init model --lora 2 --train pairs.tsv --model apart/new --epochs 1", "").messages, "keep model beside it")
	wantParts(t, attempt(t, "translate --model apart/new", "a\n").messages, "its base is missing", "--base")
	wantParts(t, succeed(t, "info --model apart/new --base .", "").out, `for the base "model"`, "lora = 2", "rate = 0.0005")
	succeed(t, "translate --model apart/new --base model", "a\n")
	succeed(t, "train --init apart/new --base model --train pairs.tsv --model further --epochs 1", "")
	wantParts(t, succeed(t, "info --model further", "").out, "lora = 2", "rate = 0.0005")

	succeed(t, "export --model further --out peft", "")
	wantParts(t, attempt(t, "import peft --out back", "").messages, "its base is missing")
	wantParts(t, attempt(t, "import peft --base model --out model --force", "").messages, "is the adapter's base")
	wantParts(t, attempt(t, "import peft --base bart --out back", "").messages, "convert it first with gorgoseq import")
	succeed(t, "import peft --base model --out back", "")
	if got := succeed(t, "import peft --base model --out apart/model", "").messages; !strings.Contains(got, "apart/model is an adapter: use it with --base") {
		t.Errorf("an adapter with its base's name is announced as %q", got)
	}
	wantParts(t, attempt(t, "info --model apart/model", "").messages, "is an adapter, and no base")
	wantParts(t, attempt(t, "export --model further --out peft --merge --force", "").messages, "peft has adapter_config.json")
	succeed(t, "export --model further --out whole --merge", "")
	wantParts(t, attempt(t, "export --model further --out whole --force", "").messages, "whole has config.json")
	succeed(t, "import whole --out merged --source-prefix the", "")
	score := func(model string) outcome { return succeed(t, "rescore --model "+model, "a\tA\n") }
	if want := score("further"); score("back") != want || score("merged") != want || score("model") == want {
		t.Error("an export has other scores")
	}

	wantParts(t, attempt(t, "quantize --model further --out model --force", "").messages, "is the adapter's base")
	succeed(t, "quantize --model apart/new --base model --out small", "")
	wantParts(t, succeed(t, "info --model small", "").out, "lora = 0", "rate = 0.00005")
	wantParts(t, attempt(t, "rescore --model further --base small", "a\tb\n").messages, "not the base that the adapter was trained on")
}

func TestAnAdapterIsRefusedTextThatItsBaseLacks(t *testing.T) {
	inFolder(t, "new.tsv", "ab\tB A\nxa\tA X\n")
	const command = "train --init model --lora 2 --train new.tsv --model new --epochs 1"
	wantParts(t, attempt(t, command, "").messages, `new.tsv: line 2: the model has no token for "X"`, "--accept unknown-tokens")
	succeed(t, command+" --accept unknown-tokens", "")
}
