package audio

import (
	"bytes"
	"io"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/pkg/errors"
	"pgregory.net/rapid"
)

type soundFile struct {
	name    string
	data    []byte
	samples []float32
}

func (f soundFile) GoString() string { return f.name }

// forFiles checks a property many times. Its function draws a copy of a file in any format.
func forFiles(t *testing.T, property func(t *rapid.T, draw func() soundFile)) {
	files := []soundFile{{name: "12k.wav", data: floatWAV(12000, 1, sweep(12000))}}
	for _, name := range slices.Sorted(maps.Keys(encodedSweeps)) {
		files = append(files, soundFile{name: name, data: fixture(t, name)})
	}
	for i := range files {
		files[i].samples = mustDecode(t, files[i].data)
	}
	rapid.Check(t, func(t *rapid.T) {
		property(t, func() soundFile {
			f := rapid.SampledFrom(files).Draw(t, "file")
			f.data = bytes.Clone(f.data)
			return f
		})
	})
}

// anyOffset is as often in the headers as anywhere else. Rapid's own integers are nearly all small.
func anyOffset(t *rapid.T, data []byte) int {
	offset := rapid.IntRange(0, len(data)-1).Draw(t, "offset")
	if rapid.Bool().Draw(t, "spread") {
		return (offset + 1) * 7919 % len(data)
	}
	return offset
}

func TestSamplesDoNotDependOnTheReads(t *testing.T) {
	forFiles(t, func(t *rapid.T, draw func() soundFile) {
		f := draw()
		pipes := []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader}
		pipe := pipes[rapid.IntRange(0, len(pipes)-1).Draw(t, "pipe")]
		if got, err := drain(pipe(bytes.NewReader(f.data)), rapid.IntRange(1, 9000).Draw(t, "size")); err != nil || !slices.Equal(got, f.samples) {
			t.Fatalf("%d other samples, and %v", len(got), err)
		}
	})
}

func TestJoinedFilesAreAllRead(t *testing.T) {
	forFiles(t, func(t *rapid.T, draw func() soundFile) {
		a, b := draw(), draw()
		got, err := decodeBytes(a.data, rapid.SampledFrom([][]byte{nil, id3v1}).Draw(t, "tag"), b.data)
		if want := len(a.samples) + len(b.samples); err != nil || len(got) < want-1 || len(got) > want {
			t.Fatalf("%d samples and %v, want %d", len(got), err, want)
		}
		// At one rate the second file may start between two samples.
		if ratio := signalToNoise(got[len(got)-len(b.samples):], b.samples); !(ratio > 9) {
			t.Fatalf("the second file has a signal-to-noise ratio of %.1f dB", ratio)
		}
	})
}

func TestACutFileGivesTheSoundThatIsThere(t *testing.T) {
	forFiles(t, func(t *rapid.T, draw func() soundFile) {
		f := draw()
		size := anyOffset(t, f.data)
		got, err := decodeBytes(f.data[:size])
		if len(got) == 0 && errors.Is(err, ErrFormat) && size < len(f.data)*9/10 {
			return
		}
		settled := max(0, len(got)-300) // the filter meets the cut
		if err != nil || len(got) == 0 || !slices.Equal(got[:settled], f.samples[:settled]) {
			t.Fatalf("%d of %d bytes give %d samples that are not the first, and %v", size, len(f.data), len(got), err)
		}
	})
}

func TestAFailureToReadPassesThrough(t *testing.T) {
	forFiles(t, func(t *rapid.T, draw func() soundFile) {
		f, failure := draw(), rapid.SampledFrom([]error{io.ErrUnexpectedEOF, io.ErrClosedPipe}).Draw(t, "failure")
		_, err := drain(io.MultiReader(bytes.NewReader(f.data[:anyOffset(t, f.data)]), iotest.ErrReader(failure)), 4096)
		if !errors.Is(err, failure) || errors.Is(err, ErrFormat) {
			t.Fatalf("the error is %v", err)
		}
	})
}

func TestDamageNeverHidesTheRest(t *testing.T) {
	forFiles(t, func(t *rapid.T, draw func() soundFile) {
		f := draw()
		at, damage := len(f.data)/4+anyOffset(t, f.data)/4, rapid.SliceOfN(rapid.Byte(), 1, 100).Draw(t, "damage")
		removed := rapid.SampledFrom([]int{len(damage), 0, 2 * len(damage)}).Draw(t, "removed")
		got, err := decodeBytes(f.data[:at], damage, f.data[at+removed:])
		if err != nil && !errors.Is(err, ErrFormat) || err == nil && len(got) < len(f.samples)*6/10 {
			t.Fatalf("%d of %d samples, and %v", len(got), len(f.samples), err)
		}
	})
}

func TestAnyBytesGiveFiniteSoundOrAnErrorInLittleMemory(t *testing.T) {
	forFiles(t, func(t *rapid.T, draw func() soundFile) {
		f := draw()
		values := rapid.OneOf(rapid.Just([]byte{255, 255, 255, 255}), rapid.Just(make([]byte, 4)), rapid.SliceOfN(rapid.Byte(), 1, 4))
		damage := func(data []byte) {
			for range rapid.IntRange(0, 4).Draw(t, "places") {
				copy(data[anyOffset(t, data):], values.Draw(t, "value"))
			}
		}
		if strings.HasSuffix(f.name, ".ogg") { // with right checksums, so that the library sees it
			eachOggPage(f.data, func(page []byte) {
				if rapid.IntRange(0, 3).Draw(t, "page") == 1 {
					damage(page[oggHeaderSize+int(page[26]):])
				}
			})
		} else {
			damage(f.data)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got, err := decodeBytes(f.data)
		runtime.ReadMemStats(&after)
		if err != nil && !errors.Is(err, ErrFormat) || err == nil && len(got) == 0 {
			t.Fatalf("%d samples, and %v", len(got), err)
		}
		if slices.ContainsFunc(got, func(x float32) bool { return !(math.Abs(float64(x)) < 4*loudest) }) {
			t.Fatal("a sample is not finite")
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 1<<26 {
			t.Fatalf("%d bytes were allocated", allocated)
		}
	})
}
