package search

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// Network is a seq2seq.Network.
type Network interface {
	Start(s *nn.Scope) (memory, state nn.Tree)
	Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree)
}

// Predictor is a [Network] compiled for a store. It is safe for any number of goroutines.
type Predictor struct {
	store         *nn.Store
	start, step   *nn.Function
	mayPad        bool      // the network ignores padding
	padsWithZeros bool      // it is a [ZeroPadder]
	memories      sync.Pool // of *nn.Values, which finished searches left for the next Start to overwrite
}

// feedStep is the input of a step: a list of the ids, the memory, the state, and the links of the state's caches.
const feedStep = "step"

// NewPredictor compiles a network. mayPad says that padding never reaches its results.
func NewPredictor(store *nn.Store, network Network, mayPad bool) *Predictor {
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
	return &Predictor{store: store, mayPad: mayPad, padsWithZeros: PadsWithZeros(network), start: nn.NewFunction(store, start), step: nn.NewFunction(store, step)}
}

// withCaches turns each cache of a state into the node that attention reads. A cache is fed as a pool of
// entries and two links: the entry before each entry, and each row's latest.
func withCaches(state, links nn.Tree) nn.Tree {
	rest := links.Leaves()
	return nn.Map(state, func(kind nn.Kind, n *gorgonia.Node) *gorgonia.Node {
		if kind == nn.KindCache {
			n, rest = op.Apply(op.Cached{Rows: nn.Dim(rest[1], 0)}, n, rest[0], rest[1]), rest[2:]
		}
		return n
	})
}

func (p *Predictor) Stats() nn.Stats {
	start, step := p.start.Stats(), p.step.Stats()
	return nn.Stats{
		Traces:    start.Traces + step.Traces,
		Fallbacks: slices.Compact(slices.Sorted(slices.Values(append(start.Fallbacks, step.Fallbacks...)))),
		Scalar:    slices.Compact(slices.Sorted(slices.Values(append(start.Scalar, step.Scalar...)))),
	}
}

func (p *Predictor) Start(ctx context.Context, feed nn.Feed, threads int, roundShapes bool) (_ *Decoding, err error) {
	defer op.Catch(&err)
	sentences, _ := sourceShape(feed)
	if roundShapes && p.mayPad {
		feed = rounded(feed)
	}
	call := nn.Call{Feed: feed, Threads: threads}
	if spare, ok := p.memories.Get().(*nn.Values); ok {
		call.Into = *spare
	}
	result, err := p.encode(ctx, call)
	if err != nil {
		return nil, err
	}
	padded, positions := sourceShape(feed)
	d := &Decoding{
		predictor: p, positions: positions, threads: threads, width: 1, started: new(result.At(0)),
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

// longFrames is the number of frames from which one source keeps the cores busy by itself.
const longFrames = 1000

// encode calls the start's graph. It takes long frames a source at a time, so that its workspace does not grow with the batch.
func (p *Predictor) encode(ctx context.Context, call nn.Call) (nn.Values, error) {
	sentences, positions := sourceShape(call.Feed)
	if sentences < 2 || positions < longFrames || len(call.Feed) != 2 || call.Feed[FeedSource].Dims() != 3 || call.Feed[FeedSourceLengths] == nil {
		return p.start.Call(ctx, call)
	}
	var all, part nn.Values
	for i := range sentences {
		var err error
		if part, err = p.start.Call(ctx, nn.Call{Feed: feedRange(call.Feed, i, i+1), Threads: call.Threads, Into: part}); err != nil {
			return all, err
		}
		if i == 0 {
			all = roomFor(part, sentences, call.Into)
		}
		putRows(all, i, part)
	}
	return all, nil
}
