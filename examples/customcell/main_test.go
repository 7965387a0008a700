package main

import (
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLearnsRomanNumerals(t *testing.T) {
	if got := roman(1994); got != "MCMXCIV" {
		t.Fatalf("1994 is %s", got)
	}
	numerals, err := chooseTask("", "", "")
	if err != nil {
		t.Fatal(err)
	}
	rate, err := run(t.Context(), numerals, log.New(t.Output(), "", 0))
	if err != nil || rate > 5 {
		t.Errorf("word error rate %v, error %v", rate, err)
	}
}

func TestLearnsFromFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "words.tsv")
	if err := os.WriteFile(path, []byte("eau\to\nété\te t e\nchat\tʃ a\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := chooseTask(path, "", path); err == nil || !strings.Contains(err.Error(), "go together") {
		t.Errorf("without -dev: %v", err)
	}
	words, err := chooseTask(path, path, path)
	if err != nil {
		t.Fatal(err)
	}
	s := &words.settings
	s.Units, s.Embedding, s.Rate, s.Dropout, s.PlateauFactor = 32, 16, 0.03, 0, 0
	rate, err := run(t.Context(), words, log.New(t.Output(), "", 0))
	if err != nil || rate != 0 {
		t.Errorf("word error rate %v on the training words, error %v", rate, err)
	}
}
