package op

import (
	"slices"

	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// Cached stands for the earlier entries of a key/value cache in a step, whose graph must not depend on their
// number. It has no value: attention reads its operands, which say where the entries are. In a loop those are
//
//	slots    [capacity, Rows, Width]
//	filled   an int scalar
//
// and in a search, where rows share the entries of their ancestors,
//
//	pool     [entries, Width], of any length that the run is given
//	parents  ints [entries, 1]: the entry before each, or -1
//	last     ints [Rows]: each row's latest entry, or -1
//
// If the pool is half as wide as Width, its entries are each a [Narrow].
type Cached struct{ Rows, Width int }

func (c Cached) Infer(in []Type) Type { return in[0].Shaped(1, c.Rows, c.Width) }

const misusedCache = "inside a loop or a search, a step must give each cache to Attention.Step once, and do nothing else with it"

func (Cached) Eval(Type, []Array) (Array, error) { return Array{}, errors.New(misusedCache) }

// CacheOperands returns those of a [Cached] node, and nil for any other.
func CacheOperands(n *Node) []*Node {
	if _, ok := defOf(n).(Cached); ok {
		return Children(n)
	}
	return nil
}

// Appended returns the one entry [rows, width] by which next is longer than a [Cached] node.
func Appended(cached, next *Node) *Node {
	parts := Children(next)
	if defOf(next) != Def(Concat{Axis: 0}) || len(parts) != 2 || parts[0] != cached || !TypeOf(parts[1]).Equal(TypeOf(cached)) {
		Failf(misusedCache)
	}
	return Reshaped(parts[1], cached.Shape()[1:]...)
}

// CachedAttention is a step of [Attention] in a search. It takes a query [rows, width], the step's own entry
// [rows, 2·width], the bias, and the operands of [Cached]. An entry is a key and then a value.
type CachedAttention Attention

func (a CachedAttention) Infer(in []Type) Type {
	Attention(a).checkHeads(in[0], in[2])
	return in[0]
}

// Lineage lists the entries up to last, oldest first, in the memory of entries.
func Lineage(entries, parents []int, last int) []int {
	for entries = entries[:0]; last >= 0; last = parents[last] {
		entries = append(entries, last)
	}
	slices.Reverse(entries)
	return entries
}

func (a CachedAttention) Eval(out Type, in []Array) (Array, error) {
	if in[3].Last() == out.Last() {
		in = slices.Clone(in)
		in[1], in[3] = WidenEntries(NarrowEntries(in[1])), WidenEntries(in[3])
	}
	queries, own, pool, width := in[0].Floats(), in[1].Floats(), in[3].Floats(), out.Last()
	var result []float64
	for row, last := range in[5].Data.([]int) {
		var keys, values []float64
		add := func(entry []float64) {
			keys, values = append(keys, entry[:width]...), append(values, entry[width:2*width]...)
		}
		for _, entry := range Lineage(nil, in[4].Data.([]int), last) {
			add(pool[entry*2*width:])
		}
		add(own[row*2*width:])
		length, doubles := len(keys)/width, Type{Dtype: tensor.Float64}
		found, _ := Attention(a).Eval(doubles.Shaped(width), []Array{ // which has no error to return
			ArrayOf(queries[row*width:][:width], 1, 1, width), ArrayOf(keys, 1, length, width), ArrayOf(values, 1, length, width),
			in[2], ArrayOf([]int{length}, 1), ArrayOf([]float64{}, 1, 0),
		})
		result = append(result, found.Floats()...)
	}
	return FromNumbers(out, result), nil
}
