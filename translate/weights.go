package translate

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// maxWidth bounds every axis of a parameter but a vocabulary's, and so the memory that a token takes.
const maxWidth = 1 << 16

// trace builds the whole network without running it. That fills a new store, and shows whether a
// loaded one has the weights that the network needs.
func (n network) trace(store *nn.Store) error {
	source := []int{n.task.End}
	_, err := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		n.loss(s)
		return nn.Tree{}
	}).Workspace(nn.Call{Feed: n.feed([]seq2seq.Pair{{Source: source}}, [][]int{source})}) // a run would show this pair to any watches
	return err
}

// checkSize refuses a network that is too large, from its parameters' shapes and before any is allocated.
func (n network) checkSize(mostParameters int) error {
	shapes := nn.NewStore(nn.StoreOptions{ShapesOnly: true})
	one := n
	one.members = 1
	if err := one.trace(shapes); err != nil {
		return err
	}
	if count := n.members * countParameters(shapes); count > mostParameters {
		return errors.Errorf("the model would have about %d million parameters, and the limit is %d million",
			count/1_000_000, mostParameters/1_000_000)
	}
	isTooWide := func(length int) bool {
		return length > maxWidth && length != n.task.SourceVocabulary && length != n.task.TargetVocabulary
	}
	for _, path := range shapes.Paths() {
		if shape, _ := shapes.Shape(path); slices.ContainsFunc(shape, isTooWide) {
			return errors.Errorf("parameter %q would have the shape %v, and the limit of a width is %d", path, shape, maxWidth)
		}
	}
	return nil
}

func countParameters(store *nn.Store) (count int) {
	for _, path := range store.Paths() {
		shape, _ := store.Shape(path)
		count += tensor.ProdInts(shape)
	}
	return count
}

// inherit copies another store's parameters into the leading corners of the model's own, which
// are larger where a vocabulary has grown.
func (m *Model) inherit(from *nn.Store) error {
	for _, path := range m.store.Paths() {
		old, err := from.Get(path)
		if err != nil {
			return err
		}
		fits := false
		err = m.store.Update(path, func(own *tensor.Dense) {
			if fits = old.Dtype() == own.Dtype() && isCorner(old.Shape(), own.Shape()); fits {
				copyCorner(nn.Data[float32](own), own.Shape(), nn.Data[float32](old), old.Shape())
			}
		})
		if err == nil && !fits {
			err = errors.Errorf("parameter %q, of shape %v, does not fit the network", path, old.Shape())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isCorner(small, large []int) bool {
	return slices.EqualFunc(small, large, func(a, b int) bool { return a <= b })
}

func copyCorner(to []float32, toShape []int, from []float32, fromShape []int) {
	if len(fromShape) <= 1 || len(from) == 0 {
		copy(to, from)
		return
	}
	toStep, fromStep := len(to)/toShape[0], len(from)/fromShape[0]
	for i := range fromShape[0] {
		copyCorner(to[i*toStep:(i+1)*toStep], toShape[1:], from[i*fromStep:(i+1)*fromStep], fromShape[1:])
	}
}
