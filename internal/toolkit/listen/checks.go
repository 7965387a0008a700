package listen

import (
	"bytes"
	"compress/zlib"
	"slices"
	"time"
)

// These are the bounds of Whisper's authors.
const (
	mostCompression     = 2.4
	leastLogProbability = -1
	mostNoSpeech        = 0.6
)

// doubtfulNoSpeech is the chance from which a text that loops or stays unsure at every temperature is taken for made up. Music and
// clatter get from 0.3 to 0.6, and clear speech a hundredth.
const doubtfulNoSpeech = 0.25

var temperatures = []float64{0.2, 0.4, 0.6, 0.8, 1}

func (t Transcript) isUnsure() bool { return t.LogProbability < leastLogProbability }
func (t Transcript) isSilent() bool { return t.NoSpeech > mostNoSpeech && t.isUnsure() }
func (t Transcript) passes() bool   { return t.isSilent() || !t.loops() && !t.Truncated && !t.isUnsure() }

// loops is false for a text that repeats itself as the speaker did, in a menu or a countdown: its words have sound of
// their own. Another try could only make that worse.
func (t Transcript) loops() bool {
	const leastHeard = 0.9
	return t.Compression > mostCompression && float64(len(t.heardWords())) < leastHeard*float64(len(t.Words))
}

// heardWords leaves out those that the attention gives no time.
func (t Transcript) heardWords() []Word {
	const instant = 40 * time.Millisecond
	return slices.DeleteFunc(slices.Clone(t.Words), func(w Word) bool { return w.End-w.Start <= instant })
}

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
	case best.NoSpeech > doubtfulNoSpeech && (best.isUnsure() || best.loops()):
		best.Words, best.Truncated = nil, false
	case best.loops():
		best.Words, best.Truncated = best.heardWords(), true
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
