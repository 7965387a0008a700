package nn

import (
	"math"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/op"
	"github.com/pkg/errors"
)

// Quantize converts every matrix to int8, for inference: the store shrinks to a quarter, and
// products with those matrices scale their other operand row by row and run on integers.
// A matrix whose path ends in "embedding" has one scale per row, and any other one per column.
// The store cannot be trained afterwards.
func (s *Store) Quantize() (err error) {
	defer op.Catch(&err)
	if s.options.Float64 {
		return errors.New("only a float32 store can be quantised")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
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
		s.parameters[path] = s.parameters[path].Quantize(strings.HasSuffix(path, "embedding"))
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
