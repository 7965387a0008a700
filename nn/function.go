package nn

import (
	"context"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// Feed gives the inputs of a graph by name.
type Feed = map[string]*tensor.Dense

// Call is one run of a [Function].
type Call struct {
	// Feed is read by [Scope.Placeholder] and [Scope.Input], and Trees by [Scope.InputTree].
	Feed  Feed
	Trees map[string]Values

	// Training turns on dropout and other training noise.
	Training bool
	// Update varies the noise from call to call: a training step's number, or a seed for sampling.
	Update uint64
	// Examples identifies the rows of the batch, so that a row's noise is the same in any batch.
	// Without it a row is known by its position.
	Examples []int64

	// Threads limits the cores used. Zero means all. Results do not depend on it.
	Threads int
	// Into is an earlier result whose memory this call may overwrite and return, leaf by leaf,
	// where dtype and size allow. It must share no memory with the inputs.
	Into Values

	// Rows and Capacity let a batch shrink without a new trace. They promise that the rows do not
	// affect each other, that the graph uses their number for nothing but shapes, and that axis 0
	// of each input of [KindRows] is a multiple of Rows. The graph is then traced for Capacity
	// rows, and only Rows are computed. One that cannot honour this is traced at its exact shapes.
	Rows, Capacity int

	// Check makes the call fail with [ErrNotFinite] if any op gives a NaN. The error names the first such
	// op, with its file and line, its scope and the step of its loop. Infinities pass, as masked logits
	// hold them, except in the results of a call with Training set. Results keep the same bits, and
	// take several times as long.
	Check bool
}

// Function is a graph that is traced and compiled once for each set of input shapes.
// It is safe for any number of goroutines.
type Function struct {
	store *Store
	build func(*Scope) Tree
	cache planCache
}

// NewFunction returns the function that build describes. build runs once per set of shapes, under
// a lock that all graph building shares: it must give the same graph for the same shapes, and must
// not run a Function itself.
func NewFunction(store *Store, build func(s *Scope) Tree) *Function {
	return &Function{store: store, build: build}
}

// Run is [Function.Call] with nothing but a feed.
func (f *Function) Run(ctx context.Context, feed Feed) (Values, error) {
	return f.Call(ctx, Call{Feed: feed})
}

// Call computes the tree that build returned. Cancelling ctx stops it within the op that is running.
func (f *Function) Call(ctx context.Context, call Call) (result Values, err error) {
	defer op.Catch(&err)
	if ctx == nil {
		return Values{}, errors.New("a call needs a context")
	}
	c, in, err := f.prepare(call, exec.TargetOf(ctx), f.compiledFor)
	if err != nil {
		return Values{}, err
	}
	// The plan may be older than a placeholder, or traced for more rows than are fed.
	for i, fed := range in.feeds.children {
		if fed.isLeaf {
			f.store.checkFeed(in.feeds.names[i], op.DenseType(fed.leaf))
		}
	}
	into := call.Into.Leaves()
	for i, t := range into {
		if into[i], err = op.Plain(t); err != nil {
			return Values{}, errors.Wrap(err, "Into")
		}
	}
	if c.isNoisy {
		in.tensors = append(in.tensors, NewTensor([]int64{noiseKey(f.store, call.Update)}))
		if len(call.Examples) > 0 {
			in.tensors = append(in.tensors, NewTensor(call.Examples, len(call.Examples)))
		}
	}
	run := exec.Call{Inputs: in.tensors, Into: into, Rows: call.Rows, Threads: call.Threads, Lean: f.trainsAdapter(in)}
	if err := c.inspect(ctx, run); err != nil {
		return Values{}, err
	}
	tensors, err := c.run(ctx, run)
	if err != nil {
		return Values{}, err
	}
	if slices.Equal(tensors, into) && sameStructure(&c.outputs, &call.Into) {
		return call.Into, nil
	}
	return refill(c.outputs, tensors), nil
}

// Stats says what a function has compiled.
type Stats struct {
	// Traces counts the graphs built so far.
	Traces int
	// Fallbacks names the ops that have no kernel, and run through their much slower Do.
	Fallbacks []string
	// Scalar names the other ops that compute one element at a time, and not with vector instructions,
	// such as "Cumsum" and "Add of int". It does not list the arithmetic of float64, all of which does.
	Scalar []string
}

// Stats reports on the calls so far.
func (f *Function) Stats() Stats { return f.cache.stats() }

// compiled is a plan with the structure of its results.
// The plan is nil for a graph that cannot run on fewer rows than its capacity.
type compiled struct {
	plan    *exec.Plan
	runner  exec.Runner // takes the plan's place on another target
	outputs Nest[struct{}]
	bytes   int64 // about what the plan holds
	isNoisy bool  // the plan's last inputs are the noise key and the examples

	// These are nil unless something is watched, or the call is checked.
	watcher *watcher
	checker *exec.Plan
}

func (c compiled) run(ctx context.Context, call exec.Call) ([]*tensor.Dense, error) {
	if c.runner == nil {
		return c.plan.Run(ctx, call)
	}
	if err := ctx.Err(); err != nil {
		return nil, errors.WithStack(err)
	}
	return c.runner(call.Inputs)
}

// prepare reads a call's inputs and gets their plan: one for the call's Capacity if it can, or else one for the exact shapes.
func (f *Function) prepare(call Call, target exec.Target, get func(inputs) (compiled, error)) (compiled, inputs, error) {
	if f == nil || f.store == nil || f.build == nil {
		return compiled{}, inputs{}, errors.New("a call needs a Function with a store and a build function")
	}
	in, err := readInputs(call)
	if err != nil {
		return compiled{}, in, err
	}
	in.target = target
	c, err := get(in.withCapacity(call.Rows, call.Capacity))
	if err == nil && c.plan == nil && c.runner == nil {
		c, err = get(in)
	}
	return c, in, err
}

// trainsAdapter reports whether memory counts for more than a little time.
func (f *Function) trainsAdapter(in inputs) bool { return in.training && f.store.BaseChecksum() != "" }

func (f *Function) compiledFor(in inputs) (compiled, error) {
	limits := inferenceLimits
	if f.trainsAdapter(in) {
		limits = adapterLimits
	} else if in.training {
		limits = trainingLimits()
	}
	return f.cache.get(in.key(f.store.generation.Load()), limits, func() (compiled, error) { return f.compile(in) })
}
