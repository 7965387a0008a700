package conformance

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/tensor"
)

func init() {
	register("placeholder", runPlaceholder)
	register("shape_algebra", runShapeAlgebra)
}

// recordedShape is nil for an unknown rank, and has nil for an unknown dimension.
type recordedShape []*int

func (r recordedShape) partial() nn.PartialShape {
	if r == nil {
		return nn.PartialShape{}
	}
	dims := make([]int, len(r))
	for i, d := range r {
		if dims[i] = nn.Unknown; d != nil {
			dims[i] = *d
		}
	}
	return nn.Shape(dims...)
}

// runPlaceholder feeds each shape to the declaring graph, and to the store after saving and loading.
func runPlaceholder(t *testing.T, c *testCase) (results, error) {
	settings := config[struct {
		Shape recordedShape
		Feeds [][]int
	}](t, c)
	accepts := func(f *nn.Function, shape []int) bool {
		_, err := f.Run(t.Context(), nn.Feed{"x": nn.NewTensor(make([]float32, tensor.ProdInts(append(shape, 1))), shape...)})
		return err == nil
	}
	store := nn.NewStore(nn.StoreOptions{})
	declaring := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		return nn.Leaf(s.Placeholder("x", tensor.Float32, settings.Shape.partial()))
	})
	var accepted []bool
	for _, shape := range settings.Feeds {
		accepted = append(accepted, accepts(declaring, shape))
	}

	var file bytes.Buffer
	if err := store.Write(&file); err != nil {
		return results{}, err
	}
	loaded, err := nn.ReadStore(&file)
	if err != nil {
		return results{}, err
	}
	reading := nn.NewFunction(loaded, func(s *nn.Scope) nn.Tree { return nn.Leaf(s.Input("x")) })
	for i, shape := range settings.Feeds {
		if accepts(reading, shape) != accepted[i] {
			t.Errorf("loading changed whether %v is accepted", shape)
		}
	}
	return results{Outputs: tensors{"accepted": nn.NewTensor(accepted, len(accepted))}}, nil
}

func runShapeAlgebra(t *testing.T, c *testCase) (results, error) {
	settings := config[struct {
		Shape  recordedShape
		Others []recordedShape
	}](t, c)
	shape := settings.Shape.partial()
	out := tensors{
		"fully_defined": nn.NewTensor([]bool{shape.Size() != nn.Unknown}),
		"num_elements":  nn.NewTensor([]int{shape.Size()}),
	}
	record := func(name string, s nn.PartialShape) {
		if out[name] = nn.NewTensor([]int{nn.Unknown}); s.Rank() != nn.Unknown {
			out[name] = nn.NewTensor(s.Dims(), s.Rank())
		}
	}
	var compatible []bool
	for i, recorded := range settings.Others {
		other, prefix := recorded.partial(), fmt.Sprint(i, "/")
		compatible = append(compatible, shape.Compatible(other))
		record(prefix+"concatenate", shape.Concat(other))
		record(prefix+"most_specific", shape.Common(other))
		merged, err := shape.Merge(other)
		record(prefix+"merge", merged)
		if _, refused := c.Error[prefix+"merge"]; refused != (err != nil) {
			t.Errorf("merging %v and %v gave the error %v", shape, other, err)
		}
	}
	c.Error = nil // compared above, since their places are not steps
	out["compatible"] = nn.NewTensor(compatible, len(compatible))
	return results{Outputs: out}, nil
}
