package audio

import (
	"bytes"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pkg/errors"
)

func TestEncodedSweeps(t *testing.T) {
	var logged bytes.Buffer
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	for name, least := range encodedSweeps {
		got := mustDecode(t, fixture(t, name))
		if ratio := signalToNoise(got, sweep(Rate)); !(ratio > least) || len(got) < Rate/2 || len(got) > Rate/2+1 {
			t.Errorf("%s has %d samples, and a signal-to-noise ratio of %.1f dB", name, len(got), ratio)
		}
	}
	if logged.Len() > 0 {
		t.Errorf("a library logged %q", &logged)
	}
}

func TestDuration(t *testing.T) {
	const half = time.Second / 2
	for name, want := range map[string]time.Duration{"16k.flac": half, "44k-stereo.mp3": half, "piped-24bit.flac": 0, "8k.ogg": 0} {
		if r, err := NewReader(bytes.NewReader(fixture(t, name))); err != nil || r.Duration() != want {
			t.Errorf("%s does not claim %v: %v", name, want, err)
		}
	}
}

func TestTagsAreSkipped(t *testing.T) {
	picture := bytes.Repeat(fixture(t, "22k.mp3"), 40) // large, and like sound
	apeEnd := func(flags byte) []byte {
		return append(little.AppendUint32([]byte("APETAGEX\xd0\x07\x00\x00"), uint32(len(picture)+32)), 1, 0, 0, 0, 0, 0, 0, flags, 0, 0, 0, 0, 0, 0, 0, 0)
	}
	for name := range encodedSweeps {
		file := fixture(t, name)
		got, err := decodeBytes(id3v2(picture), make([]byte, 20000), file, apeEnd(0xa0), picture, apeEnd(0x80), id3v1)
		if err != nil || !slices.Equal(got, mustDecode(t, file)) {
			t.Errorf("%s with tags gives %d other samples, and %v", name, len(got), err)
		}
	}
	flac, afterStreamInfo := fixture(t, "16k.flac"), 4+4+34
	got := mustDecode(t, flac[:afterStreamInfo], big.AppendUint32(nil, uint32(6<<24|len(picture))), picture, flac[afterStreamInfo:])
	if !slices.Equal(got, mustDecode(t, flac)) {
		t.Error("a picture changes a FLAC file's samples")
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	padding := strings.Repeat("\x01", 50)
	for data, want := range map[string]string{
		"":                                      "empty",
		"fLaC":                                  "before any sound",
		string(id3v2([]byte(padding))):          "before any sound",
		"<html>Not found</html>":                "not WAV, FLAC, MP3 or Ogg Vorbis",
		"\x00\x00\x00\x20ftypM4A " + padding:    "M4A or MP4 cannot be read directly; convert it, as in: ffmpeg -i FILE -f wav - | gorgoseq transcribe --model MODEL -",
		"\x1a\x45\xdf\xa3" + padding:            "WebM",
		"FORM\x00\x00\x00\x40AIFF" + padding:    "AIFF",
		string(id3v2(nil)) + "\xff\xf1\x50\x80": "AAC",
		string(fixture(t, "tone.opus")):         "Opus",
		string(fixture(t, "8k.mp3")):            "MP3 at 8 kHz",
		string(fixture(t, "8k.ogg")) + string(fixture(t, "tone.opus")): "after 500ms: Opus",
		string(fixture(t, "8k.ogg")) + strings.Repeat(padding, 9):      "damaged after 500ms",
		string(fixture(t, "22k.mp3")) + strings.Repeat(padding, 200):   "damaged after 500ms",
	} {
		wantFormatError(t, []byte(data), want)
	}
	wantFormatError(t, bytes.Repeat(append(floatWAV(8000, 1, []float32{1}), floatWAV(32000, 1, []float32{1})...), 50), "keeps changing")
}

func TestAnMP3MayStartInTheMiddleOfAFrame(t *testing.T) {
	file := fixture(t, "44k-stereo.mp3")
	if got := mustDecode(t, file[len(file)/2:]); len(got) < Rate/5 || slices.Max(got) < 0.3 || slices.Max(got) > 0.6 {
		t.Errorf("%d samples, up to %v", len(got), slices.Max(got))
	}
}

func TestAnMP3WithManyBadFramesIsAnError(t *testing.T) {
	h := mp3HeaderOf([]byte("\xff\xfb\x90\xc0"))
	frame := append(big.AppendUint32(nil, uint32(h)), make([]byte, h.size()-4)...)
	copy(frame[6:], "\x3f\xff\xff") // more values than a frame has
	if got := mustDecode(t, bytes.Repeat(frame, 5)); len(got) == 0 || slices.Max(got) != 0 {
		t.Errorf("a few bad frames give %d samples, want silence", len(got))
	}
	wantFormatError(t, bytes.Repeat(frame, 50), "frames cannot be decoded")
}

func TestAFLACFrameThatRunsOverTheRestIsNoCut(t *testing.T) {
	file := fixture(t, "16k.flac")
	at := len(file) - 400
	for flacHeader(file[at:]) == nil {
		at--
	}
	file[at+len(flacHeader(file[at:]))] = 2 // not compressed, and so longer than the rest
	wantFormatError(t, file, "fails its check")
}

type panicking struct{ decoder }

func (panicking) next() (block, error) { panic("index out of range") }

func TestAPanicIsAnError(t *testing.T) {
	r := &Reader{in: newInput(bytes.NewReader(nil)), decoder: panicking{}}
	if _, err := r.Read(make([]float32, 1)); !errors.Is(err, ErrFormat) || !strings.Contains(err.Error(), "index out of range") {
		t.Errorf("the error is %v", err)
	}
}

func TestReadFile(t *testing.T) {
	folder := t.TempDir()
	write := func(name string, data []byte) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	mislabelled := write("flac.mp3", fixture(t, "16k.flac"))
	claimsHours := write("hours.wav", riff(formatChunk(wavInteger, 1, Rate, 16), chunkOfSize("data", 1<<30, make([]byte, Rate))))
	for _, path := range []string{mislabelled, claimsHours} {
		for _, limit := range []time.Duration{0, time.Second / 2} {
			if got, err := ReadFile(path, limit); err != nil || len(got) != Rate/2 {
				t.Errorf("%s within %v gives %d samples, and %v", path, limit, len(got), err)
			}
		}
	}
	for path, want := range map[string]error{mislabelled: ErrTooLong, write("empty.wav", nil): ErrFormat, filepath.Join(folder, "missing"): os.ErrNotExist} {
		if _, err := ReadFile(path, 499*time.Millisecond); !errors.Is(err, want) || strings.Count(err.Error(), path) != 1 {
			t.Errorf("%s gives %v, want %v with its name", path, err, want)
		}
	}
	if _, err := ReadFile(folder, 0); err == nil || errors.Is(err, ErrFormat) || strings.Count(err.Error(), folder) != 1 {
		t.Errorf("a folder gives %v", err)
	}
}

func TestALongSoundIsRefusedWithoutReadingItAll(t *testing.T) {
	file := bytes.NewReader(riff(formatChunk(wavInteger, 1, Rate, 16), chunk("data", make([]byte, 1<<20))))
	if _, err := readAll(file, time.Second); !errors.Is(err, ErrTooLong) || file.Len() < 1<<19 {
		t.Errorf("%v, with %d bytes unread", err, file.Len())
	}
}

type stalled struct{}

func (stalled) Read([]byte) (int, error) { return 0, nil }

func TestAReaderThatStallsIsAnError(t *testing.T) {
	if _, err := NewReader(stalled{}); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("the error is %v", err)
	}
}
