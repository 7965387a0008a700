package serve

import (
	"bytes"
	"context"
	"io"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/gorgoseq/gorgoseq/audio"
	"github.com/gorgoseq/gorgoseq/speech"
	"github.com/pkg/errors"
)

// A recording's time and its share of the queue go by its spans, which are as long as Whisper's windows.
// The share stops growing at the number of windows that package speech holds at once.
const (
	span          = 30 * time.Second
	weightPerSpan = 8
	heldSpans     = 8
)

func (l Limits) allowanceFor(length time.Duration) (weight int, timeout time.Duration) {
	spans := max((length+span-1)/span, 1)
	return weightPerSpan * int(min(spans, heldSpans)), spans * min(l.RequestTimeout, math.MaxInt64/spans)
}

func (l Limits) soundTooLong() error {
	return refuse(http.StatusRequestEntityTooLarge, "the recording is longer than %v, which is this server's limit", l.MaxSound)
}

// transcribe admits a sound file, and passes on each segment as it is ready. It returns the sound's length.
func (x *exchange) transcribe(m *served, file []byte, options speech.Options, take func(speech.Segment) error) (time.Duration, error) {
	x.endParsing()
	ctx, cancel := context.WithCancelCause(x.r.Context())
	defer cancel(nil)
	if err := options.Check(m.Ensemble[0]); err != nil {
		return 0, err
	}
	if err := x.weigh(weightPerSpan); err != nil {
		return 0, err
	}
	m.requests.Add(1)
	defer m.requests.Add(-1)
	likely, err := x.estimateLength(file)
	if err != nil {
		return 0, err
	}
	weight, _ := x.limits.allowanceFor(likely)
	if err := x.weigh(weight); err != nil {
		return 0, err
	}

	sound := &limitedSound{limits: x.limits, start: time.Now(), cancel: cancel}
	if sound.file, err = audio.NewReader(bytes.NewReader(file)); err != nil {
		return 0, err
	}
	sound.timer = time.AfterFunc(x.limits.RequestTimeout, func() { cancel(context.DeadlineExceeded) })
	defer sound.timer.Stop()
	for segment, err := range speech.Segments(ctx, m.Ensemble[0], sound, options) {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		} else if err != nil {
			err = x.noteFailure(err)
		} else {
			err = take(segment)
		}
		if err != nil {
			return 0, err
		}
	}
	x.metrics.heard.Add(sound.length.Seconds())
	return sound.length, nil
}

// limitedSound ends a request whose sound passes the limit, and extends its time as the sound is read.
type limitedSound struct {
	file   *audio.Reader
	limits Limits
	start  time.Time
	timer  *time.Timer
	cancel context.CancelCauseFunc
	length time.Duration // so far
}

func (s *limitedSound) Read(samples []float32) (int, error) {
	n, err := s.file.Read(samples)
	if s.length += time.Duration(n) * time.Second / audio.Rate; s.length > s.limits.MaxSound {
		s.cancel(s.limits.soundTooLong())
		return 0, s.limits.soundTooLong()
	}
	_, timeout := s.limits.allowanceFor(s.length)
	s.timer.Reset(timeout - time.Since(s.start))
	return n, err
}

// estimateLength refuses a file that is too long before the model does any work. Decoding is slow, and headers can be
// wrong, so it decodes until the header and the rate of the bytes so far agree on which side of the limit the file is.
// With that refusal, the length is how far it decoded.
func (x *exchange) estimateLength(file []byte) (time.Duration, error) {
	unread := bytes.NewReader(file)
	sound, err := audio.NewReader(unread)
	samples, limit := make([]float32, audio.Rate/4), x.limits.MaxSound
	var decoded time.Duration
	for err == nil {
		select {
		case x.parsers <- struct{}{}: // for one piece, so that long files take turns with the rest
		case <-x.r.Context().Done():
			return 0, errClientLeft
		}
		var n int
		n, err = sound.Read(samples)
		<-x.parsers
		if decoded += time.Duration(n) * time.Second / audio.Rate; decoded > limit {
			return decoded, x.limits.soundTooLong()
		} else if decoded < span || err != nil {
			continue
		}
		rest := decoded.Seconds() * float64(unread.Len()) / float64(len(file)-unread.Len())
		likely, claimed := decoded.Seconds()+rest, sound.Duration().Seconds()
		if claimed == 0 && likely+rest <= limit.Seconds() { // with no header, the rest may be twice as long
			claimed = likely
		}
		switch {
		case min(likely, claimed) > limit.Seconds():
			return decoded, x.limits.soundTooLong()
		case claimed > 0 && max(likely, claimed) <= limit.Seconds():
			return time.Duration(max(likely, claimed) * float64(time.Second)), nil
		}
	}
	if errors.Is(err, io.EOF) {
		return decoded, nil
	}
	return 0, x.noteFailure(err)
}

// noteFailure counts an error of a recording. One that shows how to pipe ffmpeg into the command gets other advice.
func (x *exchange) noteFailure(err error) error {
	x.metrics.failedInputs.Inc()
	if cause, _, hasCommand := strings.Cut(err.Error(), "ffmpeg "); hasCommand {
		return errors.New(cause + "ffmpeg -i FILE -ac 1 -ar 16000 sound.mp3")
	}
	return err
}
