package audio

import (
	"io"
	"time"

	"github.com/pkg/errors"
)

const (
	// mp3SearchSize is how far into a file the first frame may lie, tags apart. A piece of a stream starts in the middle of one.
	mp3SearchSize = 1 << 13
	// harmlessMP3Tail is how many unknown bytes may follow the last frame, zeros apart. Lyrics may, but more is lost sound.
	harmlessMP3Tail = 1 << 13
)

// mp3Decoder finds the frames among tags and damage, and removes what the encoder added.
type mp3Decoder struct {
	in       *input
	previous mp3Header // 0 unless a frame ended just here
	rate     int
	summary  mp3Summary
	position int64 // samples since the summary
	codec    mp3Codec

	frames, badFrames int
	samples           []float32
}

func openMP3(in *input) (decoder, error) {
	for offset := range mp3SearchSize {
		b := in.peek(offset + syncSize)
		if len(b) <= offset {
			break
		}
		// Far into other bytes, one frame that ends with the file is likely to be chance.
		if startsMP3(b[offset:]) && (offset == 0 || len(b)-offset > 2*mp3HeaderOf(b[offset:]).size()) {
			in.skip(int64(offset))
			return &mp3Decoder{in: in}, nil
		}
	}
	return nil, errNotAFormat
}

func (d *mp3Decoder) duration() time.Duration {
	return durationOf(d.summary.end-d.summary.start, d.rate)
}

func (d *mp3Decoder) next() (block, error) {
	h, frame, err := d.nextFrame()
	if err != nil {
		return block{}, err
	}
	if d.rate = h.rate(); d.rate == 8000 { // its bands are like those of no other rate, and the library lacks them
		return block{}, unsupported("MP3 at 8 kHz")
	}
	if summary, ok := mp3SummaryOf(h, frame); ok {
		d.summary, d.position, d.codec = summary, 0, mp3Codec{}
		return block{}, nil
	}
	pcm, err := d.codec.decode(h, frame)
	if d.frames++; err != nil {
		// A bad frame is a moment of silence, but many would hide the speech.
		if d.badFrames++; d.badFrames > 20+d.frames/10 {
			return block{}, errors.Errorf("%d of %d MP3 frames cannot be decoded", d.badFrames, d.frames)
		}
		d.codec, pcm = mp3Codec{}, make([]byte, 4*h.samples())
	}
	d.samples = d.samples[:0]
	for ; len(pcm) > 0; pcm, d.position = pcm[4:], d.position+1 {
		if s := d.summary; d.position < s.start || d.position >= s.end && d.position < s.total {
			continue
		}
		for channel := range h.channels() {
			d.samples = append(d.samples, float32(int16(little.Uint16(pcm[2*channel:])))/32767)
		}
	}
	return block{d.samples, h.channels(), d.rate}, nil
}

// nextFrame returns the next whole frame, or io.EOF where the input ends or another format starts.
func (d *mp3Decoder) nextFrame() (mp3Header, []byte, error) {
	for unknown := 0; ; { // bytes since the last frame that are neither tags nor zeros
		b := d.in.peek(tagHeaderSize)
		h := mp3HeaderOf(b)
		if h.continues(d.previous) || h != 0 && startsMP3(d.in.peek(syncSize)) {
			if d.previous == 0 {
				d.codec.reservoir = nil
			} else if !h.continues(d.previous) {
				d.codec = mp3Codec{}
			}
			d.previous = h
			if frame := d.in.take(h.size()); len(frame) == h.size() {
				return h, frame, nil
			}
			return 0, nil, io.EOF
		}
		b, d.previous = d.in.peek(tagHeaderSize), 0
		// Among damaged bytes, a tag's size could skip good frames. Only a long signature is believed there.
		s, size := signatureOf(b), tagSize(b)
		switch {
		case len(b) == 0 && unknown > harmlessMP3Tail:
			return 0, nil, errors.New("no MP3 frame is found in the rest")
		case len(b) == 0, s != nil && (unknown == 0 || s.isLong()):
			return 0, nil, io.EOF
		case unknown == 0 && size > 0:
			d.in.skip(size)
		default:
			unknown += int(min(b[0], 1))
			d.in.skip(1)
		}
	}
}
