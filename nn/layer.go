package nn

import (
	"math"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"gorgonia.org/gorgonia"
)

// Linear joins its inputs [..., width] on the last axis and multiplies them by the parameter
// "kernel" [total width, units], through the scope's [Adapter].
func Linear(s *Scope, units int, inputs ...*gorgonia.Node) *gorgonia.Node {
	x := Concat(-1, inputs...)
	kernel := s.Param(kernelName, nil, Dim(x, -1), units)
	if s.adapter == nil {
		return LoRA{}.Product(s, x, kernel)
	}
	return s.adapter.Product(s, x, kernel)
}

const kernelName = "kernel"

// Dense is [Linear] plus the parameter "bias" [units], which starts at zero.
func Dense(s *Scope, units int, inputs ...*gorgonia.Node) *gorgonia.Node {
	return Add(Linear(s, units, inputs...), s.Param("bias", InitConstant(0), units))
}

// LayerNorm is [LayerNormEpsilon] with TensorFlow 1's epsilon, 1e-12.
func LayerNorm(s *Scope, x *gorgonia.Node) *gorgonia.Node { return LayerNormEpsilon(s, x, 1e-12) }

// LayerNormEpsilon is (x - mean) / sqrt(variance + epsilon) * gamma + beta, along the last axis of x.
// The parameter "gamma" starts at one, and "beta" at zero. PyTorch's default epsilon is 1e-5.
func LayerNormEpsilon(s *Scope, x *gorgonia.Node, epsilon float64) *gorgonia.Node {
	scaled := normalize(s, op.Normalize{Epsilon: epsilon, Centre: true}, x)
	return Add(scaled, s.Param("beta", InitConstant(0), Dim(x, -1)))
}

// RMSNorm is x / sqrt(mean(x²) + epsilon) * gamma, along the last axis of x.
// The parameter "gamma" starts at one.
func RMSNorm(s *Scope, x *gorgonia.Node, epsilon float64) *gorgonia.Node {
	return normalize(s, op.Normalize{Epsilon: epsilon}, x)
}

func normalize(s *Scope, def op.Normalize, x *gorgonia.Node) *gorgonia.Node {
	return Mul(op.Apply(def, x), s.Param("gamma", InitConstant(1), Dim(x, -1)))
}

// L2Normalize scales each line of the last axis of x to the length 1: x / sqrt(sum(x²) + epsilon).
func L2Normalize(x *gorgonia.Node, epsilon float64) *gorgonia.Node {
	width := float64(Dim(x, -1))
	return Scale(op.Apply(op.Normalize{Epsilon: epsilon / width}, x), 1/math.Sqrt(width))
}

// Activation names an elementwise function, so that settings that hold one can be saved.
// The empty name stands for the default of the part that holds it.
type Activation string

// The activations.
const (
	ActivationNone     Activation = "none"
	ActivationTanh     Activation = "tanh"
	ActivationRelu     Activation = "relu"
	ActivationSigmoid  Activation = "sigmoid"
	ActivationSiLU     Activation = "silu"
	ActivationGELU     Activation = "gelu"
	ActivationGELUTanh Activation = "gelu-tanh"
)

// Apply applies the activation. The empty one is [ActivationNone].
func (a Activation) Apply(x *gorgonia.Node) *gorgonia.Node {
	if a == "" || a == ActivationNone {
		return x
	}
	if activations[a] == nil {
		Failf("unknown activation %q; use none, tanh, relu, sigmoid, silu, gelu or gelu-tanh", string(a))
	}
	return activations[a](x)
}

var activations = map[Activation]func(*gorgonia.Node) *gorgonia.Node{
	ActivationTanh: Tanh, ActivationRelu: Relu, ActivationSigmoid: Sigmoid,
	ActivationSiLU: SiLU, ActivationGELU: GELU, ActivationGELUTanh: GELUTanh,
}
