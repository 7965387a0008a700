package nn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// logOfRest takes the elements of "x" from 4, one at a time, and adds up the logarithms of what is left.
func logOfRest(s *nn.Scope, inspect func(s *nn.Scope, rest *gorgonia.Node)) *gorgonia.Node {
	return nn.SumAll(nn.Loop{
		Steps: 3, Inputs: nn.Leaf(s.Input("x")), State: nn.Leaf(s.Fill(s.Dtype(), 4)),
		Step: func(s *nn.Scope, _ *gorgonia.Node, input, state nn.Tree) nn.Next {
			rest := nn.Sub(state.Leaf(), input.Leaf())
			inspect(s, rest)
			return nn.Next{State: nn.Leaf(rest), Output: nn.Leaf(nn.Log(rest))}
		},
	}.Run(s.In("countdown")).Outputs.Leaf())
}

func ExampleScope_Watch() {
	watch := func(s *nn.Scope, rest *gorgonia.Node) {
		s.Watch(rest, func(value *tensor.Dense, steps []int) {
			fmt.Println("step", steps[0], "value", nn.Float64s(value))
		})
		s.WatchGradient(rest, func(gradient *tensor.Dense, steps []int) {
			fmt.Println("step", steps[0], "gradient", nn.Float64s(gradient))
		})
	}
	f := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		return nn.Gradients(logOfRest(s, watch), nn.Leaf(s.Input("x")))
	})
	if _, err := f.Run(context.Background(), nn.Feed{"x": nn.NewTensor([]float32{2, 1, 0.5}, 3)}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// step 0 value [2]
	// step 1 value [1]
	// step 2 value [0.5]
	// step 0 gradient [3.5]
	// step 1 gradient [3]
	// step 2 gradient [2]
}

func ExampleCall_check() {
	f := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		return nn.Leaf(logOfRest(s, func(*nn.Scope, *gorgonia.Node) {}))
	})
	feed := nn.Feed{"x": nn.NewTensor([]float32{2, 1, 3}, 3)}
	_, err := f.Call(context.Background(), nn.Call{Feed: feed, Check: true})
	fmt.Println(err)
	// Output:
	// Log gave NaN from float32[] in [-2, -2] (at nn/example_debug_test.go:20, near scope countdown, step 2)
}
