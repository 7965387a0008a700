package conformance

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// hugelyNegative is the bound below which a score means "impossible". Its exact
// value depends on the precision.
const hugelyNegative = -1e30

// differences describes each way in which a runner's answer is not the case's.
func (c *testCase) differences(got results, err error) []string {
	if refusal, ok := c.Error["case"]; ok {
		if err == nil {
			return []string{"accepted, although " + refusal.Reason}
		}
		return nil
	}
	if err != nil {
		return []string{fmt.Sprintf("refused: %v", err)}
	}

	var found []string
	for place, refusal := range c.Error {
		if step, _ := strconv.Atoi(place); got.Refused[step] == nil {
			found = append(found, fmt.Sprintf("step %s was accepted, although %s", place, refusal.Reason))
		}
	}
	for step, err := range got.Refused {
		if _, expected := c.Error[strconv.Itoa(step)]; err != nil && !expected {
			found = append(found, fmt.Sprintf("step %d was refused: %v", step, err))
		}
	}
	compare := func(group string, got, want tensors) {
		for _, name := range slices.Sorted(maps.Keys(want)) {
			if strings.Contains(name, "quirk/") {
				continue
			}
			if err := c.compare(name, got[name], want[name]); err != nil {
				found = append(found, fmt.Sprintf("%s %s: %v", group, name, err))
			}
		}
	}
	compare("output", got.Outputs, c.Outputs)
	compare("gradient", got.Grads, c.Grads)
	return found
}

// compare checks shape and elements. Integers of any width may stand for each
// other; floats must have the precision of the run.
func (c *testCase) compare(name string, got, want *tensor.Dense) error {
	if got == nil {
		return errors.New("missing")
	}
	if !slices.Equal(got.Shape(), want.Shape()) {
		return errors.Errorf("shape %v, want %v", []int(got.Shape()), []int(want.Shape()))
	}
	dtype := want.Dtype()
	if c.narrowed && dtype == tensor.Float64 {
		dtype = tensor.Float32
	}
	switch {
	case isInteger(got) && isInteger(want):
		return firstDifference(numbers[int64](got), numbers[int64](want), equal)
	case got.Dtype() != dtype:
		return errors.Errorf("dtype %v, want %v", got.Dtype(), dtype)
	case dtype == tensor.Float32 || dtype == tensor.Float64:
		wanted := numbers[float64](want)
		return firstDifference(numbers[float64](got), wanted, c.closeness(name, dtype, wanted))
	}
	return firstDifference(elements[any](got), elements[any](want), equal)
}

// closeness returns the test for one element of the tensor wanted.
func (c *testCase) closeness(name string, dtype tensor.Dtype, wanted []float64) func(got, want float64) bool {
	tolerance := 1e-7
	if dtype == tensor.Float32 {
		tolerance = 1e-4
	} else if c.lengthPenalty && strings.HasSuffix(name, "scores") {
		tolerance = 1e-6
	}
	var magnitude float64
	for _, v := range wanted {
		if math.Abs(v) < -hugelyNegative {
			magnitude = max(magnitude, math.Abs(v))
		}
	}
	return func(got, want float64) bool {
		switch {
		case math.IsNaN(want):
			return math.IsNaN(got)
		case math.IsInf(want, 0):
			return got == want
		case c.narrowed && want < hugelyNegative:
			return got < hugelyNegative
		case c.narrowed:
			// Rounding errors follow the largest terms of a sum, not its result.
			return math.Abs(got-want) <= tolerance*(0.1+magnitude)
		}
		return math.Abs(got-want) <= tolerance*(1+math.Abs(want))
	}
}

func isInteger(value *tensor.Dense) bool {
	return slices.Contains([]tensor.Dtype{tensor.Int, tensor.Int32, tensor.Int64}, value.Dtype())
}

func equal[T comparable](a, b T) bool { return a == b }

func firstDifference[T any](got, want []T, same func(got, want T) bool) error {
	for i := range want {
		if !same(got[i], want[i]) {
			return errors.Errorf("element %d of %d is %v, want %v", i, len(want), got[i], want[i])
		}
	}
	return nil
}

func TestComparisonNoticesDifferences(t *testing.T) {
	vector := func(v ...float64) *tensor.Dense { return dense([]int{len(v)}, v) }
	for name, test := range map[string]struct {
		got, want      *tensor.Dense
		narrowed, same bool
	}{
		"close":           {got: vector(1 + 1e-7), want: vector(1), same: true},
		"far":             {got: vector(1 + 3e-7), want: vector(1)},
		"NaN":             {got: vector(math.NaN()), want: vector(1)},
		"finite for -Inf": {got: vector(-1e300), want: vector(math.Inf(-1))},
		"missing":         {want: vector(1)},
		"scalar":          {got: dense(nil, []float64{1}), want: vector(1)},
		"empty":           {got: vector(), want: vector(), same: true},
		"empty, reshaped": {got: dense([]int{0, 2}, []bool{}), want: dense([]int{2, 0}, []bool{})},
		"integer widths":  {got: dense(nil, []int{7}), want: dense(nil, []int32{7}), same: true},
		"last bit":        {got: dense(nil, []int64{1 << 62}), want: dense(nil, []int64{1<<62 + 1})},
		"strings":         {got: dense(nil, []string{"a"}), want: dense(nil, []string{"b"})},
		"not narrowed":    {got: vector(1), want: vector(1), narrowed: true},
		"scaled":          {got: dense([]int{2}, []float32{100, 0.005}), want: vector(100, 0), narrowed: true, same: true},
		"beside filler":   {got: dense([]int{2}, []float32{-3e38, 1}), want: vector(-1e308, 0), narrowed: true},
	} {
		c := testCase{Grads: tensors{"x": test.want}, narrowed: test.narrowed}
		if found := c.differences(results{Grads: tensors{"x": test.got}}, nil); (len(found) == 0) != test.same {
			t.Errorf("%s: found %q", name, found)
		}
	}

	c := testCase{Error: map[string]struct{ Reason string }{"1": {}}}
	if found := c.differences(results{Refused: map[int]error{2: errors.New("no")}}, nil); len(found) != 2 {
		t.Errorf("a refusal at the wrong step: found %q", found)
	}
}

func TestEveryCaseDecodesAndEqualsItself(t *testing.T) {
	for _, path := range caseFiles(t) {
		for _, c := range readCases(t, path) {
			c.Error = nil
			if found := c.differences(results{Outputs: c.Outputs, Grads: c.Grads}, nil); len(found) > 0 {
				t.Errorf("%s/%s: %q", c.Kind, c.Name, found)
			}
		}
	}
}
