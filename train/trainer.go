package train

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
)

// ErrNotFinite is the cause of the error when a loss, a gradient, a weight or a dev score is NaN or infinite.
var ErrNotFinite = errors.New("not finite")

// Loss builds the loss of the batch that the scope is fed. It returns two scalars: the sum over the
// batch, and the weight of that sum, such as the number of tokens. Training minimises the total of the
// sums over the total of the weights, however an update's examples are cut into batches. A nil weight
// is 1. The loss must use the same parameters for every batch, and those are the ones trained.
type Loss func(s *nn.Scope) (sum, weight *gorgonia.Node)

// Options are the settings of an update. The zero value is Adam at a constant rate of 0.001.
type Options struct {
	// Optimizer is [Adam] if nil.
	Optimizer Optimizer
	// Rate is the full learning rate. Zero means 0.001.
	Rate     float64
	Schedule Schedule
	// ClipNorm, if set, scales the gradients down so that their global norm is no larger.
	ClipNorm float64
	// Threads limits the cores used. Zero means all. Results do not depend on it.
	Threads int
}

func (o Options) resolve() (_ Options, err error) {
	if v := reflect.ValueOf(o.Optimizer); v.Kind() == reflect.Pointer && v.IsNil() {
		return o, errors.Errorf("Optimizer is a nil %T", o.Optimizer)
	}
	if o.Optimizer == nil {
		o.Optimizer = Adam{}
	}
	o.Optimizer, err = o.Optimizer.resolve()
	o.Rate = cmp.Or(o.Rate, 0.001)
	return o, cmp.Or(err, checkSize("Rate", o.Rate), checkSize("ClipNorm", o.ClipNorm),
		checkSize("Threads", o.Threads), o.Schedule.check())
}

// Batch is the input of one run of a [Loss].
type Batch struct {
	Feed nn.Feed
	// Examples identifies the rows, so that an example's dropout is the same in any batch.
	// Without it a row is known by its position.
	Examples []int64
}

// StepResult describes one update.
type StepResult struct {
	// Loss is the mean loss before the update, and Weight is what its sum was divided by.
	Loss, Weight float64
	// Norm is the global norm of the mean loss's gradient, before clipping.
	Norm float64
	// Rate is the learning rate that was used.
	Rate float64
}

// Trainer updates a store's parameters one step at a time. It serves one goroutine, and nothing
// else may use the store during a step.
type Trainer struct {
	store    *nn.Store
	options  Options
	function *nn.Function

	parameters *parameters // nil until the first batch has been traced
	slots      []values    // the optimiser's accumulators
	updates    int

	// total has the gradients of an update, and extra those of each batch after its first.
	total, extra nn.Values
}

// totals are the sums of a loss's two results.
type totals struct{ Sum, Weight float64 }

func (t *totals) add(other totals) {
	t.Sum += other.Sum
	t.Weight += other.Weight
}

func (t totals) mean() float64 {
	if t.Weight == 0 {
		return 0
	}
	return t.Sum / t.Weight
}

// NewTrainer returns a trainer that minimises a loss. The first step creates any parameters
// that the store lacks.
func NewTrainer(store *nn.Store, loss Loss, options Options) (*Trainer, error) {
	if store == nil || loss == nil {
		return nil, errors.New("training needs a store and a loss")
	}
	if store.Quantized() {
		return nil, errors.New("an int8 store cannot be trained")
	}
	options, err := options.resolve()
	if err != nil {
		return nil, err
	}
	function := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		sum, weight := loss(s)
		if weight == nil {
			weight = s.Fill(s.Dtype(), 1)
		}
		if sum == nil || op.TypeOf(weight).Rank() != 0 {
			nn.Failf("a loss must return a scalar sum and a scalar weight")
		}
		if t := op.TypeOf(sum); t.Rank() != 0 {
			nn.Failf("a loss must return its sum as a float scalar, not %v; add it up with nn.SumAll", t)
		}
		if s.Parameters().Len() == 0 {
			nn.Failf("the loss uses no parameters")
		}
		return nn.Named(map[string]*gorgonia.Node{"sum": sum, "weight": weight}).
			With("gradients", nn.Gradients(sum, s.Parameters()))
	})
	return &Trainer{store: store, options: options, function: function}, nil
}

