package listen

import (
	"bytes"
	"compress/zlib"
)

// These are the bounds of Whisper's authors.
const (
	mostCompression     = 2.4
	leastLogProbability = -1
	mostNoSpeech        = 0.6
)

var temperatures = []float64{0.2, 0.4, 0.6, 0.8, 1}

func (t Transcript) loops() bool    { return t.Compression > mostCompression }
func (t Transcript) isUnsure() bool { return t.LogProbability < leastLogProbability }
func (t Transcript) isSilent() bool { return t.NoSpeech > mostNoSpeech && t.isUnsure() }
func (t Transcript) passes() bool   { return t.isSilent() || !t.loops() && !t.isUnsure() }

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
	if best.isSilent() {
		best.Text, best.Words, best.Truncated = "", nil, false
	}
	return best, nil
}

// isBetterThan prefers a text that came to its end. One that repeats itself and still ends is what was said, as in a countdown.
func (t Transcript) isBetterThan(other Transcript) bool {
	if isEndless := t.Truncated && t.loops(); isEndless != (other.Truncated && other.loops()) {
		return !isEndless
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
