package modelfile

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// maxWidth bounds every axis of a parameter but a vocabulary's, and so the memory that a token takes.
const maxWidth = 1 << 16

// Trace builds the whole network without running it. That fills a new store, and shows whether a
// loaded one has the weights that the network needs.
func (n Network) Trace(store *nn.Store) error { return n.trace(store, nil) }

func (n Network) trace(store *nn.Store, adapter nn.Adapter) error {
	_, err := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		n.Loss(s.WithAdapter(adapter))
		return nn.Tree{}
	}).Workspace(nn.Call{Feed: n.Feed([]seq2seq.Pair{n.leastPair()})}) // a run would show this pair to any watches
	return err
}

// CheckSize refuses a network that is too large, from its parameters' shapes and before any is allocated.
func (n Network) CheckSize(mostParameters int) error {
	shapes := nn.NewStore(nn.StoreOptions{ShapesOnly: true})
	one := n
	one.members = 1
	if err := one.Trace(shapes); err != nil {
		return err
	}
	if count := n.members * CountParameters(shapes); count > mostParameters {
		return errors.Errorf("the model would have about %d million parameters, and the limit is %d million",
			count/1_000_000, mostParameters/1_000_000)
	}
	isTooWide := func(length int) bool {
		return length > maxWidth && length != n.Task.SourceVocabulary && length != n.Task.TargetVocabulary
	}
	for _, path := range shapes.Paths() {
		if shape, _ := shapes.Shape(path); slices.ContainsFunc(shape, isTooWide) {
			return errors.Errorf("parameter %q would have the shape %v, and the limit of a width is %d", path, shape, maxWidth)
		}
	}
	return nil
}

// CountParameters adds up the sizes of a store's parameters.
func CountParameters(store *nn.Store) (count int) {
	for _, path := range store.Paths() {
		shape, _ := store.Shape(path)
		count += tensor.ProdInts(shape)
	}
	return count
}

// CheckSearch traces a step as a beam search does: in a graph of its own, with several hypotheses for a
// sentence. Training does neither, so a network that fails here would be found useless only after it.
func (n Network) CheckSearch() error {
	if _, builtIn := n.Architecture.(seq2seq.Model); builtIn {
		return nil
	}
	const hypotheses = 2
	columns := n.Task.TargetVocabulary
	if n.Copies() {
		columns++ // for the source's one position
	}
	shapes := nn.NewStore(nn.StoreOptions{ShapesOnly: true})
	var started nn.Tree
	_, err := nn.NewFunction(shapes, func(s *nn.Scope) nn.Tree {
		memory, state := n.objective.Network.Start(s)
		started = nn.List(memory, seq2seq.TileBatch(state, hypotheses))
		return nn.Tree{}
	}).Workspace(nn.Call{Feed: n.Feed([]seq2seq.Pair{n.leastPair()})})
	if err != nil {
		return errors.WithMessage(err, "a search could not start the network")
	}
	_, err = nn.NewFunction(shapes, func(s *nn.Scope) nn.Tree {
		given := nn.Map(started, func(_ nn.Kind, like *gorgonia.Node) *gorgonia.Node {
			return s.Fill(like.Dtype(), 0, like.Shape()...)
		})
		nn.AppendOnly(s, given.At(1), func(state nn.Tree) (next, output nn.Tree) {
			logits, _, next := n.objective.Network.Step(s, s.Fill(tensor.Int, float64(n.Task.Start), hypotheses), given.At(0), state)
			if want := (tensor.Shape{hypotheses, columns}); !slices.Equal(logits.Shape(), want) {
				nn.Failf("the logits have the shape %v, and the target's vocabulary needs %v", []int(logits.Shape()), []int(want))
			}
			return next, nn.Leaf(logits)
		})
		return nn.Tree{}
	}).Workspace(nn.Call{})
	return errors.WithMessagef(err, "a search could not step the network, with %d hypotheses of one sentence", hypotheses)
}
