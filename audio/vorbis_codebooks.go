package audio

import (
	"math"
	"math/bits"
)

// The library allocates whatever a codebook claims, which may be terabytes. These are several times what encoders use.
const (
	mostDimensions  = 1 << 8
	mostBookEntries = 1 << 14
	mostEntries     = 1 << 17 // in all the books
	mostValues      = 1 << 22 // entries times dimensions, in all the books
)

// checkCodebooks reports whether the library can safely read a setup header, and returns the header to give it.
// It follows section 3.2.1 of the Vorbis I specification.
func checkCodebooks(header []byte) ([]byte, bool) {
	b := &packetBits{header, 7 * 8}
	var allEntries, allValues int
	for range b.read(8) + 1 {
		b.at += 24 // the sync pattern
		dimensions, entries := b.read(16), b.read(24)
		if dimensions == 0 || dimensions > mostDimensions || entries == 0 || entries > mostBookEntries {
			return nil, false
		}
		allEntries, allValues = allEntries+entries, allValues+entries*dimensions
		if allEntries > mostEntries || allValues > mostValues || !b.skipCodeLengths(entries) {
			return nil, false
		}
		if lookup := b.read(4); lookup != 0 {
			values := entries * dimensions
			if lookup == 1 {
				values = int(math.Pow(float64(entries), 1/float64(dimensions))) // as the library rounds it
			}
			b.at += 64 // the least value, and the step
			width := b.read(4) + 1
			b.at += 1 + values*width
		}
	}
	return b.data, b.at <= 8*len(b.data)
}

func (b *packetBits) skipCodeLengths(entries int) (isValid bool) {
	if isOrdered := b.read(1) == 1; isOrdered {
		for length := b.read(5) + 1; entries > 0 && length <= 32; length++ {
			entries -= b.read(bits.Len(uint(entries)))
		}
		return entries == 0
	}
	isSparse, isEmpty := b.read(1) == 1, true
	for range entries {
		if !isSparse || b.read(1) == 1 {
			b.at, isEmpty = b.at+5, false
		}
	}
	if b.at > 8*len(b.data) {
		return false
	}
	if isEmpty && entries > 1 { // that is allowed, but the library would never return from a packet that used the book
		b.useLastEntry()
	}
	return true
}

// useLastEntry sets the flag that was just read, and inserts the five zeros that give its entry a code of one bit.
func (b *packetBits) useLastEntry() {
	b.data[(b.at-1)/8] |= 1 << ((b.at - 1) % 8)
	b.data = append(b.data, 0)
	rest, before := b.data[b.at/8:], byte(1)<<(b.at%8)-1
	kept := rest[0] & before
	rest[0] &^= before
	for i := len(rest) - 1; i > 0; i-- {
		rest[i] = rest[i]<<5 | rest[i-1]>>3
	}
	rest[0] = rest[0]<<5 | kept
	b.at += 5
}

// packetBits reads a packet's bits, lowest first, and then zeros.
type packetBits struct {
	data []byte
	at   int
}

func (b *packetBits) read(n int) (value int) {
	for i := range n {
		if b.at/8 < len(b.data) {
			value |= int(b.data[b.at/8]>>(b.at%8)&1) << i
		}
		b.at++
	}
	return value
}
