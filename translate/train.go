package translate

import (
	"context"
	"time"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/recipe"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/pkg/errors"
)

// TrainOptions say where a run starts and is kept, and who watches it. The zero value trains a new
// model in memory, silently.
type TrainOptions struct {
	// Path, if set, holds the best model so far after each epoch. A checkpoint is kept beside it,
	// at [CheckpointPath], after each epoch, at intervals, and when the context is cancelled.
	// A path that another run is using is refused.
	Path string
	// Overwrite allows the run to replace a model or a checkpoint that it did not write. Without
	// it, the error matches [fs.ErrExist].
	Overwrite bool
	// Resume continues from the checkpoint, if there is one, to the bytes of an unbroken run. Of
	// the settings and the data, only Epochs may differ, by growing, unless the Decay is linear or cosine.
	// With no checkpoint, a run whose finished model is at Path returns it, and any other starts afresh.
	Resume bool
	// CheckpointEvery is the time between checkpoints within an epoch. Zero means five minutes.
	CheckpointEvery time.Duration
	// PaceSaves lets the files lag behind OnEpoch where epochs are so quick that saving each would slow
	// the run: see [train.Checkpoint].Paced. Without OnEpoch it is always so. The reports then share one
	// list of Epochs, which must not be changed.
	PaceSaves bool

	// HoldOut is the share of the sources that stand in for a dev set, if there is none. Nil means a tenth, up to 2,000
	// pairs, for settings from [Preset] or [Settings.With], and none for others. If over 2% of the pairs are taken, that
	// run is a trial, which chooses the number of epochs and calibrates. The model is then trained afresh on all the pairs.
	HoldOut *float64

	// Init, if set, is a model to fine-tune. Its vocabularies gain the corpus's new tokens, unless it is
	// pretrained. It keeps its tokens and its network, so start from its [Info.Settings] or from a [Preset].
	// With [Settings].LoRA the result is an adapter: Init keeps its vocabularies, may be int8, and is not copied.
	Init *Model

	// ReadClip returns the samples, of one channel at 16 kHz, that a pair's source names. Settings whose SourceTokens
	// are "sound" need it, and speech.Train sets it to read files. Several goroutines call it at once.
	ReadClip func(source string) ([]float32, error)

	// Optimizer, if set, replaces the one that the settings name. Their rates and weight decays apply to it too.
	Optimizer train.Optimizer
	// Loss, if set, is what training minimises. The dev loss stays the cross-entropy. A checkpoint knows
	// the loss only by LossName, so change that whenever you change the loss or its settings.
	Loss     Loss
	LossName string

	// Threads limits the cores used. Zero means all. The model does not depend on it.
	Threads int
	// Device, if set, makes the updates on a GPU or another plug-in of XLA: see [train.Options].Device.
	// A run may be resumed with another device, or with none. Its model then agrees with others only up to rounding.
	Device string
	// Precision is that of the products in training: see [train.Options].Precision. Empty means the
	// checkpoint's if a run is resumed, and otherwise the faster one on this processor.
	Precision string
	// Group is the processes that share the work; nil is this one alone. Only rank 0 writes files
	// and calls the functions below.
	Group *train.Group

	// OnStart is called once the data is prepared, OnStep after each update, and OnEpoch after each
	// epoch's scoring and saving. An error ends the run.
	OnStart func(Plan) error
	OnStep  func(train.Progress)
	OnEpoch func(EpochReport) error
	// OnRetrain is called when a trial has ended, with the epochs that follow on all the pairs. Only OnStep reports those.
	OnRetrain func(epochs int)
	// OnSamples shows the model at work, after each of the first ten epochs, every tenth, and the last. It gets the number of updates,
	// and greedy translations with alignments of the same few dev sources, or else training sources. An error ends the run.
	// It is not called for sound.
	OnSamples func(updates int, samples []Result) error
}

// CheckpointPath returns where a run keeps its checkpoint, given the path of its model.
func CheckpointPath(model string) string { return recipe.CheckpointPath(model) }

// Train learns a model from pairs, and returns it with the weights of the epoch that scored best on
// dev, which then calibrates [Hypothesis.Confidence]. If dev is nil, see [TrainOptions.HoldOut];
// without that, the last epoch is the best.
// Mistakes in the settings, the data and the path are found before the first update. After a later
// error, such as a cancelled context or a loss that is not finite, the file at [TrainOptions.Path]
// still holds the best model so far.
func Train(ctx context.Context, s Settings, pairs, dev *text.Corpus, options TrainOptions) (*Model, error) {
	if options.Init != nil && !options.Init.usable() {
		return nil, options.Group.Finish(errors.WithStack(errNoModel))
	}
	threads := options.Threads // the options are not used again, so that the model to fine-tune can be freed
	file, err := recipe.Train(ctx, s, pairs, dev, options.forRecipe())
	if err != nil {
		return nil, err
	}
	return newModel(file, threads), nil
}

// ResumedSettings returns the settings of the run that [Train] would continue with these options, or
// nil if it would start afresh. With a Group, every process must call it.
func (o TrainOptions) ResumedSettings() (*Settings, error) {
	s, _, err := o.forRecipe().Resumed()
	return s, err
}

func (o TrainOptions) forRecipe() recipe.Options {
	threads := o.Threads
	options := recipe.Options{
		Path: o.Path, Overwrite: o.Overwrite, Resume: o.Resume, PaceSaves: o.PaceSaves, CheckpointEvery: o.CheckpointEvery,
		HoldOut: o.HoldOut, Threads: threads, Device: o.Device, Precision: o.Precision, Group: o.Group,
		ReadClip: o.ReadClip, Optimizer: o.Optimizer, Loss: recipe.Loss(o.Loss), LossName: o.LossName,
		OnStart: o.OnStart, OnStep: o.OnStep, OnEpoch: o.OnEpoch, OnRetrain: o.OnRetrain,
		Greedy: func(file *modelfile.Model) recipe.Decoder { return newModel(file, threads).decodeGreedily },
	}
	options.OnSamples = translatingSamples(o.OnSamples, threads)
	if o.Init != nil {
		options.Init = o.Init.file
	}
	return options
}

func (m *Model) decodeGreedily(ctx context.Context, examples []text.Example) ([]recipe.GreedyOutput, error) {
	results, err := m.TranslateInputs(ctx, sourcesOf(examples), Options{Beam: 1, Raw: true})
	outputs := make([]recipe.GreedyOutput, len(results))
	for i, r := range results {
		if outputs[i].Text = r.Text(); len(r.Hypotheses) > 0 && !r.Hypotheses[0].Truncated {
			outputs[i].TokenScores = r.Hypotheses[0].TokenScores
		}
	}
	return outputs, err
}
