package audio

import (
	"io"
	"time"
)

// block is some sound as its file has it.
type block struct {
	samples        []float32 // [time, channels]
	channels, rate int
}

// decoder reads one file, of perhaps several that were joined.
type decoder interface {
	// next returns a block, which may be empty and is valid until the next call. Where the blocks are cut
	// depends only on the file. At the file's end, cut off or not, the error is io.EOF.
	next() (block, error)
	// duration is what the header claims, or 0. It is asked after the first block that has sound.
	duration() time.Duration
}

// signature is the bytes by which a format is known.
type signature struct {
	name   string
	offset int
	mark   string
}

// isLong reports whether the mark is unlikely to turn up by chance in coded sound.
func (s *signature) isLong() bool { return len(s.mark) >= 4 && s.mark[0] != 0 }

// signatureSize is enough bytes for signatureOf.
const signatureSize = 16

var signatures = []signature{
	{"WAV", 8, "WAVE"},
	{"FLAC", 0, "fLaC"},
	{"Ogg", 0, "OggS"},
	{"M4A or MP4", 4, "ftyp"},
	{"QuickTime", 4, "moov"},
	{"WebM or Matroska", 0, "\x1a\x45\xdf\xa3"},
	{"AIFF", 8, "AIFF"},
	{"AIFF", 8, "AIFC"},
	{"AVI", 8, "AVI "},
	{"WMA", 0, "\x30\x26\xb2\x75"},
	{"AMR", 0, "#!AMR"},
	{"CAF", 0, "caff"},
	{"Sun AU", 0, ".snd"},
	{"NIST SPHERE", 0, "NIST_1A"},
	{"Wave64", 0, "riff"},
	{"WavPack", 0, "wvpk"},
	{"Monkey's Audio", 0, "MAC "},
	{"Flash video", 0, "FLV\x01"},
	{"MPEG video", 0, "\x00\x00\x01\xba"},
	{"AAC", 0, "\xff\xf1"},
	{"AAC", 0, "\xff\xf9"},
	{"MP2", 0, "\xff\xfd"},
	{"MP2", 0, "\xff\xf5"},
}

func signatureOf(b []byte) *signature {
	for i, s := range signatures {
		if hasAt(b, s.offset, s.mark) {
			return &signatures[i]
		}
	}
	return nil
}

// open reads the header of the file that starts here. If there are only tags, the error is io.EOF.
func open(in *input) (decoder, error) {
	in.skipTags()
	start := in.peek(signatureSize)
	s := signatureOf(start)
	switch {
	case len(start) == 0:
		return nil, io.EOF
	case s == nil:
		return openMP3(in) // which has no signature
	case s.name == "WAV":
		return openWAV(in)
	case s.name == "FLAC":
		return openFLAC(in)
	case s.name == "Ogg":
		return openVorbis(in)
	}
	return nil, unsupported("%s", s.name)
}

// durationOf returns how long some samples last, or 0 if that is absurd.
func durationOf(samples int64, rate int) time.Duration {
	if samples < 0 || rate <= 0 || samples/int64(rate) > 1<<32 {
		return 0
	}
	return time.Duration(samples/int64(rate))*time.Second + time.Duration(samples%int64(rate))*time.Second/time.Duration(rate)
}
