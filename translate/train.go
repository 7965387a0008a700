package translate

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"time"

	"github.com/gorgoseq/gorgoseq/internal/tensorfile"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/pkg/errors"
)

// TrainOptions say where a run starts and is kept, and who watches it. The zero value trains a new
// model in memory, silently.
type TrainOptions struct {
	// Path, if set, holds the best model so far after each epoch. A checkpoint is kept beside it,
	// at [CheckpointPath], after each epoch, at intervals, and when the context is cancelled.
	Path string
	// Overwrite allows a file at Path to be replaced. Without it, the error matches [fs.ErrExist].
	Overwrite bool
	// Resume continues from the checkpoint, if there is one, to the bytes of an unbroken run. Of
	// the settings and the data, only Epochs may differ, by growing. With no checkpoint the run starts
	// afresh, and needs Overwrite if Path holds a model of other settings, other tokens or more epochs.
	Resume bool
	// CheckpointEvery is the time between checkpoints within an epoch. Zero means five minutes.
	CheckpointEvery time.Duration
	// PaceSaves lets the files lag behind OnEpoch where epochs are so quick that saving each would slow
	// the run: see [train.Checkpoint].Paced. Without OnEpoch it is always so.
	PaceSaves bool

	// Init, if set, is a model to fine-tune. Its vocabularies gain the corpus's new tokens. The
	// settings must agree with its [Info.Settings] on the tokens and the network.
	Init *Model

	// Threads limits the cores used. Zero means all. The model does not depend on it.
	Threads int
	// Group is the processes that share the work; nil is this one alone. Only rank 0 writes files
	// and calls the functions below.
	Group *train.Group

	// OnStart is called once the data is prepared, OnStep after each update, and OnEpoch after each
	// epoch's scoring and saving. An error ends the run.
	OnStart func(Plan) error
	OnStep  func(train.Progress)
	OnEpoch func(EpochReport) error
}

// Plan describes a run that is about to start.
type Plan struct {
	Info
	// Pairs and DevPairs count the examples in use.
	Pairs, DevPairs int
	// TooLong lists the lines of the training pairs that are left out for [Settings.MaxLength],
	// and DevTooLong those of the dev pairs that are left out for [MaxTokens].
	TooLong, DevTooLong []int
}

// EpochReport describes a run after an epoch.
type EpochReport struct {
	// Epochs are all so far, including any before the run was resumed.
	Epochs    []Epoch
	BestEpoch int
	// Tokens counts the latest epoch's target tokens, and Seconds is the time that its updates took.
	Tokens  int
	Seconds float64
}

// CheckpointPath returns where a run keeps its checkpoint, given the path of its model.
func CheckpointPath(model string) string { return model + ".checkpoint" }

// Train learns a model from pairs, and returns it with the weights of the epoch that scored best on
// dev. If dev is nil, the last epoch is the best. Mistakes in the settings, the data and the path
// are found before the first update. After a later error, such as a cancelled context or a loss that
// is not finite, the file at [TrainOptions.Path] still holds the best model so far.
func Train(ctx context.Context, settings Settings, pairs, dev *text.Corpus, options TrainOptions) (*Model, error) {
	r, err := newRun(ctx, settings, pairs, dev, options)
	if err = cmp.Or(err, errors.WithStack(ctx.Err())); err == nil && options.Group.Rank() == 0 {
		err = r.begin()
	}
	if err = options.Group.Finish(err); err != nil {
		return nil, err
	}
	result, err := r.fit(ctx)
	if err == nil {
		err = r.record(result, true)
	}
	if err != nil {
		return nil, err
	}
	r.model.store.Freeze()
	return r.model, nil
}

// check also refuses a path that may not, or cannot, be written.
func (o TrainOptions) check() error {
	if err := checkThreads(o.Threads); err != nil {
		return err
	}
	if o.CheckpointEvery < 0 {
		return errors.Errorf("checkpoint-every cannot be %v", o.CheckpointEvery)
	}
	if o.Path == "" && o.Resume {
		return errors.New("resuming needs the model's path")
	}
	if o.Path == "" || o.Group.Rank() != 0 {
		return nil
	}
	if err := cmp.Or(tensorfile.CheckWritable(o.Path), tensorfile.CheckWritable(CheckpointPath(o.Path))); err != nil {
		return err
	}
	if _, err := os.Stat(o.Path); err == nil && !o.Overwrite && !o.Resume {
		return errors.Wrap(fs.ErrExist, o.Path)
	}
	return nil
}

// begin announces the run. A fresh one drops any older checkpoint, which must not be resumed in its place.
func (r *run) begin() error {
	if r.options.Resume && !r.options.Overwrite && r.wouldLoseAModel() {
		return errors.Wrapf(fs.ErrExist, "%s is from another run, and has no checkpoint", r.options.Path)
	}
	if r.options.OnStart != nil {
		if err := r.options.OnStart(r.plan); err != nil {
			return err
		}
	}
	if r.options.Path == "" || r.options.Resume {
		return nil
	}
	if err := os.Remove(CheckpointPath(r.options.Path)); !errors.Is(err, fs.ErrNotExist) {
		return errors.WithStack(err)
	}
	return nil
}

// wouldLoseAModel reports whether resuming would start afresh over a file that the run will not make again.
func (r *run) wouldLoseAModel() bool {
	if _, err := os.Stat(CheckpointPath(r.options.Path)); err == nil {
		return false
	}
	old, err := Load(r.options.Path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	was, now := old.description.Settings, r.model.description.Settings
	was.Epochs = max(len(old.description.Epochs), now.Epochs)
	return !maps.Equal(was.byName(), now.byName()) || old.sidesDigest() != r.model.sidesDigest()
}
