package train

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/pkg/errors"
)

// finishEpoch scores the weights, or their average, and keeps them if they are the best so far.
func (r *run) finishEpoch(ctx context.Context) (err error) {
	if r.average != nil {
		swap := func() error { return r.changeWeights(func(weights values) { r.swap(weights, r.average) }) }
		if err := swap(); err != nil {
			return err
		}
		defer func() {
			if failure := swap(); err == nil {
				err = failure
			}
		}()
	}
	number := len(r.Epochs) + 1
	scores, err := r.score(ctx)
	if err != nil {
		return errors.Wrapf(err, "after epoch %d", number)
	}
	r.position = position{Epochs: append(r.Epochs, Epoch{
		Number: number, Updates: r.trainer.updates, Loss: r.Loss.mean(), Weight: r.Loss.Weight,
		Rate: r.Rate, Seconds: r.Seconds, Scores: scores,
	})}
	if r.bestEpoch() == number {
		if r.best == nil {
			r.best = r.filled(0)
		}
		if err := r.changeWeights(func(weights values) { r.assign(r.best, weights) }); err != nil {
			return err
		}
	}
	if r.options.OnEpoch != nil && r.group.Rank() == 0 {
		return r.options.OnEpoch(r.result())
	}
	return nil
}

// score returns the dev scores of rank 0, so that every process takes the same decisions.
func (r *run) score(ctx context.Context) (map[string]float64, error) {
	// No later loss has vouched for the epoch's last update.
	err := r.withWeights(func(weights values) error {
		if norm := r.norm(weights); !isFinite(norm) {
			return errors.Wrapf(ErrNotFinite, "the weights' norm is %v", norm)
		}
		return nil
	})
	if err != nil || r.options.Dev == nil {
		return nil, err
	}
	own, err := r.options.Dev(ctx)
	all, err := exchange(r.group, own, err)
	if err != nil {
		return nil, err
	}
	scores := maps.Clone(all[0])
	for _, name := range slices.Sorted(maps.Keys(scores)) {
		if !isFinite(scores[name]) {
			return nil, errors.Wrapf(ErrNotFinite, "the dev score %q is %v", name, scores[name])
		}
	}
	if _, found := r.cost(scores); !found {
		return nil, errors.Errorf("Metric is %q, but the dev scores are %q", r.options.Metric, slices.Sorted(maps.Keys(scores)))
	}
	return scores, nil
}

// tieBreaker names the score that decides between epochs that the metric cannot tell apart. Without
// it, a run whose outputs are all still wrong would lower its rate and keep its first epoch.
const tieBreaker = "loss"

// cost ranks an epoch. Lower is better.
type cost struct{ metric, tie float64 }

// gainsOn reports whether c is better than best by more than a share of it.
func (c cost) gainsOn(best cost, share float64) bool {
	if c.metric == best.metric {
		return c.tie < best.tie-math.Abs(best.tie)*share
	}
	return c.metric < best.metric-math.Abs(best.metric)*share
}

func (r *run) cost(scores map[string]float64) (c cost, found bool) {
	for name, score := range scores {
		if name == r.options.Metric || r.options.Metric == "" && len(scores) == 1 {
			c, found = cost{score, scores[tieBreaker]}, true
		}
	}
	if r.options.Maximize {
		c.metric = -c.metric
	}
	return c, found
}

func (r *run) costs() []cost {
	costs := make([]cost, len(r.Epochs))
	for i, epoch := range r.Epochs {
		costs[i], _ = r.cost(epoch.Scores)
	}
	return costs
}

func (r *run) bestEpoch() int {
	if r.options.Dev == nil || len(r.Epochs) == 0 {
		return len(r.Epochs)
	}
	best, costs := 0, r.costs()
	for i, c := range costs {
		if c.gainsOn(costs[best], 0) {
			best = i
		}
	}
	return best + 1
}

// stopped goes by the metric alone: the loss may creep down long after the metric is perfect.
func (r *run) stopped() bool {
	if r.options.StopAfter == 0 || len(r.Epochs) == 0 {
		return false
	}
	costs := r.costs()
	best := costs[r.bestEpoch()-1].metric
	return len(costs)-1-slices.IndexFunc(costs, func(c cost) bool { return c.metric == best }) >= r.options.StopAfter
}

func (r *run) result() Result {
	epochs := slices.Clone(r.Epochs)
	for i := range epochs {
		epochs[i].Scores = maps.Clone(epochs[i].Scores)
	}
	return Result{Epochs: epochs, BestEpoch: r.bestEpoch(), Stopped: r.stopped(), Stats: r.trainer.Stats()}
}
