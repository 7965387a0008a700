// Package limits has the sizes that the whole toolkit agrees on, and the checks of a value against them.
package limits

import (
	"slices"
	"strings"

	"github.com/pkg/errors"
)

// The public constants of package translate say what these limit.
const (
	Tokens     = 1024
	Beam       = 1024
	Parameters = 500_000_000
)

// Seconds is the length of the longest clip that a model can hear at once.
const Seconds = 30

// Within refuses a setting that is out of range, or NaN.
func Within[T int | float64](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return errors.Errorf("%s must be from %v to %v, not %v", name, low, high, value)
}

// OneOf refuses a name that is not among the choices.
func OneOf(name, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return errors.Errorf("%s must be one of %s, not %q", name, strings.Join(choices, ", "), value)
}

// CheckThreads refuses a negative number of cores.
func CheckThreads(threads int) error {
	if threads < 0 {
		return errors.Errorf("threads must be 0, for all cores, or more, not %d", threads)
	}
	return nil
}
