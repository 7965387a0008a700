package speech

import (
	"context"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/listen"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/translate"
)

// clip is a window, with what the model heard in it.
type clip struct {
	window
	translate.Transcript
}

// hearer transcribes the windows of one recording, and mends what can only be seen beside the sound or the other windows.
type hearer struct {
	hearClips func(context.Context, [][]float32, translate.HearOptions) ([]translate.Transcript, error)
	options   translate.HearOptions
	isWhisper bool
	spoken    languages
}

func (h *hearer) hear(ctx context.Context, windows []window, options translate.HearOptions) ([]clip, error) {
	transcripts, err := h.hearClips(ctx, xslices.Map(windows, func(w window) []float32 { return w.samples }), options)
	clips := make([]clip, len(transcripts))
	for i, t := range transcripts {
		clips[i] = clip{windows[i], t}
	}
	return clips, err
}

const (
	// sureOfLanguage is the probability from which a window may have another language than the one that is expected.
	sureOfLanguage = 0.9
	// The language that has been spoken longest is expected once it has had so much time.
	establishedAfter = 3 * time.Second
)

// settle is given the clips in order, and returns each or its parts.
func (h *hearer) settle(ctx context.Context, c clip) ([]clip, error) {
	if h.options.Raw || !h.isWhisper || c.Text == "" {
		return []clip{c}, nil
	}
	if !c.isDoubtful() {
		h.spoken.add(c.Language, time.Duration(c.LanguageProbability*float64(c.activeSteps()))*stepTime)
	}
	expected := h.spoken.main
	if h.spoken.times[expected] < establishedAfter {
		expected = c.Language
	}
	return h.completed(ctx, c, expected, mostHalvings)
}

// inLanguage hears a clip again if it was taken for another language than the expected one, and not surely.
func (h *hearer) inLanguage(ctx context.Context, c clip, expected string) (clip, error) {
	if c.Text == "" || c.Language == expected || c.LanguageProbability >= sureOfLanguage {
		return c, nil
	}
	options := h.options
	options.Language = expected
	again, err := h.hear(ctx, []window{c.window}, options)
	return append(again, c)[0], err
}

// languages adds up how long each is spoken.
type languages struct {
	times map[string]time.Duration
	main  string
}

func (l *languages) add(code string, spoken time.Duration) {
	if l.times == nil {
		l.times, l.main = map[string]time.Duration{}, code
	}
	if l.times[code] += spoken; l.times[code] > l.times[l.main] {
		l.main = code
	}
}

// mostHalvings bounds the cost of a window that is full of other sounds than speech.
const mostHalvings = 2

// isDoubtful reports whether the model is unsure both of its text and that anybody speaks.
func (c clip) isDoubtful() bool {
	return c.NoSpeech > listen.DoubtfulNoSpeech && c.LogProbability < -0.7
}

// completed looks for sound that the text passes over. If there is some, it cuts the window in two at a pause near
// it, and keeps the halves if they have more words. The halves share no sound, so nothing can be written twice.
// A doubtful text for more sound than a word or two was made up, as Whisper does for music.
func (h *hearer) completed(ctx context.Context, c clip, language string, halvings int) ([]clip, error) {
	c, err := h.inLanguage(ctx, c, language)
	from, to, isMissing := c.passedOver(h.options.Translate)
	if isGarbled := c.LogProbability < -1 && c.activeSteps() > 2*wordSteps; err != nil || c.isDoubtful() && (isMissing || isGarbled) {
		return nil, err
	}
	const shortest = stepsPerSecond
	if from, to = max(from, shortest), min(to, len(c.steps)-shortest); !isMissing || halvings == 0 || from >= to {
		return []clip{c}, nil
	}
	cut := c.bestCut(from, to)
	windows := slices.DeleteFunc([]window{c.part(0, cut).trimmed(), c.rest(cut).trimmed()}, func(w window) bool { return len(w.steps) == 0 })
	halves, err := h.hear(ctx, windows, h.options)
	if err != nil {
		return nil, err
	}
	var parts []clip
	for _, half := range halves {
		more, err := h.completed(ctx, half, c.Language, halvings-1)
		if parts = append(parts, more...); err != nil {
			return nil, err
		}
	}
	if sureLetters(parts) <= sureLetters([]clip{c}) {
		return []clip{c}, nil
	}
	return parts, nil
}

// sureLetters counts the characters of the words, each weighed by its chance.
func sureLetters(clips []clip) (count float64) {
	for _, c := range clips {
		for _, w := range c.Words {
			if !c.isDoubtful() {
				count += w.Probability * float64(utf8.RuneCountInString(w.Text))
			}
		}
	}
	return count
}

// A word may take so many active steps, and a few more for each byte, before it is taken to cover other speech.
const wordSteps, stepsPerByte = stepsPerSecond, stepsPerSecond / 12

// passedOver returns the steps of the stretch that has the most sound for which the text does not account, if that is too much.
// A translation has another order, so only its end is looked at.
func (c clip) passedOver(isTranslation bool) (from, to int, isMissing bool) {
	if len(c.Words) == 0 || c.Truncated {
		return len(c.steps) / 3, 2 * len(c.steps) / 3, c.Truncated
	}
	most := 0
	consider := func(start, end time.Duration, bytes int) {
		first, last := c.stepAt(start), c.stepAt(end)
		if excess := c.part(first, last).activeSteps() - wordSteps - stepsPerByte*bytes; excess > most {
			most, from, to = excess, first, last
		}
	}
	for _, w := range c.Words {
		if !isTranslation {
			consider(w.Start, w.End, len(w.Text))
		}
	}
	consider(c.Words[len(c.Words)-1].End, time.Duration(len(c.steps))*stepTime, 0)
	return from, to, most > 0
}

func (w window) stepAt(t time.Duration) int { return min(int(t/stepTime), len(w.steps)) }
