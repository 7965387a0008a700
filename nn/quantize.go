package nn

import (
	"maps"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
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
//
// A matrix that is not finite is an error, which leaves those before it converted.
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
	defer s.generation.Add(1)
	var replaced garbage
	for _, path := range slices.Sorted(maps.Keys(s.parameters)) {
		p := s.parameters[path]
		if t := p.Type(); t.Rank() != 2 || min(t.Lead(), t.Last()) < 2 || p.Quantized != nil {
			continue
		}
		// Reading a loaded matrix moves it to the heap, beside any packed form. So each is checked only in its turn.
		if !xslices.AreFinite(p.Read().Data.([]float32)) {
			return errors.Errorf("parameter %q is not finite", path)
		}
		byRow, known := p.ScalesByRow()
		if !known {
			byRow = strings.HasSuffix(path, "embedding")
		}
		s.parameters[path] = p.Quantize(byRow)
		delete(s.borrowed, path)
		replaced.add(p.Type().Size())
	}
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
