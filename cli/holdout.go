package cli

import (
	"fmt"
	"math"

	"github.com/gorgoseq/gorgoseq/train"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// With no dev file and no --hold-out, this share of the sources is held out, up to this many pairs.
// More pairs would only slow down the scoring after each epoch.
const (
	defaultHoldOut  = 0.1
	maxHeldOutPairs = 2000
)

// fewDevPairs is the number below which one answer moves the dev score by more than two points.
const fewDevPairs = 50

func (d dataFlags) checkHoldOut(hasDev bool) error {
	if d.HoldOut == nil {
		return nil
	}
	if share := *d.HoldOut; math.IsNaN(share) || share < 0 || share >= 1 {
		return errors.Errorf("--hold-out is a share, such as 0.1: it must be at least 0 and below 1, not %v", share)
	}
	if hasDev {
		return errors.New("give either dev files or --hold-out, not both")
	}
	return nil
}

// holdOut divides the pairs of a run that has no dev file.
func (d dataFlags) holdOut(all namedCorpus, seed uint64, run translate.TrainOptions) (pairs, dev namedCorpus, err error) {
	pairs = all
	withoutDev := func(reason string) (namedCorpus, namedCorpus, error) {
		pairs.notes = append(pairs.notes, "training on every pair, and keeping the last epoch, because "+reason)
		return pairs, dev, nil
	}
	share, limit := defaultHoldOut, maxHeldOutPairs
	if d.HoldOut != nil {
		share, limit = *d.HoldOut, math.MaxInt
	} else if began, err := beganWithoutDev(run); err != nil {
		return pairs, dev, err
	} else if began {
		return withoutDev("the run began without dev pairs")
	}
	if share == 0 {
		return withoutDev("--hold-out is 0")
	}
	rest, held := all.HoldOut(share, limit, seed)
	if held.Len() == 0 {
		return withoutDev("there is no --dev and there are too few sources to hold any out")
	}
	pairs.Corpus, dev.Corpus, dev.files = rest, held, all.files
	note := fmt.Sprintf("held out %d of %d pairs to pick the best epoch, because there is no --dev; --hold-out 0 trains on all", held.Len(), all.Len())
	if held.Len() < fewDevPairs {
		note += ", which may give a better model, as so few pairs give a rough score"
	}
	pairs.notes = append(pairs.notes, note)
	return pairs, dev, nil
}

// beganWithoutDev reports whether the run resumes a checkpoint that had no dev pairs. Only rank 0
// is sure to see the file, so it answers for all. Training reports a checkpoint that cannot be read.
func beganWithoutDev(run translate.TrainOptions) (bool, error) {
	if !run.Resume {
		return false, nil
	}
	answers, err := train.Distribute(run.Group, 1, func([]int) ([]bool, error) {
		fingerprints, _ := train.Checkpoint{Path: translate.CheckpointPath(run.Path)}.Fingerprints()
		return []bool{fingerprints["the dev data"] == "none"}, nil
	})
	return err == nil && answers[0], err
}
