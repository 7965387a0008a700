package conformance

import (
	"fmt"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func init() { registerNumeric("tensor_array", runTensorArray) }

type arrayStep struct {
	Op               string
	Index            int
	Indices, Lengths []int
}

func runTensorArray(t *testing.T, c *testCase) (results, error) {
	settings := config[struct {
		Size           int
		DynamicSize    bool          `json:"dynamic_size"`
		ClearAfterRead bool          `json:"clear_after_read"`
		InferShape     bool          `json:"infer_shape"`
		ElementShape   recordedShape `json:"element_shape"`
		Script         []arrayStep
	}](t, c)
	store := nn.NewStore(nn.StoreOptions{Float64: c.Dtype == tensor.Float64})
	reached := 0
	run := func(script []arrayStep) (nn.Values, error) {
		return nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
			array := nn.NewTensorArray(s, nn.TensorArrayOptions{
				Size: settings.Size, Dynamic: settings.DynamicSize, ClearAfterRead: settings.ClearAfterRead,
				Ragged: !settings.InferShape, ElementShape: settings.ElementShape.partial(),
			})
			outputs := map[string]*gorgonia.Node{}
			for i, step := range script {
				reached = i
				step.apply(s, array, fmt.Sprint(i, "/"), outputs)
			}
			return nn.List(nn.Named(outputs), arrayGradients(s, c, outputs))
		}).Run(t.Context(), c.Inputs)
	}

	got := results{Outputs: tensors{}, Grads: tensors{}}
	values, err := run(settings.Script)
	if err != nil {
		got.Refused = map[int]error{reached: err}
		if values, err = run(settings.Script[:reached]); err != nil {
			return got, err
		}
	}
	for i, group := range []tensors{got.Outputs, got.Grads} {
		for name, leaf := range values.At(i).All() {
			group[name] = leaf.Leaf()
		}
	}
	return got, nil
}

func (step arrayStep) apply(s *nn.Scope, array *nn.TensorArray, prefix string, outputs map[string]*gorgonia.Node) {
	value := prefix + "value"
	switch step.Op {
	case "write":
		array.Write(step.Index, s.Input(value))
	case "scatter":
		array.Scatter(step.Indices, s.Input(value))
	case "unstack":
		array.Unstack(s.Input(value))
	case "split":
		array.Split(s.Input(value), step.Lengths)
	case "size":
		outputs[prefix+"size"] = s.Fill(tensor.Int, float64(array.Size()))
	case "read":
		outputs[value] = array.Read(step.Index)
	case "gather":
		outputs[value] = array.Gather(step.Indices)
	case "stack":
		outputs[value] = array.Stack()
	case "concat":
		joined, lengths := array.Concat()
		outputs[value], outputs[prefix+"lengths"] = joined, s.Constant(nn.NewTensor(lengths, len(lengths)))
	}
}

func arrayGradients(s *nn.Scope, c *testCase, outputs map[string]*gorgonia.Node) nn.Tree {
	cost, wrt := s.Zeros(), map[string]*gorgonia.Node{}
	for name, n := range outputs {
		if s.Fed("cotangent/" + name) {
			cost = nn.Add(cost, nn.SumAll(nn.Mul(n, s.Input("cotangent/"+name))))
		}
	}
	for name := range c.Grads {
		wrt[name] = s.Input(name)
	}
	return nn.Gradients(cost, nn.Named(wrt))
}
