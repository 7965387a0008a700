package search

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/engine/rows"
	"github.com/gorgoseq/gorgoseq/internal/engine/weights"
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// Network is a seq2seq.Network.
type Network interface {
	Start(s *nn.Scope) (memory, state nn.Tree)
	Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree)
}

// Narrower is a built-in network that can step from a memory of less precision. In an int8 model that loses nothing that
// matters, and a step then reads half as much.
type Narrower interface{ NarrowMemory(memory nn.Tree) nn.Tree }

// NarrowMemory returns the memory as it is, unless the network is a [Narrower].
func NarrowMemory(network Network, memory nn.Tree) nn.Tree {
	if narrower, ok := network.(Narrower); ok {
		return narrower.NarrowMemory(memory)
	}
	return memory
}

// Predictor is a [Network] compiled for a store. It is safe for any number of goroutines.
type Predictor struct {
	store         *nn.Store
	start, step   *nn.Function
	mayPad        bool        // the network ignores padding
	padsWithZeros bool        // it is a [ZeroPadder]
	screens       func() bool // whether a search should offer to take over the output layer
	idle          exec.Idle[leftovers]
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
		if store.Quantized() {
			memory = NarrowMemory(network, memory)
		}
		return nn.List(memory, state)
	}
	step := func(s *nn.Scope) nn.Tree {
		fed := s.InputTree(feedStep)
		var logits, alignments *gorgonia.Node
		given := withCaches(fed.At(2), fed.At(3), store.Quantized())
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
	p := &Predictor{store: store, mayPad: mayPad, padsWithZeros: PadsWithZeros(network), start: nn.NewFunction(store, start), step: nn.NewFunction(store, step)}
	p.idle = make(exec.Idle[leftovers], runtime.GOMAXPROCS(0))
	p.screens = sync.OnceValue(func() bool { return p.weights() >= weights.ScreenedWeights && kernel.HasFastInt8() })
	return p
}

// withCaches turns each cache of a state into the node that attention reads. A cache is fed as a pool of
// entries and two links: the entry before each entry, and each row's latest.
func withCaches(state, links nn.Tree, narrows bool) nn.Tree {
	rest := links.Leaves()
	return nn.Map(state, func(kind nn.Kind, n *gorgonia.Node) *gorgonia.Node {
		if kind != nn.KindCache {
			return n
		}
		cached, parents, last := op.Cached{Rows: nn.Dim(rest[1], 0), Width: nn.Dim(n, 1)}, rest[0], rest[1]
		if rest = rest[2:]; narrows && rows.CanNarrow(op.TypeOf(n)) {
			cached.Width *= 2
		}
		return op.Apply(cached, n, parents, last)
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
	left := p.idle.Take()
	result, err := p.encode(ctx, nn.Call{Feed: feed, Threads: threads, Into: left.memory})
	if err != nil {
		return nil, err
	}
	left.memory = largerOf(result.At(0), left.memory)
	padded, positions := sourceShape(feed)
	d := &Decoding{
		predictor: p, positions: positions, threads: threads, width: 1, left: left,
		memory: newRowTree(result.At(0), false, left), state: newRowTree(result.At(1), p.store.Quantized(), left), feed: map[string]nn.Values{},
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
