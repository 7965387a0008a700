package tokenize

import (
	"context"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/text"
)

func corpusOf(t *testing.T, pairs ...text.Example) *text.Corpus {
	var c text.Corpus
	for _, e := range pairs {
		if err := c.Add(e); err != nil {
			t.Fatal(err)
		}
	}
	return &c
}

func TestCountingTokensStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for source := range column(ctx, corpusOf(t, text.Example{Source: "a"}, text.Example{Source: "b"}), (Learning{}).sourceOf) {
		if cancel(); source != "a" {
			t.Errorf("%q was read after cancelling", source)
		}
	}
}

func TestExtendedSidesKeepTheirIds(t *testing.T) {
	l := Learning{Source: text.TokenizerOptions{Unit: text.Characters}, Target: text.TokenizerOptions{Unit: text.Words}}
	old, err := Learn(t.Context(), l, corpusOf(t, text.Example{Source: "ba", Target: "B"}))
	if err != nil {
		t.Fatal(err)
	}
	extended, err := old.Extended(t.Context(), l, corpusOf(t, text.Example{Source: "cca", Target: "C", Features: "V"}))
	tokens := []string{"a", "b", "c", FeatureTokens("V")[0]}
	if got := extended.Source.IDsOf(tokens); err != nil || !slices.Equal(got, []int{4, 5, 6, 7}) || !slices.Equal(old.Source.IDsOf(tokens), []int{4, 5, unknownID, unknownID}) {
		t.Errorf("the ids are %v, with the error %v", got, err)
	}
	if old.Digest() == extended.Digest() {
		t.Error("other vocabularies have the same digest")
	}
}
