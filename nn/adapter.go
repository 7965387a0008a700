package nn

import (
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
)

// Adapter computes the product of every [Linear] and [Dense] in a scope and below it.
type Adapter interface {
	// Product stands for x [..., inputs] times kernel [inputs, outputs]. s is the layer's scope, in
	// which the adapter may have parameters of its own.
	Product(s *Scope, x, kernel *gorgonia.Node) *gorgonia.Node
}

// WithAdapter returns the same scope with another adapter. The usual one, which nil means too, is the zero [LoRA].
func (s *Scope) WithAdapter(adapter Adapter) *Scope {
	changed := *s
	changed.adapter = adapter
	return &changed
}

// LoRA is low-rank adaptation (Hu et al., 2021). A layer gets two small factors beside its kernel, and computes
//
//	x·kernel + LoRAAlpha/rank · x·lora_down·lora_up
//
// The zero value uses the factors that the store has, and creates none. So a store that has been adapted needs
// no adapter to run. To train only the factors, see [Store.SetBase].
type LoRA struct {
	// Rank is that of new factors. A new lora_up is zero, so the layer starts as it was.
	Rank int
}

const (
	// LoRADown [inputs, rank] and LoRAUp [rank, outputs] name the factors in a layer's scope.
	LoRADown, LoRAUp = "lora_down", "lora_up"
	// LoRAAlpha, over the rank, scales the factors' product. The best learning rate then hardly depends on the rank.
	LoRAAlpha = 32
)

// Product implements [Adapter].
func (l LoRA) Product(s *Scope, x, kernel *gorgonia.Node) *gorgonia.Node {
	rank, inputs, outputs := l.Rank, Dim(kernel, 0), Dim(kernel, 1)
	if shape, exists := s.trace.store.Shape(joinPath(s.path, LoRADown)); exists && rank == 0 && len(shape) == 2 {
		rank = shape[1]
	}
	if rank == 0 {
		return MatMul(x, kernel)
	}
	down := s.Param(LoRADown, InitUniform(1/math.Sqrt(float64(inputs))), inputs, rank)
	up := s.Param(LoRAUp, InitConstant(0), rank, outputs)
	// As matrices, the two products are added with no pass of their own.
	shape := dims(x)
	rows := Reshape(x, op.Product(shape[:len(shape)-1]), inputs)
	shape[len(shape)-1] = outputs
	return Reshape(Add(MatMul(rows, kernel), MatMul(Scale(MatMul(rows, down), LoRAAlpha/float64(rank)), up)), shape...)
}

// garbage counts the weights of matrices that have been replaced. The collector does not see the memory of loaded
// ones, so left to itself it would let a model be held twice.
type garbage int

// add frees them, once there are enough.
func (g *garbage) add(weights int) {
	const enough = 16 << 20
	if *g += garbage(weights); *g >= enough {
		*g = 0
		runtime.GC()
	}
}

// MergeLoRA adds the product of each layer's factors to its kernel, and removes them, so that the store runs as fast as
// it did without. A kernel must be read only by [Linear] or [Dense]. An int8 kernel keeps its factors, because
// the sum would be rounded a second time, which loses small changes.
//
// A base is not changed: the store gets its own copy of each kernel, and is saved whole from now on.
func (s *Store) MergeLoRA() (err error) {
	defer op.Catch(&err)
	layers, err := s.adaptedLayers()
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.generation.Add(1)
	s.base = ""
	for path, p := range s.parameters {
		s.parameters[path] = p.Lender()
	}
	var replaced garbage
	for _, layer := range layers {
		kernel, down := s.parameters[layer+kernelName], s.parameters[layer+LoRADown]
		if kernel.Quantized != nil {
			continue
		}
		s.parameters[layer+kernelName] = kernel.PlusProduct(LoRAAlpha/float64(down.Type().Last()), down, s.parameters[layer+LoRAUp])
		delete(s.borrowed, layer+kernelName)
		delete(s.parameters, layer+LoRADown)
		delete(s.parameters, layer+LoRAUp)
		replaced.add(kernel.Type().Size())
	}
	return nil
}

// adaptedLayers returns the prefixes of the paths of the layers that have factors, and checks their shapes.
func (s *Store) adaptedLayers() (layers []string, err error) {
	for _, path := range s.Paths() {
		cut := strings.LastIndex(path, "/") + 1
		layer, name := path[:cut], path[cut:]
		if name != LoRADown && name != LoRAUp {
			continue
		}
		kernel, _ := s.Shape(layer + kernelName)
		down, _ := s.Shape(layer + LoRADown)
		up, _ := s.Shape(layer + LoRAUp)
		if len(kernel) != 2 || len(down) != 2 || down[0] != kernel[0] || down[1] < 1 || !slices.Equal(up, []int{down[1], kernel[1]}) {
			return nil, errors.Errorf("the factors %v and %v do not fit the parameter %q, of shape %v", down, up, layer+kernelName, kernel)
		}
		if name == LoRADown {
			layers = append(layers, layer)
		}
	}
	return layers, nil
}
