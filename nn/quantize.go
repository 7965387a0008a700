package nn

import (
	"math"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/pkg/errors"
)

// Quantize converts every matrix to int8, for inference: the store shrinks to a quarter, and
// products with those matrices scale their other operand row by row and run on integers.
// The store cannot be trained afterwards, but it can be the base of one that is: see [Store.SetBase].
//
// A matrix gets one scale per column if the functions that have run on the store multiply by it,
// and one per row if they multiply by its transpose or only look up its rows. So run a loaded model
// once first. Otherwise the scales are by row only if the path ends in "embedding"; a wrong guess
// can cost accuracy. A matrix gets scales on the other axis too if some input's weights are all small.
func (s *Store) Quantize() (err error) {
	defer op.Catch(&err)
	if s.options.Float64 {
		return errors.New("only a float32 store can be quantised")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.base != "" {
		return errors.New("a store with a base cannot be quantised: call MergeLoRA first")
	}
	var matrices []string
	for path, p := range s.parameters {
		if t := p.Type(); t.Rank() != 2 || min(t.Lead(), t.Last()) < 2 || p.Quantized != nil {
			continue
		}
		if slices.ContainsFunc(p.Read().Data.([]float32), notFinite) {
			return errors.Errorf("parameter %q is not finite", path)
		}
		matrices = append(matrices, path)
	}
	for _, path := range matrices {
		byRow, known := s.parameters[path].ScalesByRow()
		if !known {
			byRow = strings.HasSuffix(path, "embedding")
		}
		s.parameters[path] = s.parameters[path].Quantize(byRow)
		delete(s.borrowed, path)
	}
	s.generation.Add(1)
	return nil
}

// Quantized reports whether any matrix is held as int8.
func (s *Store) Quantized() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.parameters {
		if p.Quantized != nil {
			return true
		}
	}
	return false
}

func notFinite(x float32) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) }
