package speech

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/audio"
)

func windowsOf(t *testing.T, sound Sound, seconds int, isRaw bool) (windows []window) {
	c := &cutter{sound: sound, detector: newDetector(), longest: seconds * stepsPerSecond, isRaw: isRaw}
	for b := range c.batches(t.Context(), 3) {
		check(t, b.err)
		windows = append(windows, b.windows...)
	}
	return windows
}

func TestSilenceAndSteadyNoiseGiveNoWindow(t *testing.T) {
	hum := noise(8, 1e-4, 1)
	for i := range hum {
		hum[i] += float32(0.3 * math.Sin(2*math.Pi*50*float64(i)/audio.Rate))
	}
	for name, samples := range map[string][]float32{
		"nothing": nil, "one sample": {0.5}, "silence": silence(40), "hiss": noise(40, 1e-4, 1), "a roar": noise(40, 0.2, 2), "hum": hum,
		"a noise that starts and stops": slices.Concat(silence(5), noise(10, 0.05, 3), silence(5)),
	} {
		if windows := windowsOf(t, soundOf(samples), 30, false); len(windows) > 0 {
			t.Errorf("%s has speech at %v", name, windows[0].start())
		}
	}
}

// Phrases lie between random pauses, over noise of a random level.
func TestEveryPhraseLiesWholeInOneWindow(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		var samples []float32
		var phrases [][2]int
		for range 12 {
			from := len(samples)
			samples = append(samples, phrase(1+random.IntN(10))...)
			phrases = append(phrases, [2]int{from, len(samples)})
			samples = append(samples, silence(0.4+6*math.Pow(random.Float64(), 4))...)
		}
		for i, hiss := range noise(float64(len(samples))/audio.Rate, 0.03*random.Float64(), seed) {
			samples[i] += hiss
		}
		windows, end := windowsOf(t, soundOf(samples), 8, false), 0
		for _, w := range windows {
			from := w.first * stepSamples
			if from < end || len(w.samples) > 8*audio.Rate || !slices.Equal(w.samples, samples[from:][:len(w.samples)]) {
				t.Fatalf("seed %d: the window at %v overlaps another, is too long, or has other samples", seed, w.start())
			}
			end = from + len(w.samples)
			phrases = slices.DeleteFunc(phrases, func(p [2]int) bool { return from <= p[0] && p[1] <= end })
		}
		if len(phrases) > 0 {
			t.Errorf("seed %d: the phrases %v are cut or left out", seed, phrases)
		}
		trickle := soundOf(samples)
		if trickle.atOnce = 1 + random.IntN(999); !reflect.DeepEqual(windowsOf(t, trickle, 8, false), windows) {
			t.Errorf("seed %d: the windows depend on the sizes of the reads", seed)
		}
	}
}

func TestRawWindowsAndUnbrokenSpeechLoseNoSample(t *testing.T) {
	for isRaw, samples := range map[bool][]float32{true: slices.Concat(silence(3), phrase(9), silence(0.013)), false: phrase(50)} {
		var joined []float32
		for _, w := range windowsOf(t, soundOf(samples), 2, isRaw) {
			if joined = append(joined, w.samples...); len(w.samples) > 2*audio.Rate {
				t.Errorf("a window has %d samples", len(w.samples))
			}
		}
		if !slices.Equal(joined, samples) {
			t.Errorf("raw %v: %d of %d samples are in windows", isRaw, len(joined), len(samples))
		}
	}
}

func TestTheCutterHoldsNoMoreOfALongRecording(t *testing.T) {
	c := &cutter{sound: soundOf(slices.Repeat(slices.Concat(phrase(6), silence(1), phrase(3), silence(9)), 12)), detector: newDetector(), longest: 2 * stepsPerSecond}
	for _, err := c.next(t.Context()); err == nil; _, err = c.next(t.Context()) {
		if held := max(cap(c.ahead.samples)/stepSamples, cap(c.ahead.steps), cap(c.detector.level)); held > 15*stepsPerSecond {
			t.Fatalf("it holds %d steps", held)
		}
	}
}

func TestLiveSoundGetsAWindowSoonAfterALongPause(t *testing.T) {
	sound := soundOf(slices.Concat(phrase(4), silence(40)))
	_, err := (&cutter{sound: sound, detector: newDetector(), longest: 30 * stepsPerSecond}).next(t.Context())
	if check(t, err); len(sound.samples) < 29*audio.Rate {
		t.Errorf("it left only %d samples unread", len(sound.samples))
	}
}
