package kernel

import (
	"math"
	"unsafe"
)

// The routines here read rows that may lie anywhere, from a list of pointers. A row has so many parts of one width, such
// as the heads of an attention. They take dotRows rows at a time, and fetch the next dotRows meanwhile. So the
// length of a list is a multiple of that, and its capacity has as many more pointers.

// dotRows is the number of rows that are read side by side.
const dotRows = 4

// inGroups fills out a list, which is not empty, to whole groups with its last row.
func inGroups[T Float](rows []*T) []*T {
	for last := rows[len(rows)-1]; len(rows)%dotRows != 0; {
		rows = append(rows, last)
	}
	return rows
}

// withAhead puts after the end of a list the first few of the rows that will be read next.
func withAhead[T Float](rows, next []*T) []*T {
	all := rows
	for j := range dotRows {
		all = append(all, next[min(j, len(next)-1)])
	}
	return all[:len(rows)]
}

// dotsGo sets dst [parts, len(rows)] to the products of each part of x with that part of each row.
func dotsGo[T Float](dst, x []T, rows []*T, parts, width int) {
	for j, row := range rows {
		for p := range parts {
			dst[p*len(rows)+j] = dotGo(x[p*width:][:width], unsafe.Slice(row, parts*width)[p*width:])
		}
	}
}

// mixGo adds to each part of x that part of each row in turn, times its weight in weights [parts, len(rows)].
func mixGo[T Float](value func(T) T) func(x, weights []T, rows []*T, parts, width int) {
	return func(x, weights []T, rows []*T, parts, width int) {
		for j, row := range rows {
			for i, v := range unsafe.Slice(row, parts*width) {
				x[i] += T(weights[i/width*len(rows)+j] * value(v)) //nolint:unconvert // keeps the addition from being fused
			}
		}
	}
}

// Narrow stores a key and a value, each with the 8 significant bits of a bfloat16, in one float32. The value takes the
// place of the key's last 16 bits. So the result is itself the key, but for those bits, and [NarrowValue] is the value.
func (s *Set[T]) Narrow(dst, keys, values []T) { s.narrow(dst, keys[:len(dst)], values[:len(dst)]) }

func narrowGo[T Float](dst, keys, values []T) {
	for i := range dst {
		key, value := math.Float32bits(float32(keys[i])), math.Float32bits(float32(values[i]))
		dst[i] = T(math.Float32frombits(key&0xffff0000 | (value+0x8000)>>16))
	}
}

// NarrowValue is the value in an element from [Set.Narrow].
func NarrowValue[T Float](x T) T { return T(math.Float32frombits(math.Float32bits(float32(x)) << 16)) }
