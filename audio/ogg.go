package audio

import (
	"bytes"
	"io"

	"github.com/pkg/errors"
)

const (
	oggHeaderSize = 27
	largestPacket = 1 << 20 // only comments with pictures are larger

	oggContinued, oggFirst, oggLast = 1, 2, 4 // a page's flags
)

var oggSum = newChecksum(32, 0x04c11db7)

// oggPage is valid until the input is next read.
type oggPage struct {
	flags            byte
	granule          int64 // for Vorbis, the samples up to the last packet that ends here; -1 if none does
	serial, sequence uint32
	// Each segment is up to 255 bytes of the body, and a shorter one ends a packet.
	segments, body []byte
}

// readOggPage checks and returns the page that starts here. If it is cut off, the error is io.EOF.
func readOggPage(in *input) (oggPage, error) {
	size := oggHeaderSize
	if b := in.peek(size); len(b) == size {
		size += int(b[26])
		for _, segment := range in.peek(size)[oggHeaderSize:] {
			size += int(segment)
		}
	}
	b := in.take(size)
	if len(b) < size && !bytes.Contains(b[1:], []byte("OggS")) {
		return oggPage{}, io.EOF
	}
	if len(b) < size || oggSum.of(b[:22], make([]byte, 4), b[26:]) != little.Uint32(b[22:]) {
		return oggPage{}, errors.New("an Ogg page fails its check")
	}
	body := oggHeaderSize + int(b[26])
	return oggPage{b[5], int64(little.Uint64(b[6:])), little.Uint32(b[14:]), little.Uint32(b[18:]), b[oggHeaderSize:body], b[body:]}, nil
}

// oggStream reads the packets of one stream, and skips the pages of any others, such as a video's.
type oggStream struct {
	in     *input
	page   oggPage // what is left of it
	packet []byte
}

// openOgg finds the Vorbis stream among those that start here.
func openOgg(in *input) (*oggStream, error) {
	name := "Ogg with no Vorbis header"
	for startsOggStream(in.peek(6)) {
		page, err := readOggPage(in)
		if err != nil {
			return nil, err
		}
		if hasAt(page.body, 0, "\x01vorbis") {
			s := &oggStream{in: in, page: page}
			s.page.segments, s.page.body = bytes.Clone(page.segments), bytes.Clone(page.body)
			return s, s.skipOtherStarts()
		}
		for mark, codec := range map[string]string{"OpusHead": "Opus", "Speex": "Speex", "\x7fFLAC": "FLAC in Ogg"} {
			if hasAt(page.body, 0, mark) {
				name = codec
			}
		}
	}
	if len(in.peek(6)) < 6 {
		return nil, io.EOF
	}
	return nil, unsupported("%s", name)
}

func startsOggStream(b []byte) bool { return hasAt(b, 0, "OggS") && len(b) > 5 && b[5]&oggFirst != 0 }

func (s *oggStream) skipOtherStarts() (err error) {
	for err == nil && startsOggStream(s.in.peek(6)) {
		_, err = readOggPage(s.in)
	}
	return err
}

// nextPacket returns a packet's first largestPacket bytes, which are valid until the next call.
// The error is io.EOF where the input ends, or the next link of a chain starts.
func (s *oggStream) nextPacket() ([]byte, error) {
	s.packet = s.packet[:0]
	for isWhole := true; ; {
		for len(s.page.segments) > 0 {
			size := int(s.page.segments[0])
			s.packet = append(s.packet, s.page.body[:min(size, largestPacket-len(s.packet))]...)
			s.page.segments, s.page.body = s.page.segments[1:], s.page.body[size:]
			if size < 255 && isWhole {
				return s.packet, nil
			} else if size < 255 {
				s.packet, isWhole = s.packet[:0], true
			}
		}
		expected := s.page.sequence + 1
		if err := s.nextPage(); err != nil {
			return nil, err
		}
		if s.page.sequence != expected { // pages are missing, as when a listener joins a broadcast
			s.packet, isWhole = s.packet[:0], s.page.flags&oggContinued == 0
		}
	}
}

func (s *oggStream) nextPage() error {
	for {
		switch b := s.in.peek(6); {
		case len(b) < 6:
			s.in.skip(6)
			return io.EOF
		case startsOggStream(b), !hasAt(b, 0, "OggS") && s.page.flags&oggLast != 0:
			return io.EOF
		case !hasAt(b, 0, "OggS"):
			return errors.New("an Ogg page has a bad header")
		}
		page, err := readOggPage(s.in)
		if err != nil {
			return err
		}
		if page.serial == s.page.serial {
			s.page = page
			return nil
		}
	}
}
