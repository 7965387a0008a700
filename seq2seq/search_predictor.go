package seq2seq

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gorgoseq/gorgoseq/internal/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// Network is a model that predicts one token at a time, as two graphs. [NewPredictor] compiles it
// for a search. Both methods get a scope with the empty path.
type Network interface {
	// Start reads the feed. It returns what every step reads and none changes, such as an encoder's
	// output, and the state before the first step. Both have one row per sentence; either may be empty.
	Start(s *nn.Scope) (memory, state nn.Tree)
	// Step reads the previous tokens, ids [rows]. The state has the same number of neighbouring rows
	// for each sentence, and the memory has one. Rows must not affect each other. It returns logits
	// [rows, vocabulary], alignments [rows, source positions] or nil, and the next state. It cannot
	// read the feed, and may ask for a parameter that Start uses too.
	Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree)
}

// Predictor is a [Network] compiled for a store. It is safe for any number of goroutines.
type Predictor struct {
	store       *nn.Store
	start, step *nn.Function
	mayPad      bool      // the network ignores padding
	memories    sync.Pool // of *nn.Values, which finished searches left for the next Start to overwrite
}

// feedStep is the input of a step: a list of the ids, the memory, the state, and the links of the state's caches.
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
		for path, leaf := range memory.All() {
			if leaf.Kind() == nn.KindCache {
				nn.Failf("the memory %q is a cache, which belongs in the state", path)
			}
		}
		return nn.List(memory, state)
	}
	step := func(s *nn.Scope) nn.Tree {
		fed := s.InputTree(feedStep)
		var logits, alignments *gorgonia.Node
		given := withCaches(fed.At(2), fed.At(3))
		next, _ := nn.AppendOnly(s, given, func(state nn.Tree) (next, output nn.Tree) {
			logits, alignments, next = network.Step(scope(s), fed.At(0).Leaf(), fed.At(1), state)
			return next, nn.List(nn.Leaf(logits), nn.Leaf(cmp.Or(alignments, logits)))
		})
		next = nn.Zip(given, next, func(kind nn.Kind, before, after *gorgonia.Node) *gorgonia.Node {
			if kind == nn.KindCache {
				return op.Appended(before, after)
			}
			return after
		})
		if alignments == nil {
			return nn.List(next, nn.Leaf(logits))
		}
		return nn.List(next, nn.Leaf(logits), nn.Leaf(alignments))
	}
	return &Predictor{store: store, mayPad: ignoresPadding(network), start: nn.NewFunction(store, start), step: nn.NewFunction(store, step)}
}

// withCaches joins the pool of each cache in a state with its links.
func withCaches(state, links nn.Tree) nn.Tree {
	rest := links.Leaves()
	return nn.Map(state, func(kind nn.Kind, n *gorgonia.Node) *gorgonia.Node {
		if kind == nn.KindCache {
			n, rest = op.Apply(op.Cached{Rows: nn.Dim(rest[1], 0)}, n, rest[0], rest[1]), rest[2:]
		}
		return n
	})
}

// Stats reports on both graphs together.
func (p *Predictor) Stats() nn.Stats {
	start, step := p.start.Stats(), p.step.Stats()
	return nn.Stats{
		Traces:    start.Traces + step.Traces,
		Fallbacks: slices.Compact(slices.Sorted(slices.Values(append(start.Fallbacks, step.Fallbacks...)))),
		Scalar:    slices.Compact(slices.Sorted(slices.Values(append(start.Scalar, step.Scalar...)))),
	}
}

// StartOptions are the settings of [Predictor.Start].
type StartOptions struct {
	// Threads limits the cores that the network uses. Zero means all.
	Threads int
	// RoundShapes pads a [SourceFeed] to one of a few shapes, so that batches of varied sizes soon need no
	// new trace. It applies only to a network that is a [PaddingIgnorer], and changes none of its
	// results, but alignments get further positions, which are zero.
	RoundShapes bool
}

// Start begins to decode the batch that a feed describes.
func (p *Predictor) Start(ctx context.Context, feed nn.Feed, options StartOptions) (_ *Decoding, err error) {
	defer op.Catch(&err)
	sentences, _ := sourceShape(feed)
	if options.RoundShapes && p.mayPad {
		feed = rounded(feed)
	}
	call := nn.Call{Feed: feed, Threads: options.Threads}
	if spare, ok := p.memories.Get().(*nn.Values); ok {
		call.Into = *spare
	}
	result, err := p.start.Call(ctx, call)
	if err != nil {
		return nil, err
	}
	padded, positions := sourceShape(feed)
	d := &Decoding{
		predictor: p, positions: positions, threads: options.Threads, width: 1, started: new(result.At(0)),
		memory: newRowTree(result.At(0)), state: newRowTree(result.At(1)), feed: map[string]nn.Values{},
	}
	if padded == sentences {
		return d, nil
	}
	given := make([]int, sentences)
	for i := range given {
		given[i] = i
	}
	return d, d.Keep(given, 1)
}
