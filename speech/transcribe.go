package speech

import (
	"cmp"
	"context"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/gorgoseq/gorgoseq/audio"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/listen"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// Sound is samples of one channel at [audio.Rate], such as an [audio.Reader] gives. Read works as that of an [io.Reader].
type Sound interface {
	Read(samples []float32) (int, error)
}

// Options say how a recording is transcribed. The zero value suits most.
type Options struct {
	// Language is the one that is spoken, as a code such as "de" or "pt-BR", or a name in English. Empty means to detect it.
	Language string
	// Translate writes the text in English.
	Translate bool
	// Prompt has names and terms, spelt as they are wanted, in up to about 150 words.
	Prompt string
	// Beam is the number of hypotheses, up to 32. Zero means 5.
	Beam int
	// Temperature, up to 1, is that of a window's first try.
	Temperature float64
	// Raw cuts the recording wherever a window is full, skips no silence, and checks nothing.
	Raw bool
	// Scheduler, if set, shares the cores with other calls.
	Scheduler *translate.Scheduler
	// BatchSize is the most windows that are read before they are transcribed together. Zero means 4. With 1, live
	// sound gets its text soonest. No result depends on it.
	BatchSize int
}

const usualBatch, maxBatch = 4, 64

// Check says why a model cannot transcribe with the options, if it cannot.
func (o Options) Check(model *translate.Model) error {
	_, err := model.Hear(context.Background(), nil, o.forClips())
	return cmp.Or(err, limits.Within("batch-size", o.BatchSize, 0, maxBatch))
}

func (o Options) forClips() translate.HearOptions {
	return translate.HearOptions{
		Language: o.Language, Translate: o.Translate, Prompt: o.Prompt, Beam: o.Beam, Temperature: o.Temperature, Raw: o.Raw, Scheduler: o.Scheduler,
	}
}

// Result is the whole transcript of a recording.
type Result struct {
	Segments []Segment
	// Duration is that of the recording.
	Duration time.Duration
}

// Text joins the segments into one line.
func (r Result) Text() string {
	var text strings.Builder
	for _, s := range r.Segments {
		text.WriteString(listen.Joined(s.Words))
	}
	return strings.TrimSpace(text.String())
}

// Language is the one that is spoken for longest, or "" if there is no speech or the model does not tell.
func (r Result) Language() string {
	var spoken languages
	for _, s := range r.Segments {
		spoken.add(s.Language, s.End-s.Start)
	}
	return spoken.main
}

// Transcribe reads a sound file in any format of package audio. With an error, it returns the segments that came before.
func Transcribe(ctx context.Context, model *translate.Model, file io.Reader, options Options) (r Result, err error) {
	reader, err := audio.NewReader(file)
	if err != nil {
		return r, err
	}
	sound := &counted{Sound: reader}
	for segment, failure := range Segments(ctx, model, sound, options) {
		if err = failure; err == nil {
			r.Segments = append(r.Segments, segment)
		}
	}
	r.Duration = sound.samples * (time.Second / audio.Rate)
	return r, err
}

type counted struct {
	Sound
	samples time.Duration
}

func (c *counted) Read(samples []float32) (int, error) {
	n, err := c.Sound.Read(samples)
	c.samples += time.Duration(n)
	return n, err
}

// Segments yields those of a recording of any length, in order, as they are ready. Its memory does not grow with the length.
// An error comes last. If it is the sound's, all that could be read has been transcribed.
// The sound is read on another goroutine, and never after the loop has ended, so leaving it early waits for one Read.
func Segments(ctx context.Context, model *translate.Model, sound Sound, options Options) iter.Seq2[Segment, error] {
	return func(yield func(Segment, error) bool) {
		if err := segments(ctx, model, sound, options, func(s Segment) bool { return yield(s, nil) }); err != nil {
			yield(Segment{}, err)
		}
	}
}

func segments(ctx context.Context, model *translate.Model, sound Sound, o Options, yield func(Segment) bool) error {
	if err := o.Check(model); err != nil {
		return err
	}
	if sound == nil {
		return errors.New("there is no sound to transcribe")
	}
	hearing := model.Info().Hearing
	c := &cutter{sound: sound, detector: newDetector(), longest: hearing.Seconds * stepsPerSecond, isRaw: o.Raw}
	h := &hearer{hearClips: model.Hear, options: o.forClips(), isWhisper: len(hearing.Languages) > 0}
	for b := range c.batches(ctx, cmp.Or(o.BatchSize, usualBatch)) {
		clips, err := h.hear(ctx, b.windows, h.options)
		for i := 0; i < len(clips) && err == nil; i++ {
			var parts []clip
			parts, err = h.settle(ctx, clips[i])
			for _, part := range parts {
				for _, segment := range part.segments() {
					if !yield(segment) {
						return nil
					}
				}
			}
		}
		if err = cmp.Or(err, b.err); err != nil {
			return err
		}
	}
	return nil
}