// Step makes one update from the summed gradients of one or more batches. After an error, which
// includes a loss or gradient that is not finite, the weights and the optimiser are unchanged.
// Batches whose weights add up to zero change nothing either.
func (t *Trainer) Step(ctx context.Context, batches ...Batch) (result StepResult, err error) {
	defer op.Catch(&err)
	if len(batches) == 0 {
		return result, errors.New("a step needs at least one batch")
	}
	loss, err := t.differentiate(ctx, batches)
	if err != nil {
		return result, err
	}
	return t.apply(loss, 1)
}

// Stats says what has been compiled for the loss and its gradients.
func (t *Trainer) Stats() nn.Stats { return t.function.Stats() }

// gradients are those of the summed loss of the update in progress.
func (t *Trainer) gradients() values { return t.total.Field("gradients").Leaves() }

// differentiate sets the gradients to their sum over the batches.
func (t *Trainer) differentiate(ctx context.Context, batches []Batch) (totals, error) {
	var loss totals
	if len(batches) == 0 {
		t.parameters.fill(t.gradients(), 0)
	}
	for i, batch := range batches {
		into := &t.total
		if i > 0 {
			into = &t.extra
		}
		out, err := t.function.Call(ctx, nn.Call{
			Feed: batch.Feed, Examples: batch.Examples, Into: *into,
			Training: true, Update: uint64(t.updates), Threads: t.options.Threads,
		})
		if err == nil {
			err = t.adopt(out.Field("gradients"))
		}
		if err != nil {
			return loss, err
		}
		*into = out
		loss.add(totals{nn.Float64s(out.Get("sum"))[0], nn.Float64s(out.Get("weight"))[0]})
		if i > 0 {
			t.parameters.add(t.gradients(), out.Field("gradients").Leaves())
		}
	}
	return loss, nil
}

// adopt learns the parameters from the first gradients, and holds later ones to them.
func (t *Trainer) adopt(gradients nn.Values) error {
	if t.parameters == nil {
		t.parameters = newParameters(t.store, gradients, t.options.Threads)
		for _, initial := range t.options.Optimizer.slots() {
			t.slots = append(t.slots, t.parameters.filled(initial))
		}
	}
	if paths := gradients.Names(); !slices.Equal(paths, t.parameters.paths) {
		return errors.Errorf("the loss used the parameters %q for one batch and %q for another", t.parameters.paths, paths)
	}
	for i, gradient := range gradients.Leaves() {
		if was := t.parameters.shapes[i]; !slices.Equal(gradient.Shape(), was) {
			return errors.Errorf("parameter %q changed its shape from %v to %v", t.parameters.paths[i], was, []int(gradient.Shape()))
		}
	}
	return nil
}

// apply updates the weights from the gradients, at a share of the scheduled rate.
func (t *Trainer) apply(loss totals, rateShare float64) (StepResult, error) {
	u := update{number: t.updates + 1}
	u.rate = t.options.Rate * t.options.Schedule.at(u.number) * rateShare
	result := StepResult{Loss: loss.mean(), Weight: loss.Weight, Rate: u.rate}
	switch {
	case !isFinite(loss.Sum) || !isFinite(loss.Weight):
		return result, errors.Wrapf(ErrNotFinite, "update %d: the loss is %v with weight %v", u.number, loss.Sum, loss.Weight)
	case loss.Weight < 0:
		return result, errors.Errorf("update %d: the loss has the negative weight %v", u.number, loss.Weight)
	case loss.Weight == 0:
		return result, nil
	}

	gradients := t.gradients()
	result.Norm = t.parameters.norm(gradients) / loss.Weight
	if !isFinite(result.Norm) {
		return result, errors.Wrapf(ErrNotFinite, "update %d: the gradient's norm is %v", u.number, result.Norm)
	}
	u.scale = 1 / loss.Weight
	if limit := t.options.ClipNorm; limit > 0 && result.Norm > limit {
		u.scale *= limit / result.Norm
	}
	err := t.parameters.changeWeights(func(weights values) {
		t.parameters.optimize(t.options.Optimizer, u, weights, gradients, t.slots)
		t.updates++
	})
	return result, err
}
