package listen

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorgoseq/gorgoseq/seq2seq"
)

// try is a transcript whose words each take some time.
func try(text string, each time.Duration, logProbability, noSpeech float64) Transcript {
	t := Transcript{Text: text, LogProbability: logProbability, NoSpeech: noSpeech, Compression: compression(text)}
	for i, word := range strings.Fields(text) {
		t.Words = append(t.Words, Word{Text: " " + word, End: each, Probability: math.Exp(logProbability)})
		if i == 0 {
			t.Words[0].End = time.Second
		}
	}
	return t
}

func TestWhichTryIsKept(t *testing.T) {
	repeats := strings.TrimSpace(strings.Repeat("press one ", 20))
	good, loop := try("good", 0, -0.5, 0), try(repeats, 0, -0.1, 0)
	for name, c := range map[string]struct {
		tries []Transcript // the last one recurs
		want  string
		count int
	}{
		"a good one":                       {[]Transcript{good}, "good", 1},
		"a loop":                           {[]Transcript{loop, loop, good}, "good", 3},
		"repeats that were spoken":         {[]Transcript{try(repeats, time.Second, -0.1, 0), good}, repeats, 1},
		"only loops":                       {[]Transcript{loop}, "press", 6},
		"an unsure one beats a loop":       {[]Transcript{loop, try("worse", 0, -3, 0), try("unsure", 0, -2, 0), loop}, "unsure", 6},
		"silence":                          {[]Transcript{try("you", 0, -1.1, 0.7), good}, "", 1},
		"sure, though it may be silent":    {[]Transcript{try("six", 0, -0.9, 0.7)}, "six", 1},
		"a loop over music":                {[]Transcript{try(repeats, 0, -0.4, 0.35)}, "", 6},
		"an unlikely word with a sure end": {[]Transcript{{Words: []Word{{Text: " you", Probability: 0.16}}, LogProbability: -0.9, NoSpeech: 0.97}}, "", 1},
		"a word too many":                  {[]Transcript{try("no no", 0, -0.1, 0)}, "no", 1},
	} {
		var used []float64
		got, err := checked(c.tries[0], func(temperature float64) (Transcript, error) {
			used = append(used, temperature)
			return c.tries[min(len(used), len(c.tries)-1)], nil
		})
		if err != nil || got.Text != c.want || !slices.Equal(used, []float64{0.2, 0.4, 0.6, 0.8, 1}[:c.count-1]) {
			t.Errorf("%s: got %q and %v, after the temperatures %v", name, got.Text, err, used)
		}
	}
}

func TestALoopIsEndedAndCutBack(t *testing.T) {
	for _, c := range []struct{ block, stoppedAfter int }{{1, 24}, {5, 24}, {9, 36}} {
		ids, constraint, ok := []int{100, 101}, seq2seq.Constraint(&leash{ids: []int{100, 101}}), true
		for i := 0; ok && i < 99; i++ {
			if constraint, ok = constraint.Next(i % c.block); ok {
				ids = append(ids, i%c.block)
			}
		}
		if len(ids) != 2+c.stoppedAfter || withoutRunaway(ids) != 2+c.block {
			t.Errorf("a block of %d runs to %d ids, of which %d are kept", c.block, len(ids), withoutRunaway(ids))
		}
	}
}

func TestTokensStartWhereTheyAttend(t *testing.T) {
	// Position 0 draws every token, and the last token looks back once.
	attention := [][]float64{{0.5, 0.3, 0.2, 0, 0, 0, 0}, {0.5, 0, 0, 0.5, 0, 0, 0}, {0.5, 0.1, 0, 0, 0.2, 0.1, 0.1}}
	if got, want := startsOf(attention), []int{0, 3, 4, 7}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWhereAWordStarts(t *testing.T) {
	for _, c := range []struct {
		word, piece string
		want        bool
	}{
		{" can", "'t", false}, {" a", " b", true}, {" ", "b", false}, {"東", "京", true}, {"Go", "を", true}, {"한", "국", false},
		{"京", "。", false}, {"\xe6\x9d", "\xb1", false}, {"京", "\xe6\x9d", true}, {"caf", "\xc3", false},
	} {
		if startsWord(c.word, c.piece) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
