package conformance

import (
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/train"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func init() { registerNumeric("optimizer", runOptimizer) }

// optimizerConfig is the part of a config that describes training.
type optimizerConfig struct {
	Steps     int
	ClipNorm  float64 `json:"clip_norm"`
	Optimizer struct {
		Type                                   string
		Rate                                   float64 `json:"learning_rate"`
		Initial                                float64 `json:"initial_accumulator_value"`
		Nesterov                               bool    `json:"use_nesterov"`
		Momentum, Decay, Beta1, Beta2, Epsilon float64
		Centered                               bool
	}
}

func runOptimizer(t *testing.T, c *testCase) (results, error) {
	store := nn.NewStore(nn.StoreOptions{Float64: c.Dtype == tensor.Float64})
	for path, value := range c.Weights {
		if err := store.Set(path, value); err != nil {
			return results{}, err
		}
	}
	store.Freeze()
	return optimizerSteps(t, c, store, c.Inputs, func(s *nn.Scope) (sum, weight *gorgonia.Node) {
		target := s.Input("target")
		difference := nn.Sub(nn.Tanh(nn.Dense(s, nn.Dim(target, -1), s.Input("x"))), target)
		return nn.SumAll(nn.Mul(difference, difference)), s.Fill(s.Dtype(), 1)
	})
}

// optimizerSteps trains a store as a case's config says. Weights and gradients are named by their paths.
func optimizerSteps(t *testing.T, c *testCase, store *nn.Store, feed nn.Feed, loss train.Loss) (results, error) {
	got := results{Outputs: tensors{}, Grads: tensors{}}
	gradients, err := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		mean := nn.Div(loss(s))
		return nn.Gradients(mean, s.Parameters())
	}).Run(t.Context(), feed)
	if err != nil {
		return got, err
	}

	settings := config[optimizerConfig](t, c)
	o := settings.Optimizer
	optimizer := map[string]train.Optimizer{
		"SGD":      train.SGD{},
		"Momentum": train.Momentum{Momentum: o.Momentum, Nesterov: o.Nesterov},
		"Adagrad":  train.Adagrad{Initial: o.Initial},
		"RMSProp":  train.RMSProp{Decay: o.Decay, Momentum: o.Momentum, Epsilon: o.Epsilon, Centered: o.Centered},
		"Adam":     train.Adam{Beta1: o.Beta1, Beta2: o.Beta2, Epsilon: o.Epsilon},
	}[o.Type]
	if optimizer == nil {
		t.Fatalf("unknown optimizer %q", o.Type)
	}
	trainer, err := train.NewTrainer(store, loss, train.Options{Optimizer: optimizer, Rate: o.Rate, ClipNorm: settings.ClipNorm})
	if err != nil {
		return got, err
	}
	var losses, norms []float64
	for range settings.Steps {
		step, err := trainer.Step(t.Context(), train.Batch{Feed: feed})
		if err != nil {
			return got, err
		}
		losses, norms = append(losses, step.Loss), append(norms, step.Norm)
	}
	for name, history := range map[string][]float64{"loss": losses, "global_norm": norms} {
		got.Outputs[name] = nn.NewTensor(history, len(history))
		if c.Dtype == tensor.Float32 { // a step reports in float64 whatever the store holds
			got.Outputs[name] = nn.NewTensor(numbers[float32](got.Outputs[name]), len(history))
		}
	}
	for _, path := range gradients.Names() {
		got.Grads[path] = gradients.Get(path)
		if got.Outputs["final/"+path], err = store.Get(path); err != nil {
			return got, err
		}
	}
	return got, nil
}
