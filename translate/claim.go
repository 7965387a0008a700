package translate

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/tensorfile"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/pkg/errors"
)

// This file decides what a run may do to the files at its path. Unless it is told to overwrite,
// it replaces only what it wrote itself, and never with an earlier epoch.

// runKey is the metadata that says which run wrote a model. Format 1 lacks it.
const runKey = "translate.run"

// existsError says why a file may not be replaced. It matches [fs.ErrExist].
type existsError struct{ path, reason string }

func (e existsError) Error() string { return e.path + " " + e.reason }
func (existsError) Unwrap() error   { return fs.ErrExist }

func (o TrainOptions) writesFiles() bool { return o.Path != "" && o.Group.Rank() == 0 }

// lock keeps other runs away from the path.
func (o TrainOptions) lock() (unlock func(), err error) {
	if !o.writesFiles() {
		return func() {}, nil
	}
	return tensorfile.Lock(o.Path)
}

// checkPath refuses a path that cannot be written, or that a new run would have to clear.
func (o TrainOptions) checkPath() error {
	for _, path := range []string{o.Path, CheckpointPath(o.Path)} {
		if err := tensorfile.CheckWritable(path); err != nil {
			return err
		}
		if _, err := os.Stat(path); err == nil && !o.Overwrite && !o.Resume {
			return errors.WithStack(existsError{path, "exists"})
		}
	}
	return nil
}

// sign marks the model as this run's.
func (r *run) sign() {
	if r.model.description.Format >= 2 {
		// fmt prints a map in the order of its keys.
		r.model.store.SetMetadata(runKey, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", r.fingerprints))))
	}
}

// claim examines the model that a resumed run finds at its path. It returns the file if that is
// the result already, and there is no checkpoint to say so.
func (r *run) claim() (finished []byte, err error) {
	path := r.options.Path
	checkpoint := train.Checkpoint{Path: CheckpointPath(path)}
	fingerprints, err := checkpoint.Fingerprints()
	fresh := errors.Is(err, fs.ErrNotExist)
	if !fresh && !maps.Equal(fingerprints, r.fingerprints) {
		return nil, nil // train.Fit refuses the checkpoint before it writes anything, and names what differs
	}

	stored, err := Load(path)
	var refusal string
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil || !r.wrote(stored, checkpoint):
		refusal = "is from another run"
	case len(stored.description.Epochs) > r.plan.Settings.Epochs:
		refusal = fmt.Sprintf("has had %d epochs already", len(stored.description.Epochs))
	default:
		r.plan.StoredEpochs = len(stored.description.Epochs)
		lacksCalibration := r.calibrates() && stored.description.Calibration == nil
		if fresh && r.endsWith(stored.description) && !lacksCalibration {
			finished, err = os.ReadFile(path)
			return finished, errors.WithStack(err)
		}
		return nil, nil
	}
	if r.options.Overwrite {
		return nil, nil
	}
	return nil, errors.WithStack(existsError{path, refusal})
}

// wrote reports whether this run saved a model.
func (r *run) wrote(m *Model, checkpoint train.Checkpoint) bool {
	if m.store.Quantized() || m.store.Metadata(runKey) != r.model.store.Metadata(runKey) {
		return false
	}
	if m.store.Metadata(runKey) != "" {
		return true
	}
	// A model of format 1 is known by its losses, which its checkpoint has too.
	recorded, err := checkpoint.History()
	epochs := m.description.Epochs
	shared := min(len(recorded), len(epochs))
	sameLoss := func(a train.Epoch, b Epoch) bool { return a.Loss == b.TrainLoss && a.Scores[lossScore] == b.DevLoss }
	return err == nil && shared > 0 && slices.EqualFunc(recorded[:shared], epochs[:shared], sameLoss)
}

// endsWith reports whether the run has no epoch, or no patience, left after those of a stored model.
func (r *run) endsWith(d description) bool {
	s := r.plan.Settings
	if len(d.Epochs) == s.Epochs {
		return true
	}
	if r.dev == nil || s.Patience == 0 || d.BestEpoch == 0 {
		return false
	}
	best := d.Epochs[d.BestEpoch-1].DevScore
	lastGain := 1 + slices.IndexFunc(d.Epochs, func(e Epoch) bool { return e.DevScore == best })
	return len(d.Epochs)-lastGain >= s.Patience
}

// save replaces the model at the path, unless the one there has come further.
func (r *run) save() error {
	if !r.options.writesFiles() || len(r.model.description.Epochs) < r.plan.StoredEpochs {
		return nil
	}
	if err := r.model.Save(r.options.Path); err != nil {
		return err
	}
	r.savedEpoch = r.model.description.BestEpoch
	return nil
}
