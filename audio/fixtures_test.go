package audio

import (
	"bytes"
	"flag"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pkg/errors"
)

// TestMain fixes the seed. Give -rapid.seed and -rapid.checks to search further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "30", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// sweep is half a second of a rising tone, which matches itself at no other offset.
func sweep(rate int) []float32 {
	x := make([]float32, rate/2)
	for i := range x {
		t := float64(i) / float64(rate)
		x[i] = float32(0.4 * math.Sin(2*math.Pi*(200*t+1000*t*t)))
	}
	return x
}

// encodedSweeps are made by testdata/make.sh. The values are the least signal-to-noise ratios, in decibels.
var encodedSweeps = map[string]float64{
	"16k.flac": 80, "24k-stereo.flac": 75, "piped-24bit.flac": 75,
	"44k-stereo.mp3": 22, "22k.mp3": 22, "11k-stereo.mp3": 22, "44k-stereo.ogg": 22, "8k.ogg": 22,
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// signalToNoise compares the samples away from the ends, where a tone's sudden start rings.
func signalToNoise(got, want []float32) float64 {
	var signal, noise float64
	for i := 300; i < min(len(got), len(want))-300; i++ {
		signal, noise = signal+math.Pow(float64(want[i]), 2), noise+math.Pow(float64(got[i]-want[i]), 2)
	}
	return 10 * math.Log10(signal/noise)
}

// drain returns what a Reader gives in reads of one size, and its error unless that is io.EOF.
func drain(source io.Reader, size int) (samples []float32, err error) {
	r, err := NewReader(source)
	for buffer := make([]float32, size); err == nil; {
		var n int
		n, err = r.Read(buffer)
		samples = append(samples, buffer[:n]...)
	}
	if r != nil && errors.Is(err, io.EOF) {
		return samples, nil
	}
	return samples, err
}

func decodeBytes(parts ...[]byte) ([]float32, error) {
	return drain(bytes.NewReader(slices.Concat(parts...)), 4096)
}

func mustDecode(t testing.TB, parts ...[]byte) []float32 {
	t.Helper()
	samples, err := decodeBytes(parts...)
	if err != nil {
		t.Fatal(err)
	}
	return samples
}

func wantFormatError(t testing.TB, data []byte, part string) {
	t.Helper()
	if _, err := decodeBytes(data); !errors.Is(err, ErrFormat) || !strings.Contains(err.Error(), part) {
		t.Errorf("the error is %v, want ErrFormat and %q", err, part)
	}
}

// chunkOfSize returns a WAV chunk that claims a size.
func chunkOfSize(id string, size uint32, body []byte) []byte {
	return append(little.AppendUint32([]byte(id), size), body...)
}

func chunk(id string, body []byte) []byte {
	return append(chunkOfSize(id, uint32(len(body)), body), make([]byte, len(body)%2)...)
}

func riff(chunks ...[]byte) []byte {
	return chunk("RIFF", append([]byte("WAVE"), slices.Concat(chunks...)...))
}

func formatChunk(code, channels, rate, bits int, extension ...byte) []byte {
	b := little.AppendUint16(little.AppendUint16(nil, uint16(code)), uint16(channels))
	b = little.AppendUint32(little.AppendUint32(b, uint32(rate)), uint32(rate*channels*bits/8))
	b = little.AppendUint16(little.AppendUint16(b, uint16(channels*bits/8)), uint16(bits))
	return chunk("fmt ", append(b, extension...))
}

func floatWAV(rate, channels int, samples []float32) []byte {
	var data []byte
	for _, x := range samples {
		data = little.AppendUint32(data, math.Float32bits(x))
	}
	return riff(formatChunk(wavFloat, channels, rate, 32), chunk("data", data))
}

func id3v2(body []byte) []byte {
	n := len(body)
	return append([]byte{'I', 'D', '3', 3, 0, 0, byte(n >> 21 & 127), byte(n >> 14 & 127), byte(n >> 7 & 127), byte(n & 127)}, body...)
}

var id3v1 = []byte("TAG" + strings.Repeat("x", 125))
