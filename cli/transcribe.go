package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gorgoseq/gorgoseq/audio"
	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/speech"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

type transcribeCommand struct {
	Model string `required:"" placeholder:"FILE" help:"The model."`
	baseFlag
	Files   []string   `arg:"" optional:"" help:"WAV, FLAC, MP3 or Ogg Vorbis (default: standard input). Of several, each gets one line: its name, a tab and its text."`
	Table   string     `placeholder:"FILE" help:"Transcribe the files that a table names, such as one to train on, and write one line for each row."`
	Header  *bool      `negatable:"" help:"The table's first row holds titles, or does not."`
	Columns string     `placeholder:"LIST" help:"The table's columns in order, such as -,source,target; the source is the file."`
	Config  configFlag `placeholder:"FILE" help:"A TOML file whose keys are these flags."`

	Language    string  `group:"Search" placeholder:"CODE" help:"The language that is spoken, such as de (default: detect it)."`
	Translate   bool    `group:"Search" help:"Write the text in English."`
	Prompt      string  `group:"Search" placeholder:"TEXT" help:"Names and terms, spelt as you want them."`
	Beam        int     `group:"Search" placeholder:"N" help:"Hypotheses to keep; 1 is greedy (default: 5)."`
	Temperature float64 `group:"Search" placeholder:"T" help:"Sample at this temperature from the first try on."`
	Raw         bool    `group:"Search" help:"Give what the model first writes: skip no silence, cut at no pauses, and check nothing."`

	Out    string `group:"Output" placeholder:"FILE" help:"Write this file instead of standard output. If only some of the sound can be read, it gets that part, and the command fails."`
	Format string `group:"Output" placeholder:"KIND" help:"text, srt, vtt, or json with the times of words (default: by the extension of --out, or else text)."`

	BatchSize int `group:"Speed" placeholder:"N" help:"Windows read before they are transcribed; 1 suits live sound (default: 4)."`
	Threads   int `group:"Speed" placeholder:"N" help:"Cores to use (default: all)."`
}

func (t *transcribeCommand) Run(ctx context.Context, c console) error {
	defer collectOften()()
	format := t.format()
	if err := t.check(format); err != nil {
		return err
	}
	model, err := loadModel(t.Model, translate.LoadOptions{Threads: t.Threads, BasePath: t.Base})
	if err != nil {
		return err
	}
	options := speech.Options{BatchSize: t.BatchSize,
		Language: t.Language, Translate: t.Translate, Prompt: t.Prompt, Beam: t.Beam, Temperature: t.Temperature, Raw: t.Raw,
	}
	if err := options.Check(model); err != nil {
		return errors.Wrap(err, t.Model)
	}
	var unread error
	err = c.writingTo(t.Out, func(c console) (err error) {
		if t.Table != "" || len(t.Files) > 1 {
			err = t.transcribeEach(ctx, c, model, options)
		} else {
			err = transcribeOne(ctx, c, model, append(t.Files, "")[0], format, options)
		}
		if errors.As(err, new(incomplete)) {
			unread, err = err, nil
		}
		return err
	})
	return cmp.Or(err, unread)
}

// incomplete is the error of a transcript that lacks some sound that could not be read, and is worth keeping all the same.
type incomplete struct{ error }

func (t *transcribeCommand) format() speech.Format {
	if named := speech.Format(extension(t.Out)); t.Format == "" && slices.Contains([]speech.Format{speech.SRT, speech.WebVTT, speech.JSON}, named) {
		return named
	}
	return cmp.Or(speech.Format(strings.Replace(strings.ToLower(t.Format), "webvtt", "vtt", 1)), speech.Text)
}

func (t *transcribeCommand) check(format speech.Format) error {
	switch _, err := speech.NewWriter(io.Discard, format); {
	case err != nil:
		return err
	case t.Table != "" && len(t.Files) > 0:
		return errors.New("give either sound files or --table, not both")
	case format != speech.Text && (t.Table != "" || len(t.Files) > 1):
		return errors.Errorf("the format %s is for one recording: run the command once for each", format)
	case t.Out != "" && tensorfile.Holds(t.Out):
		return errors.Errorf("%s is a model or a checkpoint, which a transcript never replaces", t.Out)
	}
	if info, err := os.Stat(t.Out); err == nil && info.Mode().IsRegular() {
		if _, err := audio.ReadFile(t.Out, time.Millisecond); errors.Is(err, audio.ErrTooLong) {
			return errors.Errorf("%s is a recording, which a transcript never replaces", t.Out)
		}
	}
	return checkOutputs([]string{t.Out}, append([]string{t.Model, t.Table, string(t.Config)}, t.Files...))
}

func transcribeOne(ctx context.Context, c console, model *translate.Model, path string, format speech.Format, options speech.Options) error {
	file, name, err := c.open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	sound, err := audio.NewReader(file)
	if err != nil {
		return errors.Wrap(err, name)
	}
	bar, isSilent := c.progress(int64(sound.Duration().Seconds()), "seconds"), true
	defer func() { _ = bar.Close() }()
	writer, _ := speech.NewWriter(c.out, format) // the format has been checked
	for segment, err := range speech.Segments(ctx, model, sound, options) {
		if errors.Is(err, audio.ErrFormat) && !isSilent {
			return cmp.Or[error](writer.Close(), incomplete{errors.Wrap(err, name)})
		} else if err != nil {
			return errors.Wrap(err, name)
		}
		if err := bar.around(int64(segment.End.Seconds()), func() error { return writer.Write(segment) }); err != nil {
			return err
		}
		isSilent = false
	}
	if _ = bar.Clear(); isSilent {
		c.notef("%s: no speech was heard", name)
	}
	return writer.Close()
}

// transcribeEach goes on after a file that it cannot read, whose line stays empty.
func (t *transcribeCommand) transcribeEach(ctx context.Context, c console, model *translate.Model, options speech.Options) (err error) {
	paths, failures := t.Files, 0
	if t.Table != "" {
		if paths, err = speech.ReadPaths(t.Table, formatFlags{Header: t.Header, Columns: t.Columns}.format(nil)); err != nil {
			return err
		}
	}
	bar := c.progress(int64(len(paths)), "files")
	defer func() { _ = bar.Close() }()
	for i, path := range paths {
		var result speech.Result
		var failure error
		if path != "" {
			result, failure = transcribeFile(ctx, c, model, path, options)
		}
		line := result.Text()
		if t.Table == "" {
			line = strings.ReplaceAll(oneLine.Replace(path), "\t", " ") + "\t" + line
		}
		if err := bar.around(int64(i+1), func() error {
			if failure != nil {
				failures++
				c.notef("%v", failure)
			}
			_, err := fmt.Fprintln(c.out, line)
			return errors.WithStack(cmp.Or(ctx.Err(), err))
		}); err != nil {
			return err
		}
	}
	switch err := errors.Errorf("%d of %d files could not be transcribed", failures, len(paths)); failures {
	case 0:
		return nil
	case len(paths):
		return err
	default:
		return incomplete{err}
	}
}

func transcribeFile(ctx context.Context, c console, model *translate.Model, path string, options speech.Options) (speech.Result, error) {
	file, name, err := c.open(path)
	if err != nil {
		return speech.Result{}, err
	}
	defer func() { _ = file.Close() }()
	result, err := speech.Transcribe(ctx, model, file, options)
	return result, errors.Wrap(err, name)
}
