package speech

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorgoseq/gorgoseq/audio"
	"github.com/gorgoseq/gorgoseq/translate"
)

// saying spreads words evenly from 0 to an end.
func saying(text string, end time.Duration) translate.Transcript {
	t, words := translate.Transcript{Text: text, Language: "en", LanguageProbability: 1}, strings.Fields(text)
	for i, word := range words {
		n := time.Duration(len(words))
		t.Words = append(t.Words, Word{Text: " " + word, Start: end * time.Duration(i) / n, End: end * time.Duration(i+1) / n, Probability: 0.9})
	}
	return t
}

// heardAs gives the segments of a recording, with a model that answers by a clip's length and the options.
func heardAs(t *testing.T, samples []float32, answer func(time.Duration, translate.HearOptions) translate.Transcript) (texts []string) {
	h := &hearer{isWhisper: true, hearClips: func(_ context.Context, clips [][]float32, o translate.HearOptions) (all []translate.Transcript, _ error) {
		for _, samples := range clips {
			all = append(all, answer(time.Duration(len(samples))*time.Second/audio.Rate, o))
		}
		return all, nil
	}}
	clips, err := h.hear(t.Context(), windowsOf(t, soundOf(samples), 30, false), h.options)
	check(t, err)
	for _, c := range clips {
		parts, err := h.settle(t.Context(), c)
		check(t, err)
		for _, part := range parts {
			texts = append(texts, part.Text)
		}
	}
	return texts
}

func TestSoundThatATextPassesOverIsHeardAgain(t *testing.T) {
	samples, long := slices.Concat(phrase(8), silence(1), phrase(16)), "and all that came after it"
	for name, c := range map[string]struct {
		whole     translate.Transcript
		halvesAre float64 // the log-probability of their texts
		want      []string
	}{
		"it stopped early":        {saying("the first part", 2*time.Second), 0, []string{"the first part", long}},
		"it skipped the start":    {translate.Transcript{Text: "it", Words: []Word{{Text: " it", End: 7 * time.Second}}}, 0, []string{"the first part", long}},
		"it has all":              {saying("a b c d e f g h i j", 7*time.Second), 0, []string{"a b c d e f g h i j"}},
		"the halves are doubtful": {saying("the first part", 2*time.Second), -0.9, []string{"the first part"}},
	} {
		got := heardAs(t, samples, func(length time.Duration, _ translate.HearOptions) translate.Transcript {
			half := saying(long, length)
			if length > 6*time.Second {
				return c.whole
			} else if length < 3*time.Second {
				half = saying("the first part", length)
			}
			half.NoSpeech, half.LogProbability = 0.3, c.halvesAre
			return half
		})
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAFewDoubtfulWordsOverMuchSoundAreDropped(t *testing.T) {
	for syllables, want := range map[int]int{3: 1, 40: 0} {
		got := heardAs(t, phrase(syllables), func(length time.Duration, _ translate.HearOptions) translate.Transcript {
			thanks := saying("Thank you.", length)
			thanks.NoSpeech, thanks.LogProbability = 0.4, -0.9
			return thanks
		})
		if len(got) != want {
			t.Errorf("%d syllables give %q", syllables, got)
		}
	}
}

func TestOnlyASureWindowChangesTheLanguage(t *testing.T) {
	samples := slices.Concat(phrase(2), silence(10), phrase(16), silence(10), phrase(2), silence(10), phrase(6))
	got := heardAs(t, samples, func(length time.Duration, o translate.HearOptions) translate.Transcript {
		code, chance := "de", 0.99
		if length < 1500*time.Millisecond {
			code, chance = "nl", 0.6
		} else if length < 3*time.Second {
			code = "fr"
		}
		if o.Language != "" {
			code = o.Language
		}
		heard := saying(strings.Repeat(code+" ", 9), length)
		heard.Text, heard.Language, heard.LanguageProbability = code, code, chance
		return heard
	})
	if want := []string{"nl", "de", "de", "fr"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSegmentsEndAtSentencesAndWordsAtPauses(t *testing.T) {
	w := windowsOf(t, soundOf(slices.Concat(silence(10), phrase(6), silence(1.5), phrase(2))), 30, false)[0]
	c := clip{window: w}
	ends := []float64{0, 0.6, 0.9, 1.4, 2.8, 4} // the window starts 0.4 s or so before the sound
	for i, text := range []string{" Ask", " Dr.", " Lovelace.", " Now", " please"} {
		c.Words = append(c.Words, Word{Text: text, Start: time.Duration(ends[i] * 1e9), End: time.Duration(ends[i+1] * 1e9)})
	}
	var got []string
	for _, s := range c.segments() {
		got = append(got, fmt.Sprintf("%v %v %s", s.Start.Round(time.Second/2), s.End.Round(time.Second/2), s.Text))
	}
	if want := []string{"10s 11s Ask Dr. Lovelace.", "11s 11.5s Now", "13s 13.5s please"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWindowsAreJoinedAsTheirScriptIs(t *testing.T) {
	for word, want := range map[string]string{"नमस्ते": "नमस्ते नमस्ते", "한국": "한국 한국", "東京": "東京東京", " a": "a a"} {
		segments := clip{Transcript: translate.Transcript{Words: []Word{{Text: word}}}}.segments()
		if got := (Result{Segments: slices.Repeat(segments, 2)}).Text(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
