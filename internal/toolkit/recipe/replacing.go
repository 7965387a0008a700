package recipe

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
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

func (o Options) writesFiles() bool { return o.Path != "" && o.Group.Rank() == 0 }

// lock keeps other runs away from the path.
func (o Options) lock() (unlock func(), err error) {
	if !o.writesFiles() {
		return func() {}, nil
	}
	return tensorfile.Lock(o.Path)
}

// RunFiles lists the model and the checkpoints that a run may write.
func RunFiles(model string) []string {
	first, second := train.Checkpoint{Path: CheckpointPath(model)}, secondCheckpoint(model)
	return []string{model, first.Path, first.WarmPath(), second.Path, second.WarmPath()}
}

// checkPath refuses a path that cannot be written, or that a new run would have to clear.
func (o Options) checkPath() error {
	for _, path := range []string{o.Path, CheckpointPath(o.Path)} { // the other files are of no use without these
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
	// fmt prints a map in the order of its keys.
	r.model.Store.SetMetadata(runKey, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", r.fingerprints))))
}

// examineStored looks at the model that a resumed run finds at its path. It returns the file if that is
// the result already.
func (r *run) examineStored() (finished []byte, err error) {
	path := r.options.Path
	checkpoint, err := train.Checkpoint{Path: CheckpointPath(path)}.Summary()
	fresh := errors.Is(err, fs.ErrNotExist)
	if !fresh && !maps.Equal(checkpoint.Fingerprints, r.fingerprints) {
		return nil, nil // train.Fit refuses the checkpoint before it writes anything, and names what differs
	}

	stored, err := ownFile(path)
	var refusal string
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil || !r.wrote(stored, checkpoint.History):
		refusal = "is from another run"
	case len(stored.Description.Epochs) > r.plan.Settings.Epochs:
		refusal = fmt.Sprintf("has had %d epochs already", len(stored.Description.Epochs))
	default:
		d := stored.Description
		r.plan.StoredEpochs = len(d.Epochs)
		// An epoch of a longer run is no match for a model that has cooled down, or has had all the pairs.
		r.keepsStored = d.Retrained || d.Settings.CoolDown > 0 && d.Settings.Epochs < r.epochs
		if r.keepsStored && d.Settings.Epochs < r.epochs {
			r.plan.ShorterPath = path + ".shorter"
		}
		isWhole := (r.dev == nil || r.format == 1 || d.Calibration != nil) && d.Retrained == (r.second != nil)
		if r.endsWith(d) && isWhole {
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

// wrote reports whether this run saved a model. recorded has the epochs of its checkpoint, if there is one.
func (r *run) wrote(m *modelfile.Model, recorded []train.Epoch) bool {
	if signature := m.Store.Metadata(runKey); signature != "" || r.format > 1 || m.Store.Quantized() {
		return signature == r.model.Store.Metadata(runKey) && !m.Store.Quantized()
	}
	// A model of format 1 is known by its losses, which its checkpoint has too.
	epochs := m.Description.Epochs
	shared := min(len(recorded), len(epochs))
	sameLoss := func(a train.Epoch, b modelfile.Epoch) bool {
		return a.Loss == b.TrainLoss && a.Scores[settings.LossScore] == b.DevLoss
	}
	return shared > 0 && slices.EqualFunc(recorded[:shared], epochs[:shared], sameLoss)
}

// endsWith reports whether the run has no epoch, or no patience, left after those of a stored model.
func (r *run) endsWith(d modelfile.Description) bool {
	s := r.plan.Settings
	if len(d.Epochs) == s.Epochs {
		return true
	}
	hasOtherRates := s.CoolDown > 0 && d.Settings.Epochs != s.Epochs
	if r.dev == nil || s.Patience == 0 || d.BestEpoch == 0 || hasOtherRates {
		return false
	}
	scores := xslices.Map(d.Epochs, func(e modelfile.Epoch) float64 { return e.DevScore })
	best := slices.Min(scores)
	if r.dev.maximize() {
		best = slices.Max(scores)
	}
	lastGain := 1 + slices.Index(scores, best)
	return len(d.Epochs)-lastGain >= s.Patience
}

// save replaces the model at the path, unless this one is unfinished and the one there has come further.
func (r *run) save(isFinished bool) error {
	if err := r.model.SaveDescription(); err != nil {
		return err
	}
	isBehind := r.keepsStored || len(r.model.Description.Epochs) < r.plan.StoredEpochs
	if !r.options.writesFiles() || isBehind && !isFinished {
		return nil
	}
	if isFinished && r.plan.ShorterPath != "" { // it may be the better one
		if err := copyFile(r.options.Path, r.plan.ShorterPath); err != nil {
			return err
		}
	}
	if err := r.model.Store.Save(r.options.Path); err != nil {
		return err
	}
	r.savedEpoch = r.model.Description.BestEpoch
	return nil
}

func copyFile(from, to string) error {
	file, err := os.Open(from)
	if err != nil {
		return errors.WithStack(err)
	}
	defer func() { _ = file.Close() }()
	return errors.Wrapf(tensorfile.Replace(to, func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	}), "saving %s", to)
}
