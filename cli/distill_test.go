package cli

import (
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"
)

func TestDistill(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := w.Write([]byte("\ufeffabcd\r\n\r\ndcba\r\nabcd\r\nab\r\nbbca\r\n")); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	inFolder(t, "words.txt.gz", zipped.String(), "more.txt", "cad\ndab\n", "real.tsv", "dd\tD D\nba\tA B\n")
	const command = "distill --teacher model --sources words.txt.gz --sources more.txt --train real.tsv --dev pairs.tsv --units 8 --embedding 4 --epochs 1 "

	o := succeed(t, command+"--model student", "")
	wantParts(t, o.messages, "5 different sources to translate, of which 0 are done", "left out 2 ", "from 5 translations and 1 real pairs")
	wantParts(t, o.out, "10 held-out lines, beam 1", "exact against the references")
	wantParts(t, succeed(t, "info --model student", "").out, "units = 8\n", "# default beam: 1\n")
	wantParts(t, succeed(t, command+"--model student --resume", "").messages, "of which 5 are done")

	for flags, want := range map[string]string{
		"--model student":                   "student exists: add --force",
		"--model student --resume --beam 2": "student.translations was not written with this teacher",
		"--model model --force":             "model is named twice",
		"--model more.txt --force":          "more.txt is named twice",
		"--model new --source-prefix do:":   "pretrained",
		"--model new --preset none":         "preset must be",
	} {
		if o := attempt(t, command+flags, ""); o.status != exitFailure || !strings.Contains(o.messages, want) {
			t.Errorf("%s: got the status %d and %q", flags, o.status, o.messages)
		}
	}
}

func TestAnAdapterTeachesAndKeepsItsBase(t *testing.T) {
	inFolder(t, "words.txt", "cad\ndab\nabcd\n")
	succeed(t, "train --init model --lora 2 --train pairs.tsv --model adapter --epochs 1", "")
	if err := os.Rename("model", "moved"); err != nil {
		t.Fatal(err)
	}
	const command = "distill --teacher adapter --base moved --sources words.txt --dev pairs.tsv --units 8 --embedding 4 --epochs 1 --force --model "
	wantParts(t, attempt(t, command+"moved", "").messages, "moved is the adapter's base")
	succeed(t, command+"student", "")
}

func TestDistillHasItsOwnHelp(t *testing.T) {
	help := succeed(t, "distill --help", "").out
	if wantParts(t, help, "Where to keep the student"); strings.Contains(help, "--lora") || strings.Contains(help, "--window") {
		t.Errorf("it offers what no student can have:\n%s", help)
	}
}
