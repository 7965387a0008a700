package seq2seq_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
)

// manySources is enough for each of two threads to get a band, even at width 1.
func manySources() ([][]int, []seq2seq.Sentence) {
	batch := slices.Repeat(sources, 5)
	sentences := make([]seq2seq.Sentence, len(batch))
	for i, source := range batch {
		sentences[i] = seq2seq.Sentence{Limit: 1 + i%7, SourceLength: len(source), ID: int64(i)}
	}
	return batch, sentences
}

func TestParallelBandsGiveTheResultsOfOneSearch(t *testing.T) {
	m := fit(t, lstmModel(), nn.StoreOptions{}, 4, 1)
	batch, sentences := manySources()
	for _, options := range []seq2seq.SearchOptions{{}, {Width: 4, NBest: 4, CoveragePenalty: 0.2}, {Width: 3, Temperature: 1}} {
		options.Start, options.End, options.Alignments, options.Threads = start, end, true, 2
		got, err := m.predictor.Search(t.Context(), seq2seq.SourceFeed(batch), sentences, options)
		if err != nil {
			t.Fatal(err)
		}
		if want := search(t, m.start(t, 1, batch...), sentences, options); !reflect.DeepEqual(got, want) {
			t.Errorf("%+v:\nin bands %+v\ntogether %+v", options, got, want)
		}
	}
}

func TestBandsReportWhatWentWrong(t *testing.T) {
	predictor := lstmModel().Predictor(nn.NewStore(nn.StoreOptions{}))
	batch, sentences := manySources()
	feed, options := seq2seq.SourceFeed(batch), seq2seq.SearchOptions{Start: start, End: end}

	if _, err := predictor.Search(t.Context(), feed, sentences[1:], options); err == nil || !strings.Contains(err.Error(), "the 24 sentences") {
		t.Errorf("error %v for a sentence too few", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := predictor.Search(cancelled, feed, sentences, options); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v for a cancelled search", err)
	}
	sentences[20].Limit = 0
	if _, err := predictor.Search(t.Context(), feed, sentences, options); err == nil || !strings.Contains(err.Error(), "sentence 20 ") {
		t.Errorf("error %v for a sentence without a limit", err)
	}
}
