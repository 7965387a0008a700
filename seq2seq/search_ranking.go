package seq2seq

import (
	"math"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/kernel"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// bandLogits is about the least work that is worth handing to another thread.
const bandLogits = 512

// ranking holds a few choices for each row, with their log-probabilities. It reads raw logits, so
// no log-softmax of the whole vocabulary is ever stored.
type ranking struct {
	rows, depth int
	ids         []int     // [rows, depth]
	scores      []float64 // [rows, depth]; -Inf for a token that cannot be chosen
}

// at returns a row's choice of some rank. Past the last, the score is -Inf.
func (r *ranking) at(row, rank int) (id int, score float64) {
	if rank >= r.depth {
		return 0, math.Inf(-1)
	}
	return r.ids[row*r.depth+rank], r.scores[row*r.depth+rank]
}

// rank chooses the likeliest tokens of each row, best first. It overwrites the banned logits.
func (r *ranking) rank(logits *tensor.Dense, banned []int, depth, threads int) error {
	if logits.Dtype() == tensor.Float64 {
		return choose(r, logits, banned, depth, threads, likeliest[float64])
	}
	return choose(r, logits, banned, depth, threads, likeliest[float32])
}

func likeliest[T kernel.Float](ids []int, logits []T, _ int) { kernel.TopK(ids, logits) }

// draw samples one token for each row, given a uniform draw for it. It overwrites the banned logits.
func (r *ranking) draw(logits *tensor.Dense, banned []int, temperature float64, threads int, uniform func(row int) float64) error {
	if logits.Dtype() == tensor.Float64 {
		return choose(r, logits, banned, 1, threads, sampler[float64](temperature, uniform))
	}
	return choose(r, logits, banned, 1, threads, sampler[float32](temperature, uniform))
}

func sampler[T kernel.Float](temperature float64, uniform func(row int) float64) func([]int, []T, int) {
	return func(ids []int, logits []T, row int) {
		largest := float64(kernel.For[T]().Largest(logits))
		weights := make([]float64, len(logits))
		for i, logit := range logits {
			weights[i] = math.Exp((float64(logit) - largest) / temperature)
		}
		ids[0] = drawIndex(weights, uniform(row))
	}
}

// drawIndex turns a draw from [0, 1) into an index, in proportion to weights that need not add up
// to one. However the sums round, it picks a positive weight if there is one.
func drawIndex(weights []float64, uniform float64) int {
	total := 0.0
	for _, weight := range weights {
		total += weight
	}
	remaining, chosen := float64(uniform*total), 0
	for i, weight := range weights {
		if weight > 0 {
			chosen = i
			if remaining -= weight; remaining < 0 {
				break
			}
		}
	}
	return chosen
}

// choose fills r with the ids that pick selects from each row, and their log-probabilities.
func choose[T kernel.Float](r *ranking, logits *tensor.Dense, banned []int, depth, threads int, pick func(ids []int, logits []T, row int)) error {
	values, vocabulary := nn.Data[T](logits), logits.Shape()[1]
	r.rows, r.depth = logits.Shape()[0], min(depth, vocabulary)
	size := r.rows * r.depth
	r.ids, r.scores = slices.Grow(r.ids[:0], size)[:size], slices.Grow(r.scores[:0], size)[:size]

	set := kernel.For[T]()
	kernel.Bands(threads, r.rows, bandLogits/vocabulary, func(from, to int) {
		for row := from; row < to; row++ {
			line := values[row*vocabulary:][:vocabulary]
			logTotal := float64(set.LogSumExp(line))
			for _, id := range banned {
				line[id] = T(math.Inf(-1))
			}
			ids := r.ids[row*r.depth:][:r.depth]
			pick(ids, line, row)
			for rank, id := range ids {
				r.scores[row*r.depth+rank] = logProbability(float64(line[id]), logTotal)
			}
		}
	})
	if slices.ContainsFunc(r.scores, math.IsNaN) {
		return errors.WithStack(errNotFinite)
	}
	return nil
}

var errNotFinite = errors.New("the model's logits hold NaN or +Inf")

// logProbability is NaN if the row holds NaN or +Inf, and -Inf if it holds nothing but -Inf.
func logProbability(logit, logTotal float64) float64 {
	switch {
	case math.IsInf(logTotal, 1):
		return math.NaN()
	case math.IsInf(logTotal, -1):
		return logTotal
	}
	return logit - logTotal
}
