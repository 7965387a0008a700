package schedule

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/seq2seq"
)

func TestALargeModelTakesSmallerBatchesUnlessAsked(t *testing.T) {
	for _, c := range []struct{ parameters, width, asked, want int }{{1 << 23, 1, 0, 320}, {1 << 26, 1, 0, 32}, {1 << 26, 8, 0, 16}, {1 << 26, 1, 100, 100}} {
		o := optionsOf(c.width)
		o.BatchSize = c.asked
		if got := (Model{Parameters: c.parameters, Vocabulary: 100}).batchSize(32, o); got != c.want {
			t.Errorf("%+v gives batches of %d", c, got)
		}
	}
}

func TestASmallModelsBatchEndsWhereItsSentencesGetShorter(t *testing.T) {
	for _, c := range []struct{ parameters, long, short, shortLength, want int }{
		{1 << 20, 3, 200, 10, 32},
		{1 << 20, 40, 200, 10, 64},
		{1 << 20, 3, 200, 18, 128}, // little padding
		{1 << 20, 3, 50, 10, 53},   // too few would be left
		{1 << 26, 3, 200, 10, 128},
	} {
		long, short := sentenceOf(20, 1, nil), sentenceOf(c.shortLength, 1, nil)
		sentences := slices.Concat(slices.Repeat([]*Sentence{long}, c.long), slices.Repeat([]*Sentence{short}, c.short))
		if got := len((Model{Parameters: c.parameters}).nextBatch(sentences, 128)); got != c.want {
			t.Errorf("%+v gives a batch of %d", c, got)
		}
	}
}

// One sentence of each batch goes on for long after the others.
func TestTheStragglersOfALargeModelsBatchesEndTogether(t *testing.T) {
	for _, width := range []int{1, 3} {
		search := func(parameters int) (sentences []*Sentence, instructions int) {
			for i := range 45 {
				limit := 2 + i%3
				if i%6 == 0 {
					limit = 30 + i%4
				}
				sentences = append(sentences, sentenceOf(50-i, limit, seq2seq.MinLength(limit)))
			}
			o, ctx := optionsOf(width), exec.WithPause(context.Background(), func() { instructions++ })
			o.BatchSize, o.Alignments = 6, true
			m := modelOf(t, parameters)
			m.Threads = 1
			if err := m.Search(ctx, sentences, o); err != nil {
				t.Fatal(err)
			}
			return sentences, instructions
		}
		want, apart := search(1)
		if got, together := search(1 << 26); !reflect.DeepEqual(got, want) || together > apart*2/3 {
			t.Errorf("width %d: the results differ, or it took %d instructions for %d", width, together, apart)
		}
	}
}
