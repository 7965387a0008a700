package audio

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/gorgoseq/gorgoseq/internal/mel"
	"github.com/pkg/errors"
)

// Rate is the number of samples in a second: 16,000.
const Rate = mel.Rate

// Reader decodes a recording as it is read. It is not safe for concurrent use.
type Reader struct {
	in        *input
	decoder   decoder // nil between joined files
	files     int     // how many have been opened
	mixer     mixer
	resampler *resampler
	rates     int // how many resamplers have been made
	duration  time.Duration

	buffer, unread []float32
	decoded        int64 // the samples so far, at Rate
	err            error // follows the unread samples
}

// NewReader finds the format of r from its bytes, and reads as far as the first sound. It never seeks.
func NewReader(r io.Reader) (*Reader, error) {
	reader := &Reader{in: newInput(r)}
	if len(reader.in.peek(1)) == 0 {
		return nil, reader.explain(errEmpty)
	}
	if reader.fill(); len(reader.unread) == 0 {
		return nil, reader.err
	}
	return reader, nil
}

// Duration returns the length that the header claims, or 0 if it claims none. The sound may be shorter or longer.
func (r *Reader) Duration() time.Duration { return r.duration }

// Read stores the next samples, and returns how many, which may be fewer than there is room for. They are finite,
// and nominally between -1 and 1. After the last, it returns 0 and [io.EOF]. Any other error also comes after
// all the sound before it, and is final.
func (r *Reader) Read(samples []float32) (int, error) {
	if r.fill(); len(r.unread) == 0 {
		return 0, r.err
	}
	n := copy(samples, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// fill decodes until there are unread samples, or an error.
func (r *Reader) fill() {
	for len(r.unread) == 0 && r.err == nil {
		b, err := r.nextBlock()
		r.buffer = r.buffer[:0]
		if r.resampler != nil && (err != nil || b.rate != r.resampler.rate) {
			r.buffer, r.resampler = r.resampler.finish(r.buffer), nil
		}
		if err == nil {
			if r.resampler == nil {
				r.resampler, r.rates = newResampler(b.rate), r.rates+1
			}
			r.buffer = r.resampler.resample(r.buffer, r.mixer.mix(b))
		}
		r.unread, r.decoded = r.buffer, r.decoded+int64(len(r.buffer))
		if err != nil {
			r.err = r.explain(err)
		}
	}
}

// nextBlock returns a block that is not empty, from this file or one that is joined to it.
func (r *Reader) nextBlock() (b block, err error) {
	defer recoverInto(&err)
	for len(b.samples) == 0 {
		if r.decoder == nil {
			if r.decoder, err = r.nextFile(); err != nil {
				return b, err
			}
		}
		if b, err = r.decoder.next(); errors.Is(err, io.EOF) {
			r.decoder = nil
		} else if err != nil {
			return b, err
		}
	}
	if b.rate < lowestRate || b.rate > highestRate {
		return b, unsupported("sound at %d Hz, which is not from %d to %d,", b.rate, lowestRate, highestRate)
	}
	if r.rates > 20+int(r.decoded/Rate) { // each takes milliseconds to make, however little sound it gets
		return b, unsupported("sound whose rate keeps changing")
	}
	if r.decoded == 0 {
		r.duration = r.decoder.duration()
	}
	return b, nil
}

// harmlessTail is how many unknown bytes may follow a file. More might be sound.
const harmlessTail = 256

func (r *Reader) nextFile() (decoder, error) {
	r.files++
	d, err := open(r.in)
	switch {
	case r.files == 1 || !errors.Is(err, errNotAFormat):
		return d, err
	case len(r.in.peek(harmlessTail+1)) > harmlessTail:
		return nil, errors.New("what follows is in no known format")
	}
	return nil, io.EOF
}

// explain turns the reason why decoding stopped into the caller's error.
func (r *Reader) explain(err error) error {
	at := durationOf(r.decoded, Rate).Round(10 * time.Millisecond)
	switch {
	case r.in.failure() != nil:
		return r.in.failure()
	case errors.Is(err, io.EOF) && r.decoded == 0:
		return errNoSound
	case errors.Is(err, io.EOF), errors.Is(err, ErrFormat) && r.decoded == 0:
		return err
	case errors.Is(err, ErrFormat):
		return errors.WithMessagef(err, "after %v", at)
	case r.decoded == 0:
		return formatError(fmt.Sprintf("the file is damaged at its start: %v", err))
	}
	return formatError(fmt.Sprintf("the file is damaged after %v: %v; ffmpeg may get past that, as in: %s", at, err, convertCommand))
}

// ReadFile returns all the samples of a file. If they last longer than limit, it stops there with an error
// that matches [ErrTooLong]. A limit of 0 is none. Every error names the file.
func ReadFile(path string, limit time.Duration) ([]float32, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	defer func() { _ = file.Close() }()
	samples, err := readAll(file, limit)
	if isNamed := errors.As(err, new(*os.PathError)); isNamed {
		return nil, errors.WithStack(err)
	}
	return samples, errors.Wrap(err, path)
}

func readAll(file io.Reader, limit time.Duration) (samples []float32, err error) {
	r, err := NewReader(file)
	if err != nil {
		return nil, err
	}
	for ; len(r.unread) > 0; r.fill() {
		if limit > 0 && durationOf(r.decoded, Rate) > limit {
			return nil, errors.WithMessagef(ErrTooLong, "the limit is %v", limit)
		}
		samples, r.unread = append(samples, r.unread...), nil
	}
	if r.err != io.EOF { //nolint:errorlint // a failure that wraps io.EOF is not the end
		return nil, r.err
	}
	return samples, nil
}
