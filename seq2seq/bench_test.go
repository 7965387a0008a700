package seq2seq_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
)

// BenchmarkSearchOverhead uses a model so small that all the time goes to the books and the calls.
func BenchmarkSearchOverhead(b *testing.B) {
	const steps = 10
	predictor := lstmModel().Predictor(nn.NewStore(nn.StoreOptions{}))
	for _, c := range []struct{ sentences, width int }{{1, 1}, {16, 5}} {
		b.Run("width"+strconv.Itoa(c.width), func(b *testing.B) {
			feed := seq2seq.SourceFeed(slices.Repeat(sources[1:2], c.sentences))
			sentences := slices.Repeat(limits(steps), c.sentences)
			b.ReportAllocs()
			for b.Loop() {
				decoding, err := predictor.Start(b.Context(), feed, seq2seq.StartOptions{Threads: 1})
				if err == nil {
					_, err = seq2seq.Search(b.Context(), decoding, sentences, seq2seq.SearchOptions{Width: c.width, Banned: []int{end}, Threads: 1})
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
