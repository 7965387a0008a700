package audio

import (
	"cmp"
	"io"
	"math"
	"slices"
	"time"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/pkg/errors"
)

const (
	wavBlockSize = 1 << 13 // bytes to decode at a time
	unknownSize  = math.MaxInt64
)

// wavDecoder reads RIFF WAVE, and RF64, which is the same with sizes of 64 bits.
type wavDecoder struct {
	in             *input
	channels, rate int
	width          int // of a sample, in bytes
	sample         func([]byte) float32

	size, left int64 // the bytes of sound that the header claims, and those of them that are unread
	trailer    int64 // the bytes that it claims after the sound
	samples    []float32
}

func openWAV(in *input) (decoder, error) {
	header := in.take(12)
	if hasAt(header, 0, "RIFX") {
		return nil, unsupported("big-endian WAV")
	}
	d := &wavDecoder{in: in}
	fileLeft, longSize := int64(little.Uint32(header[4:]))-4, int64(0)
	for {
		header = in.take(8)
		if len(header) < 8 {
			return nil, io.EOF
		}
		id, size := string(header[:4]), int64(little.Uint32(header[4:]))
		if id == "data" && d.sample == nil {
			return nil, unsupported("WAV with no format before its sound")
		}
		switch body := in.peek(int(min(size, 40))); {
		case id == "data":
			if isPlaceholder(size) {
				size = cmp.Or(longSize, unknownSize)
			}
			d.size, d.left, d.trailer = size, size, fileLeft-8-size
			return d, nil
		case len(body) < int(min(size, 40)):
			return nil, io.EOF
		case id == "fmt ":
			if err := d.readFormat(body); err != nil {
				return nil, err
			}
		case id == "ds64" && len(body) >= 16:
			fileLeft, longSize = int64(little.Uint64(body))-4, max(0, int64(little.Uint64(body[8:])))
		}
		in.skip(size)
		// A chunk of odd size is followed by a byte of padding, which some programs forget.
		if next := in.peek(1); size%2 == 1 && !isChunkName(next) {
			in.skip(1)
			size++
		}
		fileLeft -= 8 + size
	}
}

// isPlaceholder reports whether a size is one that programs write to a pipe: ffmpeg's is 4 GiB, and others' about 2.
func isPlaceholder(size int64) bool {
	return size == math.MaxUint32 || size >= 0x7fff0000 && size <= 0x80000000
}

func isChunkName(b []byte) bool {
	return !slices.ContainsFunc(b, func(c byte) bool { return c < ' ' || c > '~' })
}

func (d *wavDecoder) readFormat(b []byte) error {
	if len(b) < 16 {
		return errors.New("the WAV header's format is too short")
	}
	const extensible = 0xfffe
	code, frameSize, bits := little.Uint16(b), int(little.Uint16(b[12:])), int(little.Uint16(b[14:]))
	if code == extensible && len(b) >= 26 {
		code = little.Uint16(b[24:])
	}
	d.channels, d.rate, d.width = int(little.Uint16(b[2:])), int(little.Uint32(b[4:])), (bits+7)/8
	if d.channels == 0 || d.channels > wavBlockSize/8 {
		return errors.Errorf("the WAV header claims %d channels", d.channels)
	}
	if padded := frameSize / d.channels; code == wavInteger && bits > 16 && padded == 4 {
		d.width = padded // as for 24 bits in 32
	}
	if d.sample = wavEncodings[wavEncoding{code, d.width}]; d.sample != nil {
		return nil
	}
	if name, isKnown := wavCodecNames[code]; isKnown {
		return unsupported("%s in WAV", name)
	}
	return unsupported("WAV with the encoding %#x and %d bits", code, bits)
}

func (d *wavDecoder) duration() time.Duration {
	if d.size == unknownSize {
		return 0
	}
	return durationOf(d.size/int64(d.channels*d.width), d.rate)
}

func (d *wavDecoder) next() (block, error) {
	frameSize := d.channels * d.width
	if d.left < int64(frameSize) {
		if d.skipTrailer() {
			return block{}, io.EOF
		}
		d.left = unknownSize // the recorder stopped before it wrote the true size, or the size overflowed
	}
	data := d.in.take(int(min(d.left, wavBlockSize)) / frameSize * frameSize)
	if len(data) < frameSize {
		return block{}, io.EOF
	}
	d.left -= int64(len(data))
	samples := kernel.Grown(&d.samples, len(data)/frameSize*d.channels)
	for i := range samples {
		samples[i] = d.sample(data[i*d.width:])
	}
	return block{samples, d.channels, d.rate}, nil
}

// skipTrailer is called where the header says that the sound ends. It reports whether that is so,
// and then moves past the chunks that follow.
func (d *wavDecoder) skipTrailer() (hasEnded bool) {
	// Part of a frame may be left, and a byte of padding may follow any chunk.
	for offset, padding := int(d.left), int(d.size%2); ; hasEnded = true {
		b := d.in.peek(offset + 1 + tagHeaderSize)
		b = b[min(offset, len(b)):]
		if padding == 1 && len(b) > 0 && !isChunkName(b[:1]) {
			b, offset = b[1:], offset+1
		}
		s := signatureOf(b)
		isOtherFile := tagSize(b) > 0 || s != nil && s.isLong()
		if len(b) == 0 || isOtherFile || !d.isChunk(b) && hasEnded {
			d.in.skip(int64(offset))
			return true
		}
		if !d.isChunk(b) {
			return false
		}
		size := int64(little.Uint32(b[4:]))
		d.in.skip(int64(offset) + 8 + size)
		offset, padding = 0, int(size%2)
	}
}

// isChunk tells a chunk after the sound from more sound.
func (d *wavDecoder) isChunk(b []byte) bool {
	if len(b) < 8 || !isChunkName(b[:4]) || hasAt(b, 0, "data") {
		return false
	}
	isUsual := slices.Contains([]string{"LIST", "id3 ", "ID3 ", "cue ", "bext", "iXML", "smpl", "JUNK"}, string(b[:4]))
	return isUsual || int64(little.Uint32(b[4:]))+8 <= min(d.trailer, 1<<24)
}
