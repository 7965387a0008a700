package audio

import (
	"bytes"
	"slices"
	"testing"
)

// eachOggPage calls visit with each page of a file, and then corrects the page's checksum.
func eachOggPage(file []byte, visit func(page []byte)) {
	for len(file) > 0 {
		size := oggHeaderSize + int(file[26])
		for _, segment := range file[oggHeaderSize:size] {
			size += int(segment)
		}
		visit(file[:size])
		clear(file[22:26])
		little.PutUint32(file[22:], oggSum.of(file[:size]))
		file = file[size:]
	}
}

func TestOtherOggStreamsAreSkipped(t *testing.T) {
	file, other := fixture(t, "8k.ogg"), fixture(t, "tone.opus")
	var otherPages [][]byte
	eachOggPage(other, func(page []byte) {
		page[14] ^= 1 // the serial number
		otherPages = append(otherPages, page)
	})
	var pages [][]byte
	eachOggPage(file, func(page []byte) {
		n := min(1, len(otherPages))
		pages, otherPages = append(append(pages, otherPages[:n]...), page), otherPages[n:]
	})
	if !slices.Equal(mustDecode(t, pages...), mustDecode(t, file)) {
		t.Error("the samples differ")
	}
}

func TestHugeCodebooksAreRefused(t *testing.T) {
	for _, sizes := range []string{"\xff\xff\xff\xff\xff", "\x01\x00\x00\x00\x00", "\x00\x00\x08\x00\x00"} { // dimensions and entries
		file := fixture(t, "8k.ogg")
		copy(file[bytes.Index(file, []byte("BCV"))+3:], sizes)
		eachOggPage(file, func([]byte) {})
		wantFormatError(t, file, "this kind of Vorbis")
	}
}

func TestAnEmptyCodebookGetsAnEntry(t *testing.T) {
	// After the sizes come the bits for not ordered, sparse, three unused entries and no lookup, and then ones.
	const start = "\x05vorbis\x00BCV\x01\x00\x03\x00\x00"
	got, ok := checkCodebooks([]byte(start + "\x02\xfe"))
	if want := start + "\x12\xc0\x1f"; !ok || string(got) != want {
		t.Errorf("the header is %q, %v, want %q", got, ok, want)
	}
}
