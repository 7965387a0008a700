package nn

import (
	"context"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/exec"
	"github.com/gorgoseq/gorgoseq/internal/op"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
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

// Call computes the tree that build returned. Cancelling ctx stops it within one step of a loop.
func (f *Function) Call(ctx context.Context, call Call) (result Values, err error) {
	defer op.Catch(&err)
	if ctx == nil || f.store == nil || f.build == nil {
		return Values{}, errors.New("a call needs a context, and a Function with a store and a build function")
	}
	in, err := readInputs(call)
	if err != nil {
		return Values{}, err
	}
	c, err := f.compiledFor(in.withCapacity(call.Rows, call.Capacity))
	if err == nil && c.plan == nil {
		c, err = f.compiledFor(in)
	}
	if err != nil {
		return Values{}, err
	}
	// The plan may be older than a placeholder, or traced for more rows than are fed.
	for i, fed := range in.arrays.children {
		if fed.isLeaf {
			f.store.checkFeed(in.arrays.names[i], fed.leaf.Type)
		}
	}
	run := exec.Call{Rows: call.Rows, Threads: call.Threads}
	run.Inputs = append(in.arrays.Leaves(), op.ArrayOf([]int64{noiseKey(f.store, call.Update)}))
	if len(call.Examples) > 0 {
		run.Inputs = append(run.Inputs, op.ArrayOf(call.Examples, len(call.Examples)))
	}
	for _, t := range call.Into.Leaves() {
		run.Into = append(run.Into, array(t))
	}
	arrays, err := c.plan.Run(ctx, run)
	if err != nil {
		return Values{}, err
	}
	return Map(refill(c.outputs, arrays), func(_ Kind, a op.Array) *tensor.Dense { return a.Dense() }), nil
}

// Stats says what a function has compiled.
type Stats struct {
	// Traces counts the graphs built so far.
	Traces int
	// Fallbacks names the ops that have no kernel, and run through their much slower Do.
	Fallbacks []string
}

// Stats reports on the calls so far.
func (f *Function) Stats() Stats { return f.cache.stats() }

// compiled is a plan with the structure of its results.
// The plan is nil for a graph that cannot run on fewer rows than its capacity.
type compiled struct {
	plan    *exec.Plan
	outputs Nest[struct{}]
}

func (f *Function) compiledFor(in inputs) (compiled, error) {
	return f.cache.get(in.key(f.store.generation.Load()), func() (compiled, error) {
		c, err := f.compile(in)
		if err != nil && in.capacity > 0 {
			return compiled{}, nil // the exact shapes may do, and otherwise give the error that fits the feed
		}
		return c, err
	})
}

func (f *Function) compile(in inputs) (c compiled, err error) {
	t := newTrace(f.store, gorgonia.NewGraph(), in.training)
	err = t.run(func(s *Scope) {
		graph := exec.Graph{Capacity: in.capacity, Parameters: t.parameters}
		input := func(typ op.Type, live bool) *gorgonia.Node {
			n := op.Input(t.graph, "input", typ)
			graph.Inputs, graph.Live = append(graph.Inputs, n), append(graph.Live, live)
			return n
		}
		t.inputs = Map(in.arrays, func(kind Kind, a op.Array) *gorgonia.Node {
			return input(in.tracedType(kind, a.Type), in.isLive(kind, a.Type))
		})
		t.noiseKey = input(keyType, false)
		if in.examples > 0 {
			examples := keyType.Shaped(in.examples)
			t.examples = input(in.tracedType(KindRows, examples), in.isLive(KindRows, examples))
		}
		outputs := s.CaptureTree(f.build(s))
		t.lastPath = "" // what the compiler refuses may be anywhere
		graph.Outputs = outputs.Leaves()
		c = compiled{exec.Compile(graph), Map(outputs, func(Kind, *gorgonia.Node) struct{} { return struct{}{} })}
	})
	return c, err
}

func readInputs(call Call) (inputs, error) {
	fields := make(map[string]Nest[op.Array], len(call.Feed)+len(call.Trees))
	var failure error
	read := func(name string, values Values) {
		if _, twice := fields[name]; twice {
			failure = errors.Errorf("%q is fed twice", name)
		}
		fields[name] = Map(values, func(_ Kind, t *tensor.Dense) op.Array {
			a, err := op.FromValue(t)
			if err != nil {
				failure = errors.Wrapf(err, "feed %q", name)
			}
			return a
		})
	}
	for name, t := range call.Feed {
		read(name, Leaf(t))
	}
	for name, values := range call.Trees {
		read(name, values)
	}
	return inputs{arrays: Fields(fields), training: call.Training, examples: len(call.Examples)}, failure
}

// inputs is all that decides which plan a call needs.
type inputs struct {
	arrays         Nest[op.Array]
	training       bool
	examples       int
	rows, capacity int // zero for exact shapes
}

// withCapacity asks for a plan with live rows, if the inputs allow one.
func (in inputs) withCapacity(rows, capacity int) inputs {
	fits := rows > 0 && rows <= capacity && in.examples%rows == 0
	in.arrays.each(func(kind Kind, a op.Array) {
		fits = fits && kind != KindHistory && (kind == KindShared || a.Rank() == 0 || a.Lead()%rows == 0)
	})
	if fits {
		in.rows, in.capacity = rows, capacity
	}
	return in
}

func (in inputs) isLive(kind Kind, t op.Type) bool {
	return in.capacity > 0 && kind == KindRows && t.Rank() > 0
}

func (in inputs) tracedType(kind Kind, t op.Type) op.Type {
	if in.isLive(kind, t) {
		t.Shape = slices.Clone(t.Shape)
		t.Shape[0] = t.Shape[0] / in.rows * in.capacity
	}
	return t
}
