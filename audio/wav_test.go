package audio

import (
	"bytes"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/pkg/errors"
)

func TestEvery16BitValueIsExact(t *testing.T) {
	var data []byte
	var want []float32
	for value := -32768; value < 32768; value++ {
		data, want = little.AppendUint16(data, uint16(value)), append(want, float32(value)/32768)
	}
	if !slices.Equal(mustDecode(t, riff(formatChunk(wavInteger, 1, Rate, 16), chunk("data", data))), want) {
		t.Error("the samples are not the values over 32768")
	}
}

func TestWAVEncodings(t *testing.T) {
	for name, c := range map[string]struct {
		code, bits int
		data       string
		want       []float32
	}{
		"8 bits":  {wavInteger, 8, "\x00\x80\xc0", []float32{-1, 0, 0.5}},
		"24 bits": {wavInteger, 24, "\x00\x00\x80\xff\xff\xff\x00\x00\x40", []float32{-1, -1.0 / (1 << 23), 0.5}},
		"32 bits": {wavInteger, 32, "\x00\x00\x00\xc0", []float32{-0.5}},
		"float32": {wavFloat, 32, "\x00\x00\xc0\x3f\x00\x00\xc0\x7f\x00\x00\x80\xff\xff\xff\x7f\x7f", []float32{1.5, 0, 0, loudest}},
		"float64": {wavFloat, 64, "\x00\x00\x00\x00\x00\x00\xd0\xbf", []float32{-0.25}},
		"µ-law":   {wavMuLaw, 8, "\x00\xff\x80\xef", []float32{-32124.0 / 32768, 0, 32124.0 / 32768, 132.0 / 32768}},
		"A-law":   {wavALaw, 8, "\x2a\xd5\xaa\x45", []float32{-32256.0 / 32768, 8.0 / 32768, 32256.0 / 32768, -264.0 / 32768}},
	} {
		extension := append([]byte{22, 0, byte(c.bits), 0, 4, 0, 0, 0, byte(c.code), 0}, make([]byte, 14)...)
		for _, format := range [][]byte{formatChunk(c.code, 1, Rate, c.bits), formatChunk(0xfffe, 1, Rate, c.bits, extension...)} {
			if got := mustDecode(t, riff(format, chunk("data", []byte(c.data)))); !slices.Equal(got, c.want) {
				t.Errorf("%s gives %v, want %v", name, got, c.want)
			}
		}
	}
}

func TestWAVLayouts(t *testing.T) {
	// The sound has an odd size, and looks like the name of a chunk.
	sound := bytes.Repeat([]byte("sound"), 2001)
	size, format, data, list := uint32(len(sound)), formatChunk(wavInteger, 1, Rate, 8), chunk("data", sound), chunk("LIST", []byte("INFOx"))
	header := func(id string, size uint32) []byte { return append(chunkOfSize(id, size, []byte("WAVE")), format...) }
	sizes := little.AppendUint64(little.AppendUint64(nil, 1<<20), uint64(size))
	want := mustDecode(t, riff(format, data))
	if len(want) != len(sound) {
		t.Fatalf("%d samples, want %d", len(want), len(sound))
	}
	for name, parts := range map[string][][]byte{
		"chunks on both sides":    {riff(chunk("JUNK", make([]byte, 1<<17+1)), format, list, data, chunk("abcd", []byte("odd")), list)},
		"no padding":              {riff(format, chunkOfSize("abcd", 1, []byte("x")), chunkOfSize("data", size, sound), list)},
		"a chunk that was added":  {riff(format, data), chunk("id3 ", id3v2(sound))},
		"tags outside":            {id3v2(sound), riff(format, data), id3v1},
		"ffmpeg's pipe":           {header("RIFF", math.MaxUint32), list, chunkOfSize("data", math.MaxUint32, sound)},
		"a recorder that crashed": {header("RIFF", 36), chunkOfSize("data", 0, sound)},
		"a size that lags":        {header("RIFF", 136), chunkOfSize("data", 100, sound)},
		"a claim of hours":        {header("RIFF", 1<<30+36), chunkOfSize("data", 1<<30, sound)},
		"RF64":                    {header("RF64", math.MaxUint32), chunk("ds64", append(sizes, make([]byte, 12)...)), chunkOfSize("data", math.MaxUint32, sound), {0}, list},
	} {
		if got, err := decodeBytes(parts...); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %d samples and %v, want %d", name, len(got), err, len(want))
		}
	}
	wantFormatError(t, riff(format, chunk("data", nil), list), "before any sound")
	wantFormatError(t, riff(formatChunk(0x11, 1, Rate, 4), data), "ADPCM")
	wantFormatError(t, riff(formatChunk(wavInteger, 0, Rate, 16), data), "0 channels")
	wantFormatError(t, riff(formatChunk(wavInteger, 1, 1, 16), data), "1 Hz")
	wantFormatError(t, riff(formatChunk(wavInteger, 1, 1<<30, 16), data), "Hz")
}

func TestAPipedWAVGoesOnPast4GiB(t *testing.T) {
	// The sound looks like a chunk, which would end it if the size were believed.
	file := riff(formatChunk(wavInteger, 1, Rate, 8), chunkOfSize("data", math.MaxUint32, chunk("LIST", make([]byte, 100))))
	d, err := open(newInput(bytes.NewReader(file)))
	if err != nil {
		t.Fatal(err)
	}
	d.(*wavDecoder).left -= math.MaxUint32 // as if that much had been read
	if b, err := d.next(); len(b.samples) != 108 || d.duration() != 0 {
		t.Errorf("%d samples and %v, and a claim of %v", len(b.samples), err, d.duration())
	}
	if _, err := d.next(); !errors.Is(err, io.EOF) {
		t.Errorf("the end is %v", err)
	}
}
