package cli

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/recipe"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// runFlags are those that train and distill share.
type runFlags struct {
	Preset string     `placeholder:"NAME" help:"The settings to start from: g2p, chars, mt, transformer or speech."`
	Model  string     `required:"" placeholder:"FILE" help:"Where to keep the best model."`
	Config configFlag `placeholder:"FILE" help:"A TOML file whose keys are these flags."`

	Data   dataFlags  `embed:""`
	Doubts doubtFlags `embed:""`

	Resume          bool          `group:"Run" help:"Continue from the checkpoint beside the model, if there is one."`
	Force           bool          `group:"Run" help:"Replace the files of another run."`
	CheckpointEvery time.Duration `group:"Run" default:"5m" help:"Time between checkpoints within an epoch."`
	Threads         int           `group:"Run" placeholder:"N" help:"Cores to use (default: all)."`
	Device          string        `group:"Run" placeholder:"PLUGIN" help:"Train on a plug-in of XLA: cuda, cpu or a path. Needs a build with -tags xla."`
	Precision       string        `group:"Run" placeholder:"NAME" help:"Of the matrix products in training: float32 or bf16. The default is the checkpoint's, or else the faster one on this processor."`
	Log             string        `group:"Run" placeholder:"FILE" help:"Write the progress as JSON lines."`
	Plot            string        `group:"Run" placeholder:"FILE" help:"Draw the learning curves: .svg, .png or .pdf."`

	// Settings holds only what the flags and the TOML file gave.
	Settings translate.Settings `embed:""`
}

func (r *runFlags) trainOptions() translate.TrainOptions {
	return translate.TrainOptions{
		Path: r.Model, Overwrite: r.Force, Resume: r.Resume, CheckpointEvery: r.CheckpointEvery,
		HoldOut: r.Data.HoldOut, PaceSaves: true, Threads: r.Threads, Device: r.Device, Precision: r.Precision,
	}
}

// checkFiles refuses outputs that a run cannot or may not write. The arguments are the files of the command's own flags.
func (r *runFlags) checkFiles(outputs []string, inputs ...string) error {
	if r.Model == "" {
		return errors.New("--model needs a file name")
	}
	inputs = slices.Concat(inputs, r.Data.files(), []string{string(r.Config)})
	outputs = slices.Concat(recipe.RunFiles(r.Model), outputs, []string{r.Log, r.Plot})
	return cmp.Or(checkCurvesName(r.Plot), checkOutputs(outputs, inputs),
		checkReport(r.Log, logMark, r.Force), checkReport(r.Plot, plotMarks[extension(r.Plot)], r.Force))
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
