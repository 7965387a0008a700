package listen

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/mel"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/seq2seq"
)

// Frames returns those of a clip that is within a model's window. Whisper's end with a frame of silence, unless they fill
// the window, and [Source] repeats that.
func Frames(sound *modelfile.Sound, samples []float32) seq2seq.Frames {
	if sound.Whisper != nil {
		padded := make([]float32, min(len(samples)+2*mel.Span, sound.Seconds*mel.Rate))
		copy(padded, samples)
		return seq2seq.Frames{Values: mel.Log(padded, sound.Bins), Width: sound.Bins}
	}
	if len(samples) < mel.Hop {
		samples = slices.Concat(samples, make([]float32, mel.Hop))
	}
	frames := seq2seq.Frames{Values: mel.Log(samples, sound.Bins), Width: sound.Bins}
	centre(frames)
	return frames
}

// spread brings the values of speech to a deviation of about 1.
const spread = 3

// centre takes the loudness away. That is the mean of the frames within 30 dB of the loudest, so that the pauses round the
// speech do not move it. A mean for each bin would take much of a short clip's content too.
func centre(f seq2seq.Frames) {
	const reach = 30.0 / 40 // a value grows by 1 in 40 dB
	least, total, count := slices.Max(f.Values)-reach, 0.0, 0
	for frame := range slices.Chunk(f.Values, f.Width) {
		if slices.Max(frame) >= least {
			for _, value := range frame {
				total, count = total+float64(value), count+1
			}
		}
	}
	for at, value := range f.Values {
		f.Values[at] = spread * (value - float32(total/float64(count)))
	}
}

// Source returns what the network reads, in new memory. Its first frames are those given.
func Source(sound *modelfile.Sound, f seq2seq.Frames) seq2seq.Frames {
	count := f.Len()
	if sound.Whisper != nil {
		count = sound.Seconds * mel.PerSecond
	}
	values := append(make([]float32, 0, count*f.Width), f.Values...)
	for len(values) < cap(values) {
		values = append(values, f.Values[len(f.Values)-f.Width:]...)
	}
	return seq2seq.Frames{Values: values, Width: f.Width}
}
