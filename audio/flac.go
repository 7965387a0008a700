package audio

import (
	"cmp"
	"io"
	"math/bits"
	"slices"
	"time"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/mewkiz/flac/frame"
	"github.com/pkg/errors"
)

const (
	largestFLACHeader = 16
	largestFLACFrame  = 1 << 22 // over twice the size of the largest frame that is not compressed at all
)

var flacHeaderSum, flacFrameSum = newChecksum(8, 0x07), newChecksum(16, 0x8005)

// flacDecoder skips the metadata itself, and has the library decode each frame.
type flacDecoder struct {
	in             *input
	rate, depth    int
	total, decoded int64 // samples in a channel; total is 0 if unknown
	bytes          flacFrameBytes
	samples        []float32
}

func openFLAC(in *input) (decoder, error) {
	d := &flacDecoder{in: in}
	in.skip(4)
	for isLast := false; !isLast; {
		b := in.peek(4 + 18)
		if len(b) < 4 {
			in.skip(4)
			return nil, io.EOF
		}
		if isStreamInfo := b[0]&0x7f == 0; isStreamInfo && len(b) == 4+18 {
			fields := big.Uint64(b[4+10:])
			d.rate, d.depth, d.total = int(fields>>44), int(fields>>36&31)+1, int64(fields&(1<<36-1))
		}
		isLast = b[0]&0x80 != 0
		in.skip(4 + int64(big.Uint32(b)&0xffffff))
	}
	if d.depth > 24 {
		return nil, unsupported("FLAC of %d bits", d.depth)
	}
	return d, nil
}

func (d *flacDecoder) duration() time.Duration { return durationOf(d.total, d.rate) }

func (d *flacDecoder) next() (block, error) {
	start := d.in.peek(tagHeaderSize)
	header := flacHeader(start)
	if header == nil {
		isCutOff := len(start) < largestFLACHeader || tagSize(start) > 0 || hasAt(start, 0, "fLaC")
		if d.decoded < d.total && !isCutOff {
			return block{}, errors.New("a FLAC frame has a bad header")
		}
		return block{}, io.EOF
	}
	f, err := d.parse(header)
	if err != nil {
		return block{}, err
	}
	channels, scale := len(f.Subframes), 1/float32(int(1)<<(f.BitsPerSample-1))
	samples := kernel.Grown(&d.samples, channels*int(f.BlockSize))
	for channel, subframe := range f.Subframes {
		for i, sample := range subframe.Samples {
			samples[i*channels+channel] = float32(sample) * scale
		}
	}
	d.decoded += int64(f.BlockSize)
	return block{samples, channels, d.rate}, nil
}

// parse decodes the frame that starts with a header.
func (d *flacDecoder) parse(header []byte) (*frame.Frame, error) {
	d.bytes = flacFrameBytes{in: d.in, read: d.bytes.read[:0]}
	// The library writes to the program's log for each frame at these rates, so it is shown a header with no rate.
	rate, isLogged := map[byte]int{2: 176400, 7: 24000}[header[2]&15]
	if isLogged {
		shown := slices.Clone(header)
		shown[2] &^= 15
		shown[len(shown)-1] = byte(flacHeaderSum.of(shown[:len(shown)-1]))
		d.bytes.header = shown
	}
	f, err := frame.New(&d.bytes)
	if err == nil {
		f.BitsPerSample = cmp.Or(f.BitsPerSample, uint8(d.depth))
		d.rate = cmp.Or(rate, int(f.SampleRate), d.rate)
		err = f.Parse()
	}
	switch {
	case d.bytes.hasEnded && !hasLaterFLACHeader(d.bytes.read):
		return nil, io.EOF
	case err == nil, isLogged && isWholeFrame(f) && flacFrameSum.of(d.bytes.read) == 0: // the library summed the other header
		return f, nil
	}
	return nil, errors.New("a FLAC frame fails its check")
}

func isWholeFrame(f *frame.Frame) bool {
	isShort := func(s *frame.Subframe) bool { return s == nil || len(s.Samples) != int(f.BlockSize) }
	return len(f.Subframes) > 0 && !slices.ContainsFunc(f.Subframes, isShort)
}

// flacHeader returns the frame header that starts b, or nil if no valid one does.
func flacHeader(b []byte) []byte {
	if len(b) < 6 || big.Uint16(b)&^1 != 0xfff8 {
		return nil
	}
	size := 4 + max(1, bits.LeadingZeros8(^b[4])) + 1 // the fixed fields, the frame's number as in UTF-8, and the checksum
	switch b[2] >> 4 {                                // the length follows
	case 6:
		size++
	case 7:
		size += 2
	}
	switch b[2] & 15 { // the rate follows
	case 12:
		size++
	case 13, 14:
		size += 2
	}
	if len(b) < size || flacHeaderSum.of(b[:size]) != 0 {
		return nil
	}
	return b[:size]
}

// hasLaterFLACHeader tells a damaged frame, which ran over the rest of the file, from one that was cut off.
func hasLaterFLACHeader(frame []byte) bool {
	for i := 1; i < len(frame); i++ {
		if header := flacHeader(frame[i:]); header != nil && header[2]&15 == frame[2]&15 && header[3]&15 == frame[3]&15 {
			return true
		}
	}
	return false
}

// flacFrameBytes gives the library the bytes of a frame, and keeps them.
type flacFrameBytes struct {
	in       *input
	header   []byte // if not nil, it is given in place of the first bytes
	read     []byte
	hasEnded bool
}

func (f *flacFrameBytes) Read(p []byte) (int, error) {
	offset := len(f.read)
	if offset > largestFLACFrame {
		return 0, errors.New("the frame does not end")
	}
	n, err := f.in.Read(p)
	f.read, f.hasEnded = append(f.read, p[:n]...), err != nil
	if offset < len(f.header) {
		copy(p[:n], f.header[offset:])
	}
	return n, err
}
