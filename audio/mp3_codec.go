package audio

import (
	"bytes"
	"io"

	"github.com/hajimehoshi/go-mp3"
	"github.com/pkg/errors"
)

// mp3Codec has the library decode one frame at a time, in a form that it gets right.
//
// A frame is a header, side information and a payload. Its coded sound may begin in the payloads of earlier
// frames, which are called the reservoir, and the first field of the side information says how far back.
type mp3Codec struct {
	library   *mp3.Decoder
	frame     bytes.Buffer // what the library reads
	reservoir []byte
	pcm       [4 * 1152]byte
}

// decode returns a frame's samples, as pairs of 16-bit integers even if it has one channel.
func (c *mp3Codec) decode(h mp3Header, frame []byte) (pcm []byte, err error) {
	defer recoverInto(&err)
	start := 4
	if h.hasChecksum() {
		start += 2
	}
	side, payload := bytes.Clone(frame[start:][:h.sideSize()]), frame[start+h.sideSize():]
	shift := 8 // the field has 8 bits, or 9 in MPEG-1
	if h.version() == mpeg1 {
		shift = 7
	}
	back := int(big.Uint16(side) >> shift)
	if back > len(c.reservoir) { // its start is lost, so the frame is made silent, and only fills the reservoir
		back = len(c.reservoir)
		clear(side)
		big.PutUint16(side, uint16(back<<shift))
	}
	c.reservoir = append(c.reservoir[len(c.reservoir)-back:], payload...)

	shown := h &^ 3 // the library takes one kind of emphasis for a bad header
	if h.version() != mpeg1 {
		if shown, payload, err = c.repack(shown, side, payload); err != nil {
			return nil, err
		}
		start = 4
	}
	c.frame.Reset()
	c.frame.Write(big.AppendUint32(nil, uint32(shown)))
	c.frame.Write(frame[4:start])
	c.frame.Write(side)
	c.frame.Write(payload)
	if c.library == nil {
		if c.library, err = mp3.NewDecoder(&c.frame); err != nil {
			return nil, err
		}
	}
	pcm = c.pcm[:4*h.samples()]
	_, err = io.ReadFull(c.library, pcm)
	return pcm, err
}

// repack turns a frame of MPEG-2 or 2.5 into one of MPEG-2 with the highest bitrate, no padding and no checksum.
// The library miscounts the padding at 22.05 kHz, and refuses 11.025 and 12 kHz, which are coded just as 16 kHz is.
// The room that is gained goes between the frame's own sound and the bytes that it leaves to later frames.
func (c *mp3Codec) repack(h mp3Header, side, payload []byte) (mp3Header, []byte, error) {
	if h.version() == mpeg25 {
		h = h&^(3<<10) | mpeg2<<19 | 2<<10
	}
	h = h&^(15<<12|1<<9) | 1<<16 | 14<<12
	var bits int
	for channel := range h.channels() {
		at := 8 + h.channels() + 63*channel // where the 12 bits of the channel's length are
		bits += int(big.Uint32(side[at/8:]) >> (20 - at%8) & 0xfff)
	}
	unused := len(c.reservoir) - (bits+7)/8
	packed := make([]byte, h.size()-4-len(side))
	if unused < 0 || len(payload)-unused > len(packed)+1 {
		return 0, nil, errors.New("the frame's sound does not fit")
	}
	copy(packed, payload)
	left := c.reservoir[len(c.reservoir)-min(unused, 255):]
	copy(packed[len(packed)-len(left):], left)
	return h, packed, nil
}
