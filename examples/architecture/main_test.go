package main

import "testing"

func TestLearnsDates(t *testing.T) {
	results, err := run(t.Context(), []string{"3 March 1999", "24 December 2026"})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"1999-03-03", "2026-12-24"} {
		if got := results[i].Text(); got != want {
			t.Errorf("%s gives %q, want %s", results[i].Input.Text, got, want)
		}
	}
}
