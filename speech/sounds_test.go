package speech

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gorgoseq/gorgoseq/audio"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func silence(seconds float64) []float32 { return make([]float32, int(seconds*audio.Rate)) }

func noise(seconds, level float64, seed uint64) []float32 {
	samples, random := silence(seconds), rand.New(rand.NewPCG(seed, 1))
	for i := range samples {
		samples[i] = float32(level * random.NormFloat64())
	}
	return samples
}

// syllable swells and fades at a pitch, with two overtones.
func syllable(seconds, pitch float64) []float32 {
	samples := silence(seconds)
	for i := range samples {
		turn := 2 * math.Pi * pitch * float64(i) / audio.Rate
		samples[i] = float32(0.1 * math.Sin(math.Pi*float64(i)/float64(len(samples))) * (math.Sin(turn) + math.Sin(2*turn) + math.Sin(3*turn)))
	}
	return samples
}

// phrase is syllables of a quarter second, with no pause between them.
func phrase(syllables int) (samples []float32) {
	for i := range syllables {
		samples = append(samples, syllable(0.25, 200+150*float64(i%5))...)
	}
	return samples
}

// recording is a Sound that gives so many samples at a time, and then an error.
type recording struct {
	samples []float32
	atOnce  int
	err     error
}

func soundOf(samples []float32) *recording { return &recording{samples, len(samples), io.EOF} }

func (r *recording) Read(samples []float32) (int, error) {
	if len(r.samples) == 0 {
		return 0, r.err
	}
	n := copy(samples, r.samples[:min(r.atOnce, len(r.samples))])
	r.samples = r.samples[n:]
	return n, nil
}

func wavOf(samples []float32) []byte {
	var file bytes.Buffer
	size := uint32(4 * len(samples))
	for _, field := range []any{
		[]byte("RIFF"), size + 36, []byte("WAVEfmt "), uint32(16), []uint16{3, 1}, []uint32{audio.Rate, 4 * audio.Rate}, []uint16{4, 32}, []byte("data"), size, samples,
	} {
		_ = binary.Write(&file, binary.LittleEndian, field)
	}
	return file.Bytes()
}
