package seq2seq

import (
	"context"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/kernel"
	"github.com/gorgoseq/gorgoseq/internal/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// Ensemble averages the probabilities of models that decode the same sentences into one
// vocabulary. Its alignments are those of the first.
func Ensemble(models ...Stepper) Stepper {
	if len(models) == 1 {
		return models[0]
	}
	return ensemble(slices.Clone(models))
}

type ensemble []Stepper

func (e ensemble) Step(ctx context.Context, ids []int) (mean Prediction, err error) {
	defer op.Catch(&err)
	if len(e) == 0 {
		return Prediction{}, errors.New("an ensemble needs at least one model")
	}
	logits := make([]*tensor.Dense, len(e))
	for i, model := range e {
		p, err := predict(ctx, model, ids)
		if err != nil {
			return Prediction{}, errors.WithMessagef(err, "model %d of the ensemble", i+1)
		}
		if i == 0 {
			mean = p
		}
		if p.vocabulary() != mean.vocabulary() || p.Logits.Dtype() != mean.Logits.Dtype() {
			return Prediction{}, errors.Errorf("model %d of the ensemble predicts %d tokens in %v, but the first %d in %v",
				i+1, p.vocabulary(), p.Logits.Dtype(), mean.vocabulary(), mean.Logits.Dtype())
		}
		logits[i] = p.Logits
	}
	if mean.Logits.Dtype() == tensor.Float64 {
		mean.Logits = logOfSummedProbabilities[float64](logits)
	} else {
		mean.Logits = logOfSummedProbabilities[float32](logits)
	}
	return mean, nil
}

// logOfSummedProbabilities overwrites its operands.
func logOfSummedProbabilities[T kernel.Float](logits []*tensor.Dense) *tensor.Dense {
	set, shape := kernel.For[T](), logits[0].Shape()
	var total []T
	for i, member := range logits {
		values := nn.Data[T](member)
		for row := range slices.Chunk(values, shape[1]) {
			set.Softmax(row, row)
		}
		if i == 0 {
			total = values
		} else {
			set.Add(total, total, values)
		}
	}
	set.Log(total, total)
	return nn.NewTensor(total, shape...)
}

func (e ensemble) Keep(rows []int, width int) error {
	for _, model := range e {
		if err := model.Keep(rows, width); err != nil {
			return err
		}
	}
	return nil
}
