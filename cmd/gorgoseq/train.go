package main

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/signal"
	"reflect"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/gorgoseq/gorgoseq/train/mpi"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

type trainCommand struct {
	Preset string     `placeholder:"NAME" help:"The settings to start from: g2p, chars or mt."`
	Model  string     `required:"" placeholder:"FILE" help:"Where to keep the best model."`
	Config configFlag `placeholder:"FILE" help:"A TOML file whose keys are these flags."`

	Train    string      `group:"Data" placeholder:"TSV" help:"Training pairs: source, tab, target."`
	TrainSrc string      `group:"Data" placeholder:"FILE" help:"Training sources, one a line."`
	TrainTgt string      `group:"Data" placeholder:"FILE" help:"Training targets, one a line."`
	Dev      string      `group:"Data" placeholder:"TSV" help:"Held-out pairs, which pick the best epoch."`
	DevSrc   string      `group:"Data" placeholder:"FILE" help:"Held-out sources."`
	DevTgt   string      `group:"Data" placeholder:"FILE" help:"Held-out targets."`
	Format   formatFlags `group:"Data" embed:""`

	Init            string        `group:"Run" placeholder:"FILE" help:"Fine-tune this model. It keeps its tokens and network and, with no preset, its other settings."`
	Resume          bool          `group:"Run" help:"Continue from the checkpoint beside the model, if there is one."`
	Force           bool          `group:"Run" help:"Replace an existing model."`
	CheckpointEvery time.Duration `group:"Run" default:"5m" help:"Time between checkpoints within an epoch."`
	Threads         int           `group:"Run" placeholder:"N" help:"Cores to use (default: all)."`
	Log             string        `group:"Run" placeholder:"FILE" help:"Write the progress as JSON lines."`
	Plot            string        `group:"Run" placeholder:"FILE" help:"Draw the learning curves after each epoch: .svg, .png or .pdf."`

	// Settings holds only what the flags and the TOML file gave.
	Settings translate.Settings `embed:""`
}

func (t *trainCommand) Run(ctx context.Context, c console, parsed *kong.Context) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once

	err := mpi.Run(func(group *train.Group) error { return t.train(ctx, c, parsed, group) })
	switch {
	case errors.Is(err, fs.ErrExist) && t.Resume:
		return errors.Errorf("%s is from another run, and has no checkpoint to resume: add --force to replace it", t.Model)
	case errors.Is(err, fs.ErrExist):
		return errors.Errorf("%s exists: add --force to replace it, or --resume to continue its run", t.Model)
	case errors.Is(err, context.Canceled):
		return interrupted{}
	}
	return err
}

// interrupted is the error of a run that stopped on request.
type interrupted struct{}

func (interrupted) Error() string { return "interrupted: add --resume to the same command to continue" }

func (t *trainCommand) train(ctx context.Context, c console, parsed *kong.Context, group *train.Group) (err error) {
	if group.Rank() == 0 {
		if err := t.checkFiles(); err != nil {
			return err
		}
	}
	options := translate.TrainOptions{
		Path: t.Model, Overwrite: t.Force, Resume: t.Resume, CheckpointEvery: t.CheckpointEvery,
		Threads: t.Threads, Group: group,
	}
	if t.Init != "" {
		if options.Init, err = translate.Load(t.Init); err != nil {
			return err
		}
	}
	settings, err := t.settings(parsed, options.Init)
	if err != nil {
		return err
	}
	pairs, err := readPairs("train", t.Train, t.TrainSrc, t.TrainTgt, t.Format.format())
	if err != nil {
		return err
	}
	dev, err := readPairs("dev", t.Dev, t.DevSrc, t.DevTgt, t.Format.format())
	if err != nil {
		return err
	}

	watcher := &progress{console: c, command: t, pairs: pairs, dev: dev}
	defer func() { err = cmp.Or(err, watcher.close()) }()
	options.OnStart, options.OnStep, options.OnEpoch = watcher.start, watcher.step, watcher.epoch
	model, err := translate.Train(ctx, settings, pairs.Corpus, dev.Corpus, options)
	if err != nil || group.Rank() != 0 {
		return err
	}
	return watcher.finish(model.Info())
}

func (t *trainCommand) checkFiles() error {
	if t.Model == "" {
		return errors.New("--model needs a file name")
	}
	inputs := []string{t.Train, t.TrainSrc, t.TrainTgt, t.Dev, t.DevSrc, t.DevTgt, t.Init, string(t.Config)}
	outputs := []string{t.Model, translate.CheckpointPath(t.Model), t.Log, t.Plot}
	return cmp.Or(checkCurvesName(t.Plot), checkOutputs(outputs, inputs))
}

// settings layers the preset, the model to fine-tune, and what the TOML file and the flags gave.
func (t *trainCommand) settings(parsed *kong.Context, init *translate.Model) (s translate.Settings, err error) {
	if t.Preset != "" {
		s, err = translate.Preset(t.Preset)
	} else if init == nil && t.Config == "" {
		err = errors.New("choose a --preset: g2p (pronunciation), chars (characters to characters) or mt (translation)")
	}
	if err != nil {
		return s, err
	}
	given := map[string]bool{}
	for _, element := range parsed.Path {
		if element.Flag != nil {
			given[element.Flag.Name] = true
		}
	}
	typed, inherited := reflect.ValueOf(t.Settings), reflect.ValueOf(init.Info().Settings)
	for field, value := range reflect.ValueOf(&s).Elem().Fields() {
		name, group := settingName(field), field.Tag.Get("group")
		if init != nil && (t.Preset == "" || group == "Tokens" || group == "Network") {
			value.Set(inherited.FieldByIndex(field.Index))
		}
		if given[name] {
			if value.Set(typed.FieldByIndex(field.Index)); value.IsZero() && !zeroIsOff(name) {
				return s, errors.Errorf("%s cannot be %#v", name, value.Interface())
			}
		}
	}
	if init == nil { // a preset gives way to the flags that it would contradict
		if given["layers"] && !given["encoder-layers"] {
			s.EncoderLayers = 0
		}
		if s.SourceTokens != s.TargetTokens && !given["joint-vocabulary"] {
			s.JointVocabulary = false
		}
	}
	return s, nil
}

// settingName is the flag and the TOML key of a field of translate.Settings, or "-" if it has none.
func settingName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// zeroIsOff is false for the settings whose zero value stands for a default in Go, and is a mistake when typed.
func zeroIsOff(name string) bool {
	switch name {
	case "source-tokens", "target-tokens", "max-length", "cell", "attention", "layers", "units", "embedding",
		"epochs", "batch-size", "accumulate", "rate", "dev-score":
		return false
	}
	return true
}

// namedCorpus is a corpus with the file that its line numbers belong to.
type namedCorpus struct {
	*text.Corpus
	file string
}

// readPairs reads the TSV, or the two files, that the flags with a prefix name.
func readPairs(flag, tsv, source, target string, format text.Format) (c namedCorpus, err error) {
	switch c.file = cmp.Or(tsv, source); {
	case tsv != "" && source == "" && target == "":
		c.Corpus, err = text.ReadTSV(tsv, format)
	case tsv == "" && source != "" && target != "":
		c.Corpus, err = text.ReadParallel(source, target, format)
	default:
		return c, errors.Errorf("give either --%[1]s, or both --%[1]s-src and --%[1]s-tgt", flag)
	}
	return c, err
}
