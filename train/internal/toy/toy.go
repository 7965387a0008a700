// Package toy is a small tagging task with dropout and an embedding, for the tests of train and train/mpi.
package toy

import (
	"math"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

const (
	vocabulary = 40
	classes    = 3
	width      = 4
)

// Data is a number of sequences of 1 to 4 tokens. A token's class is its id modulo 3.
type Data int

// Len counts the sequences.
func (d Data) Len() int { return int(d) }

// Lengths gives a sequence's length.
func (Data) Lengths(example int) (major, minor int) { return example%4 + 1, 0 }

// Feed pads the sequences to the longest.
func (d Data) Feed(examples []int, _ int) (nn.Feed, error) {
	lengths, steps := make([]int, len(examples)), 0
	for row, example := range examples {
		lengths[row], _ = d.Lengths(example)
		steps = max(steps, lengths[row])
	}
	ids, tags := make([]int, len(examples)*steps), make([]int, len(examples)*steps)
	for row, example := range examples {
		for t := range lengths[row] {
			id := (7*example + 11*t) % vocabulary
			ids[row*steps+t], tags[row*steps+t] = id, id%classes
		}
	}
	return nn.Feed{
		"ids":     nn.NewTensor(ids, len(examples), steps),
		"tags":    nn.NewTensor(tags, len(examples), steps),
		"lengths": nn.NewTensor(lengths, len(examples)),
	}, nil
}

// Loss is the cross-entropy of the tags, with the number of tokens.
func Loss(s *nn.Scope) (sum, weight *gorgonia.Node) {
	ids := s.Input("ids")
	x := nn.Dropout(s.In("dropout"), nn.Gather(s.Param("embedding", nil, vocabulary, width), ids), 0.2)
	losses := nn.CrossEntropy(nn.Dense(s.In("output"), classes, nn.Tanh(x)), s.Input("tags"), 0)
	mask := nn.Cast(nn.SequenceMask(s.Input("lengths"), nn.Dim(ids, 1)), s.Dtype())
	return nn.SumAll(nn.Mul(losses, mask)), nn.SumAll(mask)
}

// Weights lists all of a store's weights, in the order of their paths.
func Weights(store *nn.Store) []float64 {
	var weights []float64
	for _, path := range store.Paths() {
		value, _ := store.Get(path) // the path is the store's own
		weights = append(weights, nn.Float64s(value)...)
	}
	return weights
}

// Distance is the largest difference between two lists of weights. It is +Inf if they are empty,
// of unequal length, or hold NaN.
func Distance(a, b []float64) float64 {
	distance := 0.0
	for i := range min(len(a), len(b)) {
		distance = max(distance, math.Abs(a[i]-b[i]))
	}
	if len(a) == 0 || len(a) != len(b) || math.IsNaN(distance) {
		return math.Inf(1)
	}
	return distance
}
