// Package xslices has the few loops over slices that package slices lacks.
package xslices

import (
	"math"
	"slices"
)

// Map returns f of each item, in order. The result is never nil.
func Map[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// Count returns the number of items for which holds is true.
func Count[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

// Range returns the integers from first up to end, which is left out.
func Range(first, end int) []int {
	numbers := make([]int, max(end-first, 0))
	for i := range numbers {
		numbers[i] = first + i
	}
	return numbers
}

// AreFinite reports whether no value is NaN or infinite.
func AreFinite(values []float32) bool {
	return !slices.ContainsFunc(values, func(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) })
}
