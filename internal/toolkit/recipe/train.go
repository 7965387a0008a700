package recipe

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"time"

	"github.com/gorgoseq/gorgoseq/internal/engine/device"
	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/pkg/errors"
)

// Options are those of translate.TrainOptions, which describes them.
type Options struct {
	Path                         string
	Overwrite, Resume, PaceSaves bool
	CheckpointEvery              time.Duration
	HoldOut                      *float64
	Init                         *modelfile.Model
	ReadClip                     func(source string) ([]float32, error)
	Optimizer                    train.Optimizer
	Loss                         Loss
	LossName                     string
	Threads                      int
	Device, Precision            string
	Group                        *train.Group
	OnStart                      func(Plan) error
	OnStep                       func(train.Progress)
	OnEpoch                      func(EpochReport) error
	OnRetrain                    func(epochs int)
	OnSamples                    Sampler
	// Greedy returns the decoder of a model in training, for its dev score and its calibration.
	Greedy func(*modelfile.Model) Decoder
}

// Decoder gives a model's likeliest token at each step, for the source of each example.
type Decoder func(context.Context, []text.Example) ([]GreedyOutput, error)

// GreedyOutput is what a [Decoder] gives. It has no TokenScores unless it came to its end.
type GreedyOutput struct {
	Text        string
	TokenScores []float64
}

// Plan describes a run that is about to start.
type Plan struct {
	modelfile.Info
	// Pairs and DevPairs count the examples in use.
	Pairs, DevPairs int
	// Choice says what the preset chose for the corpus, if it did.
	Choice string
	// Doubts are the likely mistakes in the data. To refuse them, return an error from OnStart.
	Doubts []Doubt
	// RaisedFrom is the limit on the length that would have skipped too many pairs, or 0.
	RaisedFrom int
	// HeldOut counts the pairs that were taken for the dev set. Retrains says that this run is
	// a trial, which one on all the pairs will follow.
	HeldOut  int
	Retrains bool
	// TooLong lists the lines of the training pairs that are left out for max-length,
	// and DevTooLong those of the dev pairs that are left out for MostTokens.
	// They also have the clips that are longer than the model's window.
	TooLong, DevTooLong []int
	// MostTokens is the longest source that the network can take, which may lower both of those limits.
	MostTokens int
	// StoredEpochs counts the epochs of the model that a resumed run finds at its path. That
	// file is left alone until the run has come as far.
	StoredEpochs int
	// ShorterPath, if set, says that this model has cooled down or has had all the pairs, so that a longer run may be
	// worse. It is left alone until the run ends, and is then copied to this path.
	ShorterPath string
}

// EpochReport describes a run after an epoch.
type EpochReport struct {
	// Epochs are all so far, including any before the run was resumed.
	Epochs    []modelfile.Epoch
	BestEpoch int
	// Tokens counts the latest epoch's target tokens, and Seconds is the time that its updates took.
	Tokens  int
	Seconds float64
	// Saved says that the latest epoch's model has been written to its path. A best
	// epoch is not if PaceSaves puts its save off, or before [Plan.StoredEpochs].
	Saved bool
}

// Train is translate.Train.
func Train(ctx context.Context, s settings.Settings, pairs, dev *text.Corpus, options Options) (*modelfile.Model, error) {
	unlock, err := options.lock()
	if err != nil {
		return nil, options.Group.Finish(err)
	}
	defer unlock()
	r, err := planRun(ctx, s, pairs, dev, options)
	if err = options.Group.Finish(cmp.Or(err, errors.WithStack(ctx.Err()))); err != nil {
		return nil, err
	}
	options.Init = nil // the run has its own copy of the weights
	r.sign()
	// Rank 0 alone sees the files, so it hands a finished model to the others.
	finished, err := train.Distribute(options.Group, 1, func([]int) ([][]byte, error) {
		file, err := r.begin()
		return [][]byte{file}, err
	})
	if err != nil {
		return nil, err
	}
	if len(finished[0]) > 0 {
		return modelfile.Read(bytes.NewReader(finished[0]), r.base, nil)
	}
	result, err := r.fit(ctx)
	if err == nil {
		err = r.calibrate(ctx)
	}
	if err == nil {
		err = r.record(result, r.second == nil)
	}
	model := r.model
	if r.second != nil {
		if err = options.Group.Finish(err); err == nil {
			model, err = r.retrain(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	model.Store.Freeze()
	if model.Description.Settings.LoRA > 0 {
		err = model.Merge(r.base) // the run is not used again, so that the base's matrices can be freed one by one
	}
	return model, err
}

// check also refuses a path that may not, or cannot, be written.
func (o Options) check() error {
	if err := limits.CheckThreads(o.Threads); err != nil {
		return err
	}
	if err := exec.CheckPrecision(o.Precision, o.Device); err != nil {
		return err
	}
	if o.Loss == nil && o.LossName != "" {
		return errors.Errorf("LossName is %q, but there is no Loss", o.LossName)
	}
	if o.Device != "" { // before anything is replaced
		if _, err := device.Open(o.Device); err != nil {
			return err
		}
	}
	if o.CheckpointEvery < 0 {
		return errors.Errorf("checkpoint-every cannot be %v", o.CheckpointEvery)
	}
	if o.Path == "" && o.Resume {
		return errors.New("resuming needs the model's path")
	}
	if !o.writesFiles() {
		return nil
	}
	return o.checkPath()
}

// begin announces the run, and returns the model's file if that is finished already. A fresh run
// drops any older checkpoint, which must not be resumed in its place.
func (r *run) begin() (finished []byte, err error) {
	o := r.options
	if o.Resume {
		finished, err = r.examineStored()
	}
	if err == nil && o.OnStart != nil {
		err = o.OnStart(r.plan)
	}
	if err != nil || o.Path == "" {
		return finished, err
	}
	if _, missing := os.Stat(r.checkpoint.Path); o.Resume && missing == nil || finished != nil {
		return finished, nil
	}
	return nil, RemoveCheckpoints(o.Path)
}

// RemoveCheckpoints deletes those that a model has beside it.
func RemoveCheckpoints(model string) error {
	return cmp.Or(removeCheckpoint(train.Checkpoint{Path: CheckpointPath(model)}), removeCheckpoint(secondCheckpoint(model)))
}
