package translate_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/text"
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

func TestAModelOfTokenisedTextReadsItsEntitiesAndGetsStandInsInLowerCase(t *testing.T) {
	s := translate.Settings{SourceTokens: text.Words, TargetTokens: text.Words, Units: 4, Embedding: 4, Epochs: 1}
	pairs := slices.Repeat([]string{"the fox &apos;s 1 ball is red .\tder 1 ball des fuchses ist rot ."}, 5)
	trained := must(translate.Train(t.Context(), s, corpus(t, pairs...), nil, translate.TrainOptions{}))(t)
	loaded := must(translate.Read(bytes.NewReader(fileOf(t, trained))))(t)
	tuned := must(translate.Train(t.Context(), loaded.Info().Settings, corpus(t, "the ball is red .\tder ball ist rot ."), nil, translate.TrainOptions{Init: loaded}))(t)
	for _, model := range []*translate.Model{loaded, tuned} {
		got := must(translate.Ensemble{model}.Sentences([]string{"the fox &apos;s ball &amp; the {item} ."}, translate.Options{}))(t)
		if want := []string{"the fox &apos;s ball x1 the x2 ."}; !slices.Equal(got[0], want) {
			t.Errorf("got %q, want %q", got[0], want)
		}
	}
}
