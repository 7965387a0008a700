package train

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
)

// ErrNotFinite is the cause of the error when a loss, a gradient, a weight or a dev score is NaN or infinite.
// For a loss or a gradient, the error also names the first op that went wrong.
var ErrNotFinite = nn.ErrNotFinite

// Options are the settings of an update. The zero value is Adam at a constant rate of 0.001.
type Options struct {
	// Optimizer is [Adam] if nil.
	Optimizer Optimizer
	// Rate is the full learning rate. Zero means 0.001.
	Rate     float64
	Schedule Schedule
	// Rates gives some parameters a full rate of their own, to which the schedule applies too. WeightDecays
	// gives them a decoupled weight decay in place of the optimiser's, whichever that is. In each list, the
	// last entry that matches a path decides. A pattern that matches nothing is an error.
	Rates, WeightDecays []PathValue
	// ClipNorm, if set, scales the gradients down so that their global norm is no larger.
	ClipNorm float64
	// Freeze lists, with commas between them, patterns of the parameters to leave unchanged. They get
	// no gradient and no optimiser state. A pattern names a path and all below it, and * stands for
	// any text: "encoder,*/bias". One that matches nothing is an error.
	Freeze string
	// Threads limits the cores used. Zero means all. Results do not depend on it.
	Threads int
	// Device, if set, is the PJRT plug-in on which XLA computes whole updates: "cuda" or "cpu" for one
	// that pip has installed, or else a path. It needs a build with the tag xla, and [Adam] or [AdamW]
	// with no Rates or WeightDecays.
	// Results are the same up to rounding. See docs/gpu.md, [Padder] and [Trainer.Sync].
	Device string
	// Precision is "float32", which empty means too, or "bf16". That rounds the operands of matrix products
	// to bfloat16, and leaves their sums and the weights in float32. A processor that is no faster in it uses float32.
	Precision string
}

func (o Options) resolve() (_ Options, err error) {
	o.Optimizer, err = resolveOptimizer(o.Optimizer)
	o.Rates, o.WeightDecays = slices.Clone(o.Rates), slices.Clone(o.WeightDecays)
	o.Rate = cmp.Or(o.Rate, 0.001)
	return o, cmp.Or(err, checkSize("Rate", o.Rate), checkSize("ClipNorm", o.ClipNorm),
		checkPathValues(ratesName, o.Rates), checkPathValues(decaysName, o.WeightDecays),
		checkSize("Threads", o.Threads), o.Schedule.check(), exec.CheckPrecision(o.Precision, o.Device))
}

// Batch is the input of one run of a [Loss].
type Batch struct {
	Feed nn.Feed
	// Examples identifies the rows, so that an example's dropout is the same in any batch.
	// Without it a row is known by its position.
	Examples []int64
	// State is given to an [Objective]. To carry it on, take it from [Trainer.States].
	State nn.Values
}

// StepResult describes one update.
type StepResult struct {
	// Loss is the mean loss before the update, and Weight is what its sum was divided by.
	Loss, Weight float64
	// Norm is the global norm of the mean loss's gradient, before clipping.
	Norm float64
	// Rate is the learning rate that was used, apart from any [Options].Rates.
	Rate float64

	values *map[string]float64 // a pointer, so that results can be compared
}

// Values returns the means of an [Outcome]'s further values.
func (r StepResult) Values() map[string]float64 {
	if r.values == nil {
		return nil
	}
	return maps.Clone(*r.values)
}

// Trainer updates a store's parameters one step at a time. It serves one goroutine, and nothing
// else may use the store during a step.
type Trainer struct {
	store    *nn.Store
	options  Options
	function *nn.Function
	host     *hostEngine
	engine   engine // the host, or a device

	// These are known once a batch has been traced.
	weighted        bool     // the loss returns a weight, so a batch can be cut
	trained, frozen []string // paths
	trainedBytes    int64
	refusal         error // of a pattern in the options, without the place in the graph that a trace would add

	otherCopies int // of the trained weights, which Fit holds

	parameters *parameters // nil until the first batch has been computed
	rules      rules
	updates    int
	// ruleFailure is the error of a rule that left an update half made.
	ruleFailure error
	// average is nil unless Fit averages the weights, with a decay of at most averageDecay.
	average      values
	averageDecay float64

	states []nn.Values // one for each batch of the update
}

