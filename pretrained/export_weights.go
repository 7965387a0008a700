package pretrained

import (
	"cmp"
	"path"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/transformer"
	"github.com/pkg/errors"
)

// tensors undoes [blueprint.build]: it returns a model's weights with the names and the layouts of PyTorch.
func (b blueprint) tensors(file *modelfile.Model) (map[string]tensorfile.Tensor, error) {
	m := file.Network.Architecture.(transformer.Model)
	outside := b.savedNames(m)
	b.model = m
	shapes, err := b.shapes()
	if err != nil {
		return nil, err
	}
	tensors := map[string]tensorfile.Tensor{}
	for _, parameter := range file.Store.Paths() {
		if shapes[parameter] == nil {
			return nil, errors.Errorf("Transformers has no place for the weight %q", parameter)
		}
		value, err := file.Store.Get(parameter)
		if err != nil {
			return nil, err
		}
		names := outside[parameter]
		if names == nil {
			names = []string{b.body + b.modules.tensorName(parameter)}
		}
		t := b.stored(parameter, shapes[parameter], nn.Data[float32](value))
		for _, name := range names {
			tensors[name] = t
		}
	}
	if b.savesSinusoids {
		for _, name := range sinusoidTables {
			tensors[b.body+name] = sinusoids(m.PositionLimit, m.Width)
		}
	}
	return tensors, nil
}

// savedNames undoes [blueprint.tie]. A matrix has as few names as Transformers needs to find it in all its places.
func (b blueprint) savedNames(m transformer.Model) map[string][]string {
	shared, source, target := b.body+sharedEmbedding, b.body+sourceEmbedding, b.body+targetEmbedding
	embedding := []string{target}
	switch isT5 := b.body == ""; { // T5 ties its embeddings to the shared one even if its output layer is untied
	case m.TieSource && (m.TieOutput || isT5):
		embedding = []string{shared}
	case m.TieSource:
		embedding = []string{shared, source, target}
	case b.model.TieSource:
		embedding = []string{shared, target}
	}
	return map[string][]string{
		"source_embedding": {source}, "target_embedding": embedding,
		"output/kernel": {cmp.Or(b.outputKernel, usualOutputKernel)}, "output/bias": {outputBias},
	}
}

// stored undoes [blueprint.adopt].
func (b blueprint) stored(parameter string, shape []int, values []float32) tensorfile.Tensor {
	switch path.Base(parameter) {
	case "kernel":
		values = withAxesReversed(values, shape)
	case "positions":
		values = slices.Concat(make([]float32, b.spareRows*shape[1]), values)
	}
	return tensorfile.Tensor{Shape: b.storedShape(parameter, shape), Data: values}
}

// withAxesReversed transposes a matrix, or swaps the first and the last axis of a convolution's kernel.
func withAxesReversed(values []float32, shape []int) []float32 {
	first, last := shape[0], shape[len(shape)-1]
	reversed, middle := make([]float32, len(values)), len(values)/(first*last)
	for i := range first {
		for j := range middle {
			for k, x := range values[(i*middle+j)*last:][:last] {
				reversed[(k*middle+j)*first+i] = x
			}
		}
	}
	return reversed
}
