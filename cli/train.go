package cli

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/recipe"
	"github.com/gorgoseq/gorgoseq/speech"
	"github.com/gorgoseq/gorgoseq/tensorboard"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/gorgoseq/gorgoseq/train/mpi"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

type trainCommand struct {
	Preset string     `placeholder:"NAME" help:"The settings to start from: g2p, chars, mt, transformer or speech."`
	Model  string     `required:"" placeholder:"FILE" help:"Where to keep the best model."`
	Config configFlag `placeholder:"FILE" help:"A TOML file whose keys are these flags."`

	baseFlag

	Data   dataFlags  `embed:""`
	Doubts doubtFlags `embed:""`

	Init            string        `group:"Run" placeholder:"FILE" help:"Fine-tune this model. It keeps its tokens and network and, with no preset, its other settings."`
	Resume          bool          `group:"Run" help:"Continue from the checkpoint beside the model, if there is one."`
	Force           bool          `group:"Run" help:"Replace the files of another run."`
	CheckpointEvery time.Duration `group:"Run" default:"5m" help:"Time between checkpoints within an epoch."`
	Threads         int           `group:"Run" placeholder:"N" help:"Cores to use (default: all)."`
	Device          string        `group:"Run" placeholder:"PLUGIN" help:"Train on a plug-in of XLA: cuda, cpu or a path. Needs a build with -tags xla."`
	Precision       string        `group:"Run" placeholder:"NAME" help:"Of the matrix products in training: float32 or bf16. The default is the checkpoint's, or else the faster one on this processor."`
	Log             string        `group:"Run" placeholder:"FILE" help:"Write the progress as JSON lines."`
	Plot            string        `group:"Run" placeholder:"FILE" help:"Draw the learning curves: .svg, .png or .pdf."`
	Tensorboard     string        `group:"Run" placeholder:"DIR" help:"Write curves and attention pictures for TensorBoard in this folder."`

	// Settings holds only what the flags and the TOML file gave.
	Settings translate.Settings `embed:""`
}

func (t *trainCommand) Run(ctx context.Context, c console, parsed *kong.Context) error {
	return runTraining(ctx, t.Resume, func(ctx context.Context) error {
		return mpi.Run(func(group *train.Group) error { return t.train(ctx, c, parsed, group) })
	})
}

// runTraining lets a signal interrupt a run, and adds to its error the flag that mends it.
func runTraining(ctx context.Context, resumes bool, run func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	defer collectOften()()

	err := run(ctx)
	switch {
	case errors.Is(err, fs.ErrExist) && resumes:
		return errors.Errorf("%v: add --force to replace it", err)
	case errors.Is(err, fs.ErrExist):
		return errors.Errorf("%v: add --force to replace it, or --resume to continue its run", err)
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
		HoldOut: t.Data.HoldOut, PaceSaves: true, Threads: t.Threads, Device: t.Device, Precision: t.Precision, Group: group,
	}
	if t.Init != "" {
		if options.Init, err = loadModel(t.Init, translate.LoadOptions{BasePath: t.Base}); err != nil {
			return err
		}
	}
	settings, err := t.settings(parsed, options)
	if err != nil {
		return err
	}
	t.Data.hasSound, err = speech.ReadsSound(settings, options)
	if err != nil {
		return err
	}
	pairs, dev, err := t.Data.read(ctx, options.Init)
	if err != nil {
		return err
	}

	watcher := &progress{console: c, command: t, parsed: parsed, pairs: pairs, dev: dev}
	defer func() { err = cmp.Or(err, watcher.close()) }()
	options.OnStart, options.OnStep, options.OnEpoch, options.OnRetrain = watcher.start, watcher.step, watcher.epoch, watcher.retrain
	if t.Tensorboard != "" {
		board := tensorboard.New(t.Tensorboard)
		defer func() { err = cmp.Or(err, board.Close()) }()
		board.Watch(&options)
	}
	model, err := speech.Train(ctx, settings, pairs.Corpus, dev.Corpus, options)
	if err != nil || group.Rank() != 0 {
		return inTheirFiles(err, pairs, dev)
	}
	info := model.Info()
	if a := info.Adapter; a != nil && !sameFile(a.BasePath, filepath.Join(filepath.Dir(t.Model), a.BaseName)) {
		c.notef("%s is an adapter: keep %s beside it, or use it with --base %s", t.Model, a.BaseName, a.BasePath)
	}
	return watcher.finish(info)
}

func (t *trainCommand) checkFiles() error {
	if t.Model == "" {
		return errors.New("--model needs a file name")
	}
	inputs := append(t.Data.files(), t.Init, string(t.Config), t.Tensorboard)
	outputs := append(recipe.RunFiles(t.Model), t.Log, t.Plot)
	return cmp.Or(checkCurvesName(t.Plot), checkOutputs(outputs, inputs),
		checkReport(t.Log, logMark, t.Force), checkReport(t.Plot, plotMarks[extension(t.Plot)], t.Force))
}