// NewTrainer returns a trainer that minimises a loss. The first step creates any parameters
// that the store lacks.
func NewTrainer(store *nn.Store, loss Loss, options Options) (*Trainer, error) {
	return NewObjectiveTrainer(store, loss.objective(), options)
}

// NewObjectiveTrainer is [NewTrainer] for a loss with further values or a state.
func NewObjectiveTrainer(store *nn.Store, objective Objective, options Options) (*Trainer, error) {
	if store == nil || objective == nil {
		return nil, errors.New("training needs a store and a loss")
	}
	if store.Quantized() && store.BaseChecksum() == "" {
		return nil, errors.New("an int8 store cannot be trained, but it can be the base of an adapter")
	}
	options, err := options.resolve()
	if err != nil {
		return nil, err
	}
	t := &Trainer{store: store, options: options}
	t.function = nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		outcome := objective.trace(s)
		if t.weighted = outcome.Weight != nil; !t.weighted {
			outcome.Weight = s.Fill(s.Dtype(), 1)
		}
		// The gradients' name sorts first, so that they alone can be offered as a call's Into.
		return nn.Named(map[string]*gorgonia.Node{"sum": outcome.Sum, "weight": outcome.Weight}).
			With("gradients", nn.Gradients(outcome.Sum, t.selectTrained(s.Parameters()))).
			With("values", nn.Named(outcome.Values)).With("state", outcome.State)
	})
	t.host = &hostEngine{Trainer: t}
	if t.engine = t.host; options.Device != "" {
		if t.engine, err = newDeviceEngine(t); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// selectTrained leaves out the frozen parameters, and those of a base.
func (t *Trainer) selectTrained(all nn.Tree) nn.Tree {
	own := slices.DeleteFunc(slices.Clone(all.Names()), t.store.Borrows)
	paths, frozen, err := splitFrozen(own, t.options.Freeze)
	if len(own) == 0 && len(all.Names()) > 0 {
		err = errors.New("all the loss's parameters are those of the store's base: give its scope an adapter")
	}
	err = cmp.Or(err, checkPatterns(ratesName, t.options.Rates, own), checkPatterns(decaysName, t.options.WeightDecays, own))
	if err != nil {
		t.refusal = err
		nn.Failf("%v", err)
	}
	trained := map[string]*gorgonia.Node{}
	t.trained, t.frozen, t.trainedBytes = paths, frozen, 0
	for _, path := range paths {
		trained[path] = all.Get(path)
		t.trainedBytes += int64(op.TypeOf(trained[path]).Size()) * int64(t.store.Dtype().Size())
	}
	return nn.Named(trained)
}

// Step makes one update from the summed gradients of one or more batches. After an error, which
// includes a loss or gradient that is not finite, the weights and the optimiser are unchanged.
// Batches whose weights add up to zero change nothing either. The exception is an error from
// a [Rule]'s Apply, which every later step returns too.
func (t *Trainer) Step(ctx context.Context, batches ...Batch) (result StepResult, err error) {
	defer op.Catch(&err)
	if t.ruleFailure != nil {
		return result, t.ruleFailure
	}
	if len(batches) == 0 {
		return result, errors.New("a step needs at least one batch")
	}
	loss, err := t.differentiate(ctx, t.engine, batches)
	if err != nil {
		return result, err
	}
	result, err = t.apply(ctx, loss, 1)
	return result, t.explain(ctx, nil, batches, err)
}

// explain adds to an update's [ErrNotFinite] the op that caused it, which it finds by running the
// batches again. Every process has the same error, but only one may have the batch.
func (t *Trainer) explain(ctx context.Context, group *Group, batches []Batch, err error) error {
	if !errors.Is(err, ErrNotFinite) || t.Sync() != nil {
		return err
	}
	own := ""
	for i := 0; i < len(batches) && own == ""; i++ {
		call := t.call(batches[i])
		call.Check = true
		if _, found := t.function.Call(exec.WithPrecision(ctx, t.options.Precision), call); errors.Is(found, ErrNotFinite) {
			own = strings.TrimSuffix(found.Error(), ": "+ErrNotFinite.Error())
		}
	}
	causes, _ := exchange(group, own, nil) // without the others, the error stands as it is
	if cause := cmp.Or(causes...); cause != "" {
		return fmt.Errorf("%w: %s", err, cause)
	}
	return err
}

// States returns the [Outcome].State of each batch of the latest step. The caller may keep them.
func (t *Trainer) States() []nn.Values { return t.states }

// Stats says what has been compiled for the loss and its gradients.
func (t *Trainer) Stats() nn.Stats { return t.function.Stats() }

// Sync brings the store up to date with the weights on [Options].Device. Call it before anything else reads or
// changes the store: the next step takes the weights from there again. Without a device it does nothing.
func (t *Trainer) Sync() (err error) {
	defer op.Catch(&err)
	return t.engine.sync()
}

// differentiate sets an engine's gradients to their sum over the batches.
func (t *Trainer) differentiate(ctx context.Context, e engine, batches []Batch) (totals, error) {
	var loss totals
	if len(batches) == 0 { // a process of a group may have no share
		t.parameters.clear(t.host.gradients())
	}
	t.states = nil
	for i, batch := range batches {
		out, err := e.addGradients(ctx, batch, i == 0)
		if err != nil {
			return loss, cmp.Or(t.refusal, err)
		}
		t.states = append(t.states, out.Field("state"))
		loss.add(readTotals(out))
	}
	return loss, nil
}

func (t *Trainer) call(batch Batch) nn.Call {
	call := nn.Call{Feed: batch.Feed, Examples: batch.Examples, Training: true, Update: uint64(t.updates), Threads: t.options.Threads}
	if len(batch.State.Leaves()) > 0 {
		call.Trees = map[string]nn.Values{stateInput: batch.State}
	}
	return call
}

func readTotals(out nn.Values) totals {
	sums := totals{Sum: nn.Float64s(out.Get("sum"))[0], Weight: nn.Float64s(out.Get("weight"))[0], Values: map[string]float64{}}
	for name, value := range out.Field("values").All() {
		sums.Values[name] = nn.Float64s(value.Leaf())[0]
	}
	return sums
}

// adopt learns the parameters from the first gradients, and holds later ones to them.
func (t *Trainer) adopt(paths []string, shapes [][]int, workspace int64) error {
	if t.parameters == nil {
		p := newParameters(t.store, paths, shapes, t.options.Threads)
		rules, err := newRules(p, t.options)
		if err = cmp.Or(err, t.checkMemory(workspace, rules)); err != nil {
			return err
		}
		rules.allocate(t.store.Dtype())
		t.parameters, t.rules = p, rules
	}
	if !slices.Equal(paths, t.parameters.paths) {
		return errors.Errorf("the loss used the parameters %q for one batch and %q for another", t.parameters.paths, paths)
	}
	for i, shape := range shapes {
		if was := t.parameters.shapes[i]; !slices.Equal(shape, was) {
			return errors.Errorf("parameter %q changed its shape from %v to %v", t.parameters.paths[i], was, shape)
		}
	}
	return nil
}

// apply updates the weights from the gradients, at a share of the scheduled rate.
func (t *Trainer) apply(ctx context.Context, loss totals, rateShare float64) (StepResult, error) {
	u := update{number: t.updates + 1, scheduled: t.options.Schedule.at(t.updates + 1), rateShare: rateShare}
	result := StepResult{Loss: loss.perWeight(loss.Sum), Weight: loss.Weight, Rate: u.rate(t.options.Rate)}
	if len(loss.Values) > 0 {
		result.values = new(loss.meanValues())
	}
	if err := loss.check(); err != nil || loss.Weight == 0 {
		return result, errors.Wrapf(err, "update %d", u.number)
	}

	norm, err := t.engine.gradientNorm()
	if err != nil {
		return result, err
	}
	if result.Norm = norm / loss.Weight; !isFinite(result.Norm) {
		return result, errors.Wrapf(ErrNotFinite, "update %d: the gradient's norm is %v", u.number, result.Norm)
	}
	u.scale = 1 / loss.Weight
	if limit := t.options.ClipNorm; limit > 0 && result.Norm > limit {
		u.scale *= limit / result.Norm
	}
	u.averageDecay = min(t.averageDecay, float64(1+u.number)/float64(10+u.number))
	if err = t.engine.optimize(ctx, u); err == nil {
		t.updates++
	}
	return result, err
}
