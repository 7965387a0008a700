package audio

// mp3Header is the first four bytes of a frame of MPEG audio, layer III.
type mp3Header uint32

const (
	mpeg1, mpeg2, mpeg25 = 3, 2, 0 // the versions, as a header has them

	largestMP3Frame = 1441
)

var (
	mpeg1Rates    = [3]int{44100, 48000, 32000}
	mpeg1Bitrates = [15]int{0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}
	mpeg2Bitrates = [15]int{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}
)

// mp3HeaderOf returns the header that starts b, or 0 if no valid one does.
func mp3HeaderOf(b []byte) mp3Header {
	if len(b) < 4 || b[0] != 0xff || b[1]&0xe6 != 0xe2 { // the sync word and the layer
		return 0
	}
	h := mp3Header(big.Uint32(b))
	if h.version() == 1 || h.bitrateIndex() == 0 || h.bitrateIndex() == 15 || h.rateIndex() == 3 {
		return 0
	}
	return h
}

func (h mp3Header) version() int      { return int(h >> 19 & 3) }
func (h mp3Header) hasChecksum() bool { return h>>16&1 == 0 }
func (h mp3Header) bitrateIndex() int { return int(h >> 12 & 15) }
func (h mp3Header) rateIndex() int    { return int(h >> 10 & 3) }
func (h mp3Header) padding() int      { return int(h >> 9 & 1) }

func (h mp3Header) channels() int {
	if h>>6&3 == 3 {
		return 1
	}
	return 2
}

func (h mp3Header) rate() int {
	return mpeg1Rates[h.rateIndex()] / [4]int{mpeg1: 1, mpeg2: 2, mpeg25: 4}[h.version()]
}

// samples is the number in each channel of the frame.
func (h mp3Header) samples() int {
	if h.version() == mpeg1 {
		return 1152
	}
	return 576
}

// size is that of the whole frame, in bytes.
func (h mp3Header) size() int {
	kilobits := mpeg2Bitrates[h.bitrateIndex()]
	if h.version() == mpeg1 {
		kilobits = mpeg1Bitrates[h.bitrateIndex()]
	}
	return h.samples()/8*kilobits*1000/h.rate() + h.padding()
}

// sideSize is that of the side information, which follows the header and any checksum.
func (h mp3Header) sideSize() int {
	if h.version() == mpeg1 {
		return [3]int{1: 17, 2: 32}[h.channels()]
	}
	return [3]int{1: 9, 2: 17}[h.channels()]
}

// continues reports whether h is valid, and may follow another header in one stream.
func (h mp3Header) continues(other mp3Header) bool {
	return h != 0 && other != 0 && h.rate() == other.rate()
}

const (
	// framesToSync is how many frames in a row show that the first is no accident.
	framesToSync = 4
	syncSize     = framesToSync*largestMP3Frame + tagHeaderSize
)

// startsMP3 reports whether b starts with framesToSync frames, or with fewer and then a tag or the file's end.
// It has syncSize bytes or more, unless the file ends.
func startsMP3(b []byte) bool {
	first := mp3HeaderOf(b)
	for frames := range framesToSync {
		h := mp3HeaderOf(b)
		if !h.continues(first) {
			return frames > 0 && (len(b) == 0 || tagSize(b) > 0) || frames > 1 && len(b) < 4
		}
		if h.size() > len(b) {
			return frames > 0
		}
		b = b[h.size():]
	}
	return true
}

// mp3Summary is what an encoder says of a file, in a first frame that has no sound. All are in samples, and 0 if unknown.
type mp3Summary struct {
	total int64 // of the frames that follow
	// The encoder added the samples before start, and those from end to total.
	start, end int64
}

// mp3SummaryOf reads the Xing, Info or VBRI header of a frame, if it has one.
func mp3SummaryOf(h mp3Header, frame []byte) (s mp3Summary, ok bool) {
	if hasAt(frame, 36, "VBRI") && len(frame) >= 54 {
		total := int64(big.Uint32(frame[50:])) * int64(h.samples())
		return mp3Summary{total: total, end: total}, true
	}
	at := 4 + h.sideSize()
	if !hasAt(frame, at, "Xing") && !hasAt(frame, at, "Info") || len(frame) < at+12 {
		return s, false
	}
	fields := frame[at+7]
	if fields&1 != 0 {
		s.total = int64(big.Uint32(frame[at+8:])) * int64(h.samples())
	}
	at += 8
	for bit, size := range []int{4, 4, 100, 4} { // the frames, the bytes, a table for seeking, and the quality
		at += size * int(fields>>bit&1)
	}
	if (hasAt(frame, at, "LAME") || hasAt(frame, at, "Lav")) && len(frame) >= at+24 {
		const decoderDelay = 529
		gaps := int64(big.Uint32(frame[at+20:]))
		s.start, s.end = gaps>>12&0xfff+decoderDelay, min(s.total, s.total-gaps&0xfff+decoderDelay)
	} else {
		s.end = s.total
	}
	return s, true
}
