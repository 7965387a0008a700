package pretrained

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/internal/mel"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/transformer"
	"github.com/pkg/errors"
)

// maxParameters are as many as a model file can hold as float32.
const maxParameters = 2_000_000_000

// shapes returns those of the model's parameters, by path. It allocates none.
func (b blueprint) shapes() (map[string][]int, error) {
	task, pair := seq2seq.Task{SourceVocabulary: b.sourceVocabulary, TargetVocabulary: b.targetVocabulary}, seq2seq.Pair{Source: []int{0}}
	if b.sound != nil {
		if err := limits.Within("num_mel_bins", b.sound.Bins, 1, mel.MaxBins); err != nil {
			return nil, err
		}
		task.FrameWidth, pair.Frames = b.sound.Bins, seq2seq.Frames{Values: make([]float32, b.sound.Bins), Width: b.sound.Bins}
	}
	network, err := b.model.Network(task)
	if err != nil {
		return nil, err
	}
	store, objective := nn.NewStore(nn.StoreOptions{ShapesOnly: true}), seq2seq.Objective{Network: network}
	trace := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		objective.Loss(s)
		return nn.Tree{}
	})
	if _, err := trace.Workspace(nn.Call{Feed: objective.Feed([]seq2seq.Pair{pair})}); err != nil {
		return nil, err
	}
	shapes, parameters := map[string][]int{}, 0
	for _, path := range store.Paths() {
		shapes[path], _ = store.Shape(path)
		parameters += op.Product(shapes[path])
	}
	if parameters > maxParameters {
		return nil, errors.Errorf("the model has %d million parameters, and the limit is %d million", parameters/1e6, int(maxParameters/1e6))
	}
	return shapes, nil
}

// build returns the model and its weights. It reads none until the checkpoint is known to have just those that it needs.
func (b blueprint) build(c *checkpoint) (transformer.Model, *nn.Store, error) {
	outside := b.tie(c)
	shapes, err := b.shapes()
	if err != nil {
		return b.model, nil, err
	}
	names := map[string]string{} // by path
	for path := range shapes {
		names[path] = cmp.Or(outside[path], b.modules.tensorName(path))
	}
	if err := c.checkNames(slices.Sorted(maps.Values(names)), b.unused); err != nil {
		return b.model, nil, err
	}
	store := nn.NewStore(nn.StoreOptions{})
	for _, path := range slices.Sorted(maps.Keys(shapes)) {
		t := c.tensors[names[path]]
		if err := b.adopt(store, path, shapes[path], t.View); err != nil {
			return b.model, nil, errors.Wrapf(err, "%s: weight %q", t.file, t.name)
		}
	}
	return b.model, store, nil
}

// checkNames refuses a checkpoint that lacks a needed tensor, or has one that is neither needed nor spare.
func (c *checkpoint) checkNames(needed, spare []string) error {
	if missing := slices.DeleteFunc(slices.Clone(needed), c.has); len(missing) > 0 {
		return errors.Errorf("the weights lack %s, which the model of %s needs", some(missing), configFile)
	}
	var unused []string
	for name, t := range c.tensors {
		if !slices.Contains(needed, name) && !slices.Contains(spare, name) {
			unused = append(unused, t.name)
		}
	}
	if len(unused) > 0 {
		return errors.Errorf("the weights have %s, which the model of %s does not use", some(unused), configFile)
	}
	return nil
}

// some names the first of a list in sorted order, and counts the rest.
func some(names []string) string {
	if len(names) == 1 {
		return fmt.Sprintf("%.200q", names[0])
	}
	return fmt.Sprintf("%.200q and %d more", slices.Min(names), len(names)-1)
}

// storedShape is the one that PyTorch has for a parameter.
func (b blueprint) storedShape(parameter string, shape []int) []int {
	stored := slices.Clone(shape)
	switch {
	case path.Base(parameter) == "kernel": // [outputs, inputs] or, for a convolution, [outputs, inputs, steps]
		slices.Reverse(stored)
	case path.Base(parameter) == "positions":
		stored[0] += b.spareRows
	case parameter == "output/bias":
		stored = []int{1, shape[0]}
	}
	return stored
}

// adopt reads a tensor straight into the layout of its parameter.
func (b blueprint) adopt(store *nn.Store, parameter string, shape []int, view tensorfile.View) error {
	if stored := b.storedShape(parameter, shape); !slices.Equal(view.Shape, stored) {
		return errors.Errorf("its shape is %v, and the model of %s needs %v", view.Shape, configFile, stored)
	}
	switch path.Base(parameter) {
	case "kernel":
		view = view.Transposed()
	case "positions":
		view = view.Rows(b.spareRows, shape[0])
	}
	values := make([]float32, op.Product(shape))
	if err := view.Read(values); err != nil {
		return err
	}
	if !xslices.AreFinite(values) {
		return errors.New("it holds NaN or an infinity: the checkpoint is damaged, or its training diverged")
	}
	return store.Adopt(parameter, nn.NewTensor(values, shape...))
}
