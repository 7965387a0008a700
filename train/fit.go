package train

import (
	"context"
	"time"

	"github.com/gorgoseq/gorgoseq/internal/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
)

// Fit trains a store on a dataset for a number of epochs. The order of the examples follows from the
// store's seed. When Fit returns, with or without an error, the store holds the weights of
// Result.BestEpoch, if any epoch has finished.
func Fit(ctx context.Context, store *nn.Store, loss Loss, data Dataset, options FitOptions) (Result, error) {
	r := &run{options: options, data: data, group: options.Group}
	err := r.group.Finish(r.start(ctx, store, loss))
	if err != nil {
		return Result{}, err
	}
	err = r.group.Finish(r.train(ctx))
	if isCancellation(err) {
		if failure := r.save(); failure != nil {
			err = errors.Wrap(failure, "interrupted")
		}
	}
	if r.best != nil {
		if failure := r.changeWeights(func(weights values) { r.assign(weights, r.best) }); err == nil {
			err = failure
		}
	}
	return r.result(), err
}

// run is one call of Fit.
type run struct {
	*parameters
	options  FitOptions
	trainer  *Trainer
	data     Dataset
	buckets  buckets
	group    *Group
	settings settings

	position
	average values // nil unless the weights are averaged
	best    values // nil until an epoch has finished
	savedAt time.Time
}

// position is how far a run has come. The rate and the patience left follow from the scores.
type position struct {
	Epochs []Epoch
	// These describe the epoch in progress.
	Step    int
	Loss    totals
	Rate    float64
	Seconds float64
}

// start checks the settings, creates the parameters, and takes up the checkpoint.
func (r *run) start(ctx context.Context, store *nn.Store, loss Loss) (err error) {
	defer op.Catch(&err)
	if r.options, err = r.options.resolve(); err != nil {
		return err
	}
	if r.trainer, err = NewTrainer(store, loss, r.options.Options); err != nil {
		return err
	}
	if r.data == nil || r.data.Len() <= 0 {
		return errors.New("there are no examples to train on")
	}
	r.buckets = newBuckets(r.data, r.options.BatchSize*r.options.Accumulate, store.Seed())

	// One example shows every process the parameters, even a process that will never have a share.
	if _, err := r.differentiate(ctx, []int{0}, 1); err != nil {
		return err
	}
	r.parameters = r.trainer.parameters
	if r.options.Average > 0 {
		r.average = r.filled(0)
		if err := r.changeWeights(func(weights values) { r.assign(r.average, weights) }); err != nil {
			return err
		}
	}
	r.settings = r.describe()
	if err := r.agree(); err != nil {
		return err
	}
	r.savedAt = time.Now()
	return r.resume()
}

func (r *run) train(ctx context.Context) (err error) {
	defer op.Catch(&err)
	for len(r.Epochs) < r.options.Epochs && !r.stopped() {
		if err := r.trainEpoch(ctx); err != nil {
			return err
		}
		if err := r.finishEpoch(ctx); err != nil {
			return err
		}
		if err := r.save(); err != nil {
			return err
		}
	}
	return nil
}

// trainEpoch makes the updates that the current epoch has left.
func (r *run) trainEpoch(ctx context.Context) error {
	epoch := len(r.Epochs) + 1
	updates, rateShare := r.buckets.epoch(epoch), r.options.Plateau.after(r.costs())
	for r.Step < len(updates) {
		if err := ctx.Err(); err != nil {
			return errors.WithStack(err)
		}
		result, err := r.step(ctx, updates[r.Step], epoch, rateShare)
		if err != nil {
			return err
		}
		if r.options.OnStep != nil && r.group.Rank() == 0 {
			r.options.OnStep(Progress{result, epoch, r.Step, len(updates), r.trainer.updates})
		}
		if time.Since(r.savedAt) >= r.options.Checkpoint.Every {
			if err := r.save(); err != nil {
				return err
			}
		}
	}
	return nil
}

// step makes one update: this process's gradients, their sum over the group, and the change of weights.
func (r *run) step(ctx context.Context, examples []int, epoch int, rateShare float64) (StepResult, error) {
	began := time.Now()
	loss, err := r.differentiate(ctx, r.group.share(examples), epoch)
	if err != nil {
		return StepResult{}, err
	}
	if loss, err = r.group.combine(r.parameters, r.trainer.gradients(), loss); err != nil {
		return StepResult{}, err
	}
	result, err := r.trainer.apply(loss, rateShare)
	if err != nil {
		return result, err
	}
	if r.average != nil {
		t := float64(r.trainer.updates)
		err = r.changeWeights(func(weights values) { r.blend(r.average, weights, min(r.options.Average, (1+t)/(10+t))) })
	}
	r.Step++
	r.Loss.add(loss)
	r.Rate = result.Rate
	r.Seconds += time.Since(began).Seconds()
	return result, err
}

func (r *run) differentiate(ctx context.Context, examples []int, epoch int) (totals, error) {
	batches, err := readBatches(r.data, examples, r.options.BatchSize, epoch)
	if err != nil {
		return totals{}, err
	}
	return r.trainer.differentiate(ctx, batches)
}
