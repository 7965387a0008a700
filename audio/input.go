package audio

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
)

var little, big = binary.LittleEndian, binary.BigEndian

// input is the bytes of a file. To the decoders a failure to read is just the end, so none of them can
// hide or reword it: the Reader asks for it when they stop.
type input struct {
	*bufio.Reader
	source *untilError
}

func newInput(r io.Reader) *input {
	source := &untilError{reader: r}
	return &input{bufio.NewReaderSize(source, 1<<16), source} // the largest Ogg page fits
}

// untilError ends at its reader's first error, and keeps it.
type untilError struct {
	reader io.Reader
	err    error
}

func (u *untilError) Read(p []byte) (n int, _ error) {
	for tries := 0; n == 0 && u.err == nil; tries++ {
		if n, u.err = u.reader.Read(p); n == 0 && u.err == nil && tries == 100 {
			u.err = io.ErrNoProgress
		}
	}
	if n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

// failure returns the error that ended the bytes early, if one did.
func (in *input) failure() error {
	if in.source.err == io.EOF { //nolint:errorlint // a failure that wraps io.EOF is not the end
		return nil
	}
	return in.source.err
}

// peek returns the next n bytes, or all that are left. They are valid until the next call that needs more.
func (in *input) peek(n int) []byte {
	b, _ := in.Peek(n)
	return b
}

// take is peek, and moves past the bytes.
func (in *input) take(n int) []byte {
	b := in.peek(n)
	in.skip(int64(len(b)))
	return b
}

// skip moves past n bytes, or all that are left.
func (in *input) skip(n int64) {
	for n > 0 {
		skipped, err := in.Discard(int(min(n, 1<<30)))
		if n -= int64(skipped); err != nil {
			return
		}
	}
}

func hasAt(b []byte, offset int, mark string) bool {
	return len(b) >= offset+len(mark) && string(b[offset:offset+len(mark)]) == mark
}

// tagHeaderSize is enough bytes for tagSize.
const tagHeaderSize = 32

// tagSize returns the length of the ID3 or APE tag that starts b, or 0 if none does.
func tagSize(b []byte) int64 {
	switch {
	case hasAt(b, 0, "ID3") && len(b) >= 10 && b[3] >= 2 && b[3] <= 4 && b[6]|b[7]|b[8]|b[9] < 0x80:
		size := 10 + (int64(b[6])<<21 | int64(b[7])<<14 | int64(b[8])<<7 | int64(b[9]))
		if hasFooter := b[3] == 4 && b[5]&0x10 != 0; hasFooter {
			size += 10
		}
		return size
	case hasAt(b, 0, "APETAGEX") && len(b) >= 32:
		if isHeader := b[23]&0x20 != 0; isHeader {
			return 32 + int64(little.Uint32(b[12:]))
		}
		return 32
	case hasAt(b, 0, "TAG"):
		return 128
	}
	return 0
}

// skipTags moves past tags, and the zeros that pad them.
func (in *input) skipTags() {
	for {
		b := in.peek(tagHeaderSize)
		size := tagSize(b)
		if size == 0 && signatureOf(b) == nil { // MP4 starts with zeros
			size = int64(len(b) - len(bytes.TrimLeft(b, "\x00")))
		}
		if size == 0 {
			return
		}
		in.skip(size)
	}
}
