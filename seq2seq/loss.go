package seq2seq

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// Reduction is a set of flags that say over which axes a loss [batch, time] is added up, and by
// what the sum is divided. A divisor of zero gives zero. With no flag the weighted losses are returned.
type Reduction uint

// The Average flags divide by the sum of the weights, and the Sum flags, as in TensorFlow, by the
// number of weights that are not zero. The two kinds cannot be mixed.
const (
	AverageTime Reduction = 1 << iota
	AverageBatch
	SumTime
	SumBatch

	// Average gives a scalar: the mean per unit of weight.
	Average = AverageTime | AverageBatch
)

// LossOptions are the settings of [SequenceLoss].
type LossOptions struct {
	Reduction Reduction
	// Smoothing is the share of each target that is spread evenly over the vocabulary.
	Smoothing float64
}

// SequenceLoss is the cross-entropy, in nats, of logits [batch, time, vocabulary] against integer
// targets [batch, time]. weights [batch, time] may be bools, such as an [nn.SequenceMask]. Where a
// weight is zero, the logits and the target have no effect, even if they are NaN or out of range.
func SequenceLoss(logits, targets, weights *gorgonia.Node, options LossOptions) *gorgonia.Node {
	w := newWeighting(weights, logits)
	if logits.Dims() != 3 {
		nn.Failf("logits must be [batch, time, vocabulary], not %v", []int(logits.Shape()))
	}
	return w.reduce(nn.CrossEntropy(w.mask(logits), w.mask(targets), options.Smoothing), options.Reduction)
}

// L1Loss is [SequenceLoss] for real values [batch, time, ...]. The loss of a step is its mean absolute error.
func L1Loss(predictions, targets, weights *gorgonia.Node, reduction Reduction) *gorgonia.Node {
	return regressionLoss(predictions, targets, weights, reduction, nn.Abs)
}

// L2Loss is [L1Loss] with the mean squared error.
func L2Loss(predictions, targets, weights *gorgonia.Node, reduction Reduction) *gorgonia.Node {
	return regressionLoss(predictions, targets, weights, reduction, func(x *gorgonia.Node) *gorgonia.Node { return nn.Mul(x, x) })
}

func regressionLoss(predictions, targets, weights *gorgonia.Node, reduction Reduction, penalty func(*gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
	w := newWeighting(weights, predictions)
	if targets == nil || !slices.Equal(predictions.Shape(), targets.Shape()) {
		nn.Failf("predictions of shape %v need targets of that shape", []int(predictions.Shape()))
	}
	losses := penalty(w.mask(nn.Sub(predictions, targets)))
	for losses.Dims() > 2 {
		losses = nn.Mean(losses, -1)
	}
	return w.reduce(losses, reduction)
}

// weighting is float weights [batch, time], and where they are not zero.
type weighting struct{ weights, counted *gorgonia.Node }

func newWeighting(weights, predictions *gorgonia.Node) weighting {
	if predictions == nil || weights == nil || weights.Dims() != 2 {
		nn.Failf("a sequence's loss needs predictions, and weights of shape [batch, time]")
	}
	weights = nn.Cast(weights, predictions.Dtype())
	return weighting{weights, nn.Not(nn.Equal(weights, nn.Scalar(weights, 0)))}
}

// mask selects, and does not multiply, so that NaN stays out of the gradient too.
func (w weighting) mask(x *gorgonia.Node) *gorgonia.Node {
	return nn.WhereRows(w.counted, x, nn.Scalar(x, 0))
}

func (w weighting) reduce(losses *gorgonia.Node, r Reduction) *gorgonia.Node {
	const sum = SumTime | SumBatch
	if r&^Average != 0 && r&^sum != 0 {
		nn.Failf("a reduction must have only Average flags or only Sum flags")
	}
	total, divisor := nn.Mul(losses, w.weights), w.weights
	if r == 0 {
		return total
	}
	if r&sum != 0 {
		divisor = nn.Cast(w.counted, total.Dtype())
	}
	if r&(AverageTime|SumTime) != 0 {
		total, divisor = nn.Sum(total, 1), nn.Sum(divisor, 1)
	}
	if r&(AverageBatch|SumBatch) != 0 {
		total, divisor = nn.Sum(total, 0), nn.Sum(divisor, 0)
	}
	zero := nn.Scalar(total, 0)
	empty := nn.Equal(divisor, zero)
	return nn.Where(empty, zero, nn.Div(total, nn.Where(empty, nn.Scalar(total, 1), divisor)))
}
