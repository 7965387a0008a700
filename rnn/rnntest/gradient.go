package rnntest

import (
	"math"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// checkGradients moves the input, and then each parameter, along a random direction. That covers
// all elements in two runs each, however large the cell is.
func checkGradients(s *subject) error {
	b := s.sequences(steps, allRows...)
	at, err := s.run(b)
	if err != nil {
		return err
	}
	err = s.compareSlope("the input", b.x, nn.Float64s(at.inputGradient), func(x []float64) (result, error) {
		moved := b
		moved.x = x
		return s.run(moved)
	})
	if err != nil {
		return err
	}
	for _, path := range s.store.Paths() {
		original, err := s.store.Get(path)
		if err != nil {
			return err
		}
		err = s.compareSlope(path, nn.Float64s(original), at.gradient(path), func(values []float64) (result, error) {
			if err := s.overwrite(path, values); err != nil {
				return result{}, err
			}
			return s.run(b)
		})
		if err != nil {
			return err
		}
		if err := s.overwrite(path, nn.Float64s(original)); err != nil {
			return err
		}
	}
	return nil
}

// compareSlope tries ever shorter distances, since a longer one may cross a kink, such as relu's.
func (s *subject) compareSlope(name string, point, gradient []float64, runAt func([]float64) (result, error)) error {
	direction := s.draw(len(point))
	var derived, measured float64
	for i, d := range direction {
		derived += d * gradient[i]
	}
	for _, distance := range []float64{1e-5, 1e-6, 1e-7} {
		ahead, err := runAt(added(point, distance, direction))
		if err != nil {
			return err
		}
		behind, err := runAt(added(point, -distance, direction))
		if err != nil {
			return err
		}
		measured = (ahead.cost - behind.cost) / (2 * distance)
		if math.Abs(derived-measured) <= 1e-5*(1+math.Abs(measured)) {
			return nil
		}
	}
	return errors.Errorf("the gradient of %s gives a slope of %.6g, but finite differences give %.6g; "+
		"look for a wrong SymDiff or an op that passes no gradient, and set BlocksGradient if that is on purpose", name, derived, measured)
}

// jitter moves the parameters off their initial values, whose zeros and ones can hide a fault.
func (s *subject) jitter() error {
	for _, path := range s.store.Paths() {
		value, err := s.store.Get(path)
		if err != nil {
			return err
		}
		values := nn.Float64s(value)
		if err := s.overwrite(path, added(values, 0.05, s.draw(len(values)))); err != nil {
			return err
		}
	}
	return nil
}

func (s *subject) overwrite(path string, values []float64) error {
	return s.store.Update(path, func(t *tensor.Dense) { copy(nn.Data[float64](t), values) })
}
