package audio

import (
	"fmt"

	"github.com/pkg/errors"
)

var (
	// ErrFormat matches, by [errors.Is], every error that the bytes themselves cause: they are empty,
	// damaged, not sound, or sound in a format that this package does not read.
	ErrFormat = errors.New("the sound cannot be read")
	// ErrTooLong matches the error of [ReadFile] for a sound that is longer than the limit.
	ErrTooLong = errors.New("the sound is too long")
)

const convertCommand = "ffmpeg -i FILE -f wav - | gorgoseq transcribe --model MODEL -"

// formatError is a complete message about bad bytes.
type formatError string

func (e formatError) Error() string      { return string(e) }
func (formatError) Is(target error) bool { return target == ErrFormat }

// unsupported refuses a format by its name.
func unsupported(format string, args ...any) error {
	return formatError(fmt.Sprintf(format, args...) + " cannot be read directly; convert it, as in: " + convertCommand)
}

const (
	errEmpty      formatError = "the file is empty"
	errNoSound    formatError = "the file ends before any sound"
	errNotAFormat formatError = "the file is not WAV, FLAC, MP3 or Ogg Vorbis; if it is sound, convert it, as in: " + convertCommand
)

// recoverInto, when deferred, turns a panic into an error. The decoding libraries panic on some bad input.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = errors.Errorf("the decoder failed: %v", cause)
	}
}
