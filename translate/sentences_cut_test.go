package translate_test

import (
	"fmt"
	"testing"

	"github.com/gorgoseq/gorgoseq/translate"
)

func TestSentencesAreThoseThatATranslationWouldHave(t *testing.T) {
	const two, task = "See the dog. See https://go.dev now.", "translate English to German: "
	t5 := translate.Ensemble{stored(t, parts(t, "t5"))}
	got := must(t5.Sentences([]string{task + two, "summarize: " + two, " "}, translate.Options{}))(t)
	want := [][]string{{task + "See the dog.", task + "See X1 now."}, {"summarize: " + two}, nil}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
