package seq2seq

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sync"

	"github.com/gorgoseq/gorgoseq/internal/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Network is a model that predicts one token at a time, as two graphs. [NewPredictor] compiles it
// for a search. Both methods get a scope with the empty path.
type Network interface {
	// Start reads the feed. It returns what every step reads and none changes, such as an encoder's
	// output, and the state before the first step. Both have one row per sentence; either may be empty.
	Start(s *nn.Scope) (memory, state nn.Tree)
	// Step reads the previous tokens, ids [rows]. The state has the same number of neighbouring rows
	// for each sentence, and the memory has one. Rows must not affect each other. It returns logits
	// [rows, vocabulary], alignments [rows, source positions] or nil, and the next state.
	Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree)
}

// Predictor is a [Network] compiled for a store. It is safe for any number of goroutines.
type Predictor struct {
	store       *nn.Store
	start, step *nn.Function
	memories    sync.Pool // of *nn.Values, which finished searches left for the next Start to overwrite
}

// feedStep is the input of a step: a list of the ids, the memory and the state.
const feedStep = "step"

// NewPredictor returns a predictor, whose graphs are traced as they are first needed. If the store
// has parameters, the network must ask for no others. An empty store is given untrained ones.
func NewPredictor(store *nn.Store, network Network) *Predictor {
	trained := store != nil && len(store.Paths()) > 0
	scope := func(s *nn.Scope) *nn.Scope {
		if trained {
			return s.Frozen()
		}
		return s
	}
	start := func(s *nn.Scope) nn.Tree {
		memory, state := network.Start(scope(s))
		return nn.List(memory, state)
	}
	step := func(s *nn.Scope) nn.Tree {
		fed := s.InputTree(feedStep)
		var logits, alignments *gorgonia.Node
		next, _ := nn.AppendOnly(s, fed.At(2), func(state nn.Tree) (next, output nn.Tree) {
			logits, alignments, next = network.Step(scope(s), fed.At(0).Leaf(), fed.At(1), state)
			return next, nn.List(nn.Leaf(logits), nn.Leaf(cmp.Or(alignments, logits)))
		})
		if alignments == nil {
			return nn.List(next, nn.Leaf(logits))
		}
		return nn.List(next, nn.Leaf(logits), nn.Leaf(alignments))
	}
	return &Predictor{store: store, start: nn.NewFunction(store, start), step: nn.NewFunction(store, step)}
}

// Stats reports on both graphs together.
func (p *Predictor) Stats() nn.Stats {
	start, step := p.start.Stats(), p.step.Stats()
	return nn.Stats{
		Traces:    start.Traces + step.Traces,
		Fallbacks: slices.Compact(slices.Sorted(slices.Values(append(start.Fallbacks, step.Fallbacks...)))),
	}
}

// StartOptions are the settings of [Predictor.Start].
type StartOptions struct {
	// Threads limits the cores that the network uses. Zero means all.
	Threads int
}

// Start begins to decode the batch that a feed describes.
func (p *Predictor) Start(ctx context.Context, feed nn.Feed, options StartOptions) (*Decoding, error) {
	call := nn.Call{Feed: feed, Threads: options.Threads}
	if spare, ok := p.memories.Get().(*nn.Values); ok {
		call.Into = *spare
	}
	result, err := p.start.Call(ctx, call)
	if err != nil {
		return nil, err
	}
	return &Decoding{
		predictor: p, threads: options.Threads, width: 1, started: new(result.At(0)),
		memory: newRowTree(result.At(0)), state: newRowTree(result.At(1)), feed: map[string]nn.Values{},
	}, nil
}

// Decoding is one batch on its way through a [Predictor]. It is a [Stepper], for one goroutine.
type Decoding struct {
	predictor *Predictor
	started   *nn.Values // the memory as Start made it; nil once a search has finished
	threads   int
	width     int // rows per sentence
	capacity  int // sentences that the step is traced for, so that a batch shrinks without a new trace

	memory, state rowTree
	ids           *tensor.Dense
	feed          map[string]nn.Values
	result        nn.Values // of the last step, whose memory the next one reuses
}

// Step implements [Stepper].
func (d *Decoding) Step(ctx context.Context, ids []int) (p Prediction, err error) {
	defer op.Catch(&err)
	if d.started == nil {
		return Prediction{}, errors.New("the batch has already been searched; start another")
	}
	sentences := len(ids) / d.width
	if sentences == 0 || len(ids)%d.width != 0 {
		return Prediction{}, errors.Errorf("%d ids do not fill sentences of %d rows", len(ids), d.width)
	}
	if sentences > d.capacity {
		d.capacity = 1 << bits.Len(uint(sentences-1))
	}
	if d.ids == nil || d.ids.Shape()[0] != len(ids) {
		d.ids = nn.NewTensor(make([]int, len(ids)), len(ids))
	}
	copy(nn.Data[int](d.ids), ids)

	d.feed[feedStep] = nn.List(nn.Leaf(d.ids), d.memory.input(sentences), d.state.input(len(ids)))
	result, err := d.predictor.step.Call(ctx, nn.Call{
		Trees: d.feed, Rows: sentences, Capacity: d.capacity, Threads: d.threads, Into: d.result,
	})
	if err != nil {
		return Prediction{}, err
	}
	d.result = result
	next := result.At(0).Leaves()
	for i, buffer := range d.state.leaves {
		buffer.advance(next[i])
	}
	p.Logits = result.At(1).Leaf()
	if result.Len() > 2 {
		p.Alignments = result.At(2).Leaf()
	}
	return p, nil
}

// Keep implements [Stepper].
func (d *Decoding) Keep(rows []int, width int) (err error) {
	defer op.Catch(&err)
	if width < 1 || len(rows)%width != 0 {
		return errors.Errorf("%d rows do not fill sentences of %d rows", len(rows), width)
	}
	sentences := make([]int, len(rows)/width)
	for i := range sentences {
		sentences[i] = rows[i*width] / d.width
		strays := slices.ContainsFunc(rows[i*width:(i+1)*width], func(row int) bool { return row/d.width != sentences[i] })
		if strays || i > 0 && sentences[i] <= sentences[i-1] {
			return errors.Errorf("the rows to keep, %v, mix or reorder sentences of %d rows", rows, d.width)
		}
	}
	for _, buffer := range d.state.leaves {
		buffer.keep(rows, d.threads)
	}
	for _, buffer := range d.memory.leaves {
		buffer.compact(sentences)
	}
	d.width = width
	return nil
}

// finish hands the memory back to the predictor.
func (d *Decoding) finish() {
	if d.started != nil {
		d.predictor.memories.Put(d.started)
		d.started, d.memory = nil, rowTree{}
	}
}

// undo gives some rows back the state that they had before the step that was just taken.
func (d *Decoding) undo(selected func(row int) bool) {
	for _, buffer := range d.state.leaves {
		buffer.undo(selected)
	}
}

// State returns a copy of the state of every row. Histories have followed the rows that were kept.
func (d *Decoding) State() nn.Values {
	return nn.Map(d.state.tree, func(_ nn.Kind, b *rowBuffer) *tensor.Dense { return b.value.Clone().Dense() })
}
