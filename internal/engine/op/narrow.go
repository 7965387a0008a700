package op

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"gorgonia.org/tensor"
)

// Narrow stores float32 keys and values in the room of one of them, each with the precision of a bfloat16. The result
// serves as the keys, and [NarrowValues] gives the values. Neither has a gradient: they are for a search.
type Narrow struct{}

func (Narrow) Infer(in []Type) Type {
	if in[0].Dtype != tensor.Float32 || !in[0].Equal(in[1]) {
		Failf("Narrow needs float32 keys and values of one shape, not %v and %v", in[0], in[1])
	}
	return in[0]
}

func (Narrow) Eval(out Type, in []Array) (Array, error) {
	narrow := NewArray(out)
	kernel.For[float32]().Narrow(narrow.Data.([]float32), in[0].Data.([]float32), in[1].Data.([]float32))
	return narrow, nil
}

// NarrowValues takes the values out of a [Narrow]. For a step's [Attention] the executor reads them where they lie.
type NarrowValues struct{}

func (NarrowValues) Infer(in []Type) Type { return Narrow{}.Infer([]Type{in[0], in[0]}) }

func (NarrowValues) Eval(out Type, in []Array) (Array, error) {
	values := NewArray(out)
	for i, x := range in[0].Data.([]float32) {
		values.Data.([]float32)[i] = kernel.NarrowValue(x)
	}
	return values, nil
}

// NarrowEntries is [Narrow] for the entries of a cache, each of which is a key and then a value.
func NarrowEntries(entries Array) Array {
	narrow := NewArray(entries.resized(entries.Rank()-1, entries.Last()/2))
	PutNarrow(narrow.Data.([]float32), entries)
	return narrow
}

// PutNarrow is [NarrowEntries] into dst.
func PutNarrow(dst []float32, entries Array) {
	width := entries.Last() / 2
	for entry := range slices.Chunk(entries.Data.([]float32), 2*width) {
		kernel.For[float32]().Narrow(dst[:width], entry, entry[width:])
		dst = dst[width:]
	}
}

// WidenEntries undoes [NarrowEntries], but for its rounding.
func WidenEntries(narrow Array) Array {
	entries := make([]float32, 0, 2*narrow.Size())
	for keys := range slices.Chunk(narrow.Data.([]float32), narrow.Last()) {
		entries = append(entries, keys...)
		for _, x := range keys {
			entries = append(entries, kernel.NarrowValue(x))
		}
	}
	return Array{narrow.resized(narrow.Rank()-1, 2*narrow.Last()), entries}
}
