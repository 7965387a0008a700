package listen

import (
	"bytes"
	"compress/zlib"
	"math"
	"slices"
	"time"
)

// These are the bounds of Whisper's authors.
const (
	mostCompression     = 2.4
	leastLogProbability = -1
	mostNoSpeech        = 0.6
)

// DoubtfulNoSpeech is the chance of no speech from which a text that has another fault is taken for made up. Music and
// clatter get from 0.3 to 0.6. So do single words, but whole sentences get about 0.01.
const DoubtfulNoSpeech = 0.25

var temperatures = []float64{0.2, 0.4, 0.6, 0.8, 1}

func (t Transcript) isUnsure() bool { return t.LogProbability < leastLogProbability }
func (t Transcript) passes() bool   { return t.isSilent() || !t.loops() && !t.Truncated && !t.isUnsure() }

// isSilent also takes the mean over the words alone, since a sure end would lift that of one unlikely word.
func (t Transcript) isSilent() bool {
	mean := 0.0
	for _, w := range t.Words {
		mean += math.Log(w.Probability) / float64(len(t.Words))
	}
	return t.NoSpeech > mostNoSpeech && min(mean, t.LogProbability) < leastLogProbability
}

// loops is false for a text that repeats itself as the speaker did, in a menu or a countdown: its words have sound of
// their own. Another try could only make that worse.
func (t Transcript) loops() bool {
	const leastHeard = 0.9
	return t.Compression > mostCompression && float64(len(t.heardWords())) < leastHeard*float64(len(t.Words))
}

// isInstant reports whether the attention gives a word no time.
func isInstant(w Word) bool { return w.End-w.Start <= 40*time.Millisecond }

func (t Transcript) heardWords() []Word { return slices.DeleteFunc(slices.Clone(t.Words), isInstant) }

// checked returns the first try at a clip that passes the checks, or else the best of all. A silent one has no text.
func checked(first Transcript, tryAt func(temperature float64) (Transcript, error)) (Transcript, error) {
	best := first
	for _, temperature := range temperatures {
		if best.passes() || temperature <= first.Temperature {
			continue
		}
		next, err := tryAt(temperature)
		if err != nil {
			return best, err
		}
		if next.passes() || next.isBetterThan(best) {
			best = next
		}
	}
	switch {
	case best.isSilent() || best.loops() && best.NoSpeech > DoubtfulNoSpeech:
		best.Words, best.Truncated = nil, false
	case best.loops():
		best.Words, best.Truncated = best.heardWords(), true
	default: // a word that is said many times is often written a few times more
		best.Words = slices.CompactFunc(slices.Clone(best.Words), func(w, before Word) bool { return isInstant(w) && w.Text == before.Text })
	}
	best.Text = textOf(best.Words)
	return best, nil
}

// isBetterThan does not go by the mean of a loop, which is high for its repeats alone.
func (t Transcript) isBetterThan(other Transcript) bool {
	if t.loops() != other.loops() {
		return other.loops()
	}
	return t.LogProbability > other.LogProbability
}

func compression(text string) float64 {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // a buffer takes all
	_ = w.Close()
	return float64(len(text)) / float64(packed.Len())
}
