package main

import (
	"strings"
	"testing"
)

func TestRomanNumerals(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, []string{"4", "58", "1994", "3888", "1x"}); err != nil {
		t.Fatal(err)
	}
	want := "4\tIV\n58\tLVIII\n1994\tMCMXCIV\n3888\tMMMDCCCLXXXVIII\n1x\tunknown symbols [\"x\"]\n"
	if out.String() != want {
		t.Errorf("got:\n%swant:\n%s", &out, want)
	}
}
