package audio

import (
	"slices"
	"time"

	"github.com/jfreymuth/vorbis"
	"github.com/pkg/errors"
)

// vorbisDecoder reads one link of an Ogg chain. The library decodes its packets.
type vorbisDecoder struct {
	stream   *oggStream
	library  vorbis.Decoder
	position int64 // samples in a channel
	samples  []float32
}

func openVorbis(in *input) (decoder, error) {
	stream, err := openOgg(in)
	if err != nil {
		return nil, err
	}
	d := &vorbisDecoder{stream: stream}
	const identification, comments, setup = 1, 3, 5
	for _, kind := range []byte{identification, comments, setup} {
		packet, err := stream.nextPacket()
		if err != nil {
			return nil, err
		}
		isValid := vorbis.IsHeader(packet) && packet[0] == kind
		switch {
		case isValid && kind == identification:
			isValid = hasValidSizes(packet)
		case isValid && kind == comments:
			continue
		case isValid:
			packet, isValid = checkCodebooks(packet)
		}
		// The page passed its check, so this is no damage. The library misreads the setup of 5.1 sound, for one.
		if !isValid || d.library.ReadHeader(packet) != nil {
			return nil, unsupported("this kind of Vorbis")
		}
	}
	d.samples = make([]float32, d.library.BufferSize())
	return d, nil
}

// hasValidSizes checks the channels and the two block sizes of an identification header.
func hasValidSizes(header []byte) bool {
	if len(header) < 30 || header[11] == 0 {
		return false
	}
	short, long := header[28]&15, header[28]>>4 // powers of two
	return 6 <= short && short <= long && long <= 13
}

// duration is unknown, since only the last page tells it.
func (*vorbisDecoder) duration() time.Duration { return 0 }

func (d *vorbisDecoder) next() (block, error) {
	packet, err := d.stream.nextPacket()
	if err != nil || len(packet) == 0 || packet[0]&1 != 0 { // a packet that is not sound is to be ignored
		return block{}, err
	}
	samples, err := d.library.DecodeInto(packet, d.samples)
	if err != nil {
		return block{}, errors.WithStack(err)
	}
	channels := d.library.Channels()
	length := int64(len(samples) / channels)
	d.position += length
	page := d.stream.page
	if endsPage := !slices.ContainsFunc(page.segments, func(size byte) bool { return size < 255 }); endsPage && page.granule >= 0 {
		if padding := d.position - page.granule; page.flags&oggLast != 0 && padding > 0 && padding <= length {
			length -= padding
		}
		d.position = page.granule
	}
	return block{samples[:int(length)*channels], channels, d.library.SampleRate()}, nil
}
