package recipe

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/text"
)

// storedScorer scores the model in testdata, which spells a word backwards, as a run of a format would.
func storedScorer(t *testing.T, format, batchSize int, rows ...string) *devScorer {
	t.Helper()
	file, err := os.ReadFile("../../../translate/testdata/format1.safetensors")
	if err != nil {
		t.Fatal(err)
	}
	m, err := modelfile.Read(bytes.NewReader(file), modelfile.Base{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var dev text.Corpus
	for _, row := range rows {
		source, target, _ := strings.Cut(row, "\t")
		if err := dev.Add(text.Example{Source: source, Target: target}); err != nil {
			t.Fatal(err)
		}
	}
	m.Description.Settings.BatchSize, m.Description.Settings.DevScore = batchSize, "wer"
	data, _ := newDataset(t.Context(), &dev, m, nil)
	return newDevScorer(m, data, Options{Greedy: func(*modelfile.Model) Decoder { return spellBackwards }}, format)
}

func spellBackwards(_ context.Context, examples []text.Example) (outputs []GreedyOutput, _ error) {
	for _, e := range examples {
		letters := strings.Split(strings.ToUpper(e.Source), "")
		slices.Reverse(letters)
		outputs = append(outputs, GreedyOutput{Text: strings.Join(letters, " ")})
	}
	return outputs, nil
}

func TestAStoredRunKeepsItsWayOfScoring(t *testing.T) {
	// The model answers each source with its first row, but for the no-break space.
	rows := []string{"ab\tB A", "ab\tA B", "ab\tA A", "cab\tB A C", "ba\tA\u00a0B"}
	for format, want := range map[int]float64{1: 40, 2: 100.0 / 3} {
		scores, err := storedScorer(t, format, 4, rows...).scores(t.Context())
		if got := scores["wer"]; err != nil || float32(got) != float32(want) {
			t.Errorf("format %d: wer is %v, %v, want %v", format, got, err, want)
		}
	}
}

func TestALongDevPairDoesNotPadAWholeBatch(t *testing.T) {
	words := slices.Repeat([]string{"abc\tC B A"}, 127)
	ofLength := func(n int) string { return strings.Repeat("a", n) + "\t" + strings.Repeat("A ", n) }
	for name, c := range map[string]struct {
		format int
		rows   []string
		want   []int
	}{
		"one long pair":          {2, append(slices.Clone(words), ofLength(250)), []int{127, 1}},
		"a long source":          {2, append(slices.Clone(words), strings.Repeat("a", 1000)+"\tA"), []int{1, 127}},
		"a batch that fits":      {2, append(slices.Clone(words), ofLength(40), ofLength(41)), []int{128, 1}},
		"pairs that are as long": {2, slices.Repeat([]string{ofLength(250)}, 128), []int{128}},
		"a stored run":           {1, append(slices.Clone(words), ofLength(250)), []int{128}},
	} {
		var sizes []int
		for _, batch := range storedScorer(t, c.format, 128, c.rows...).batches {
			sizes = append(sizes, len(batch))
		}
		if !slices.Equal(sizes, c.want) {
			t.Errorf("%s: batches of %v, want %v", name, sizes, c.want)
		}
	}
}

func TestACorpusHasTheDigestThatStoredCheckpointsHold(t *testing.T) {
	var pairs text.Corpus
	if err := pairs.Add(text.Example{Source: strings.Repeat("ㅠ", 31), Target: "a"}); err != nil {
		t.Fatal(err)
	}
	if got := corpusDigest(&pairs); got != "1 pairs with the hash 3c7fa3ab6a516298" {
		t.Errorf("got %s", got)
	}
}
