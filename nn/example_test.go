package nn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Fit y = 2x + 1 by gradient descent.
func Example() {
	store := nn.NewStore(nn.StoreOptions{Seed: 1})
	gradients := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		x := s.Placeholder("x", tensor.Float32, nn.Shape(nn.Unknown, 1))
		miss := nn.Sub(nn.Dense(s.In("line"), 1, x), s.Input("y"))
		return nn.Gradients(nn.SumAll(nn.Mul(miss, miss)), s.Parameters())
	})

	feed := nn.Feed{"x": nn.NewTensor([]float32{-1, 0, 1}, 3, 1), "y": nn.NewTensor([]float32{-1, 1, 3}, 3, 1)}
	for range 30 {
		byPath, err := gradients.Run(context.Background(), feed)
		if err != nil {
			log.Fatal(err)
		}
		for path, gradient := range byPath.All() {
			descend := func(w *tensor.Dense) { nn.Data[float32](w)[0] -= 0.1 * nn.Data[float32](gradient.Leaf())[0] }
			if err := store.Update(path, descend); err != nil {
				log.Fatal(err)
			}
		}
	}
	for _, path := range store.Paths() {
		value, _ := store.Get(path)
		fmt.Printf("%s %.2f\n", path, nn.Data[float32](value))
	}

	_, err := gradients.Run(context.Background(), nn.Feed{"x": nn.NewTensor([]float32{1, 2}, 2)})
	fmt.Println(errors.Cause(err)) // err itself adds the file and line of the placeholder
	// Output:
	// line/bias [1.00]
	// line/kernel [2.00]
	// placeholder "x" is float32[? 1], but was fed float32[2]
}

// Add up a sequence until the sum passes 5.
func ExampleLoop() {
	f := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		x := s.Input("x")
		return nn.Loop{
			Steps:  nn.Dim(x, 0),
			Inputs: nn.Leaf(x),
			State:  nn.Leaf(s.Zeros()),
			Step: func(_ *nn.Scope, _ *gorgonia.Node, input, state nn.Tree) nn.Next {
				sum := nn.Add(state.Leaf(), input.Leaf())
				return nn.Next{State: nn.Leaf(sum), Output: nn.Leaf(sum), Done: nn.Less(nn.Scalar(sum, 5), sum)}
			},
		}.Run(s).Outputs
	})
	sums, err := f.Run(context.Background(), nn.Feed{"x": nn.NewTensor([]float32{1, 2, 3, 4, 5}, 5)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(nn.Data[float32](sums.Leaf()))
	// Output: [1 3 6 0 0]
}

func ExampleTensorArray() {
	f := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		array := nn.NewTensorArray(s, nn.TensorArrayOptions{Dynamic: true, Ragged: true, Dtype: tensor.Int})
		array.Write(1, s.Range(3))
		array.Write(0, s.Range(2))
		values, lengths := array.Concat()
		fmt.Println(lengths)
		return nn.Leaf(values)
	})
	values, err := f.Run(context.Background(), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(nn.Data[int](values.Leaf()))
	// Output:
	// [2 3]
	// [0 1 0 1 2]
}

// Step t keeps the first t+1 numbers of a row.
func ExampleLoopArray() {
	f := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		row := nn.Shift(s.Range(3), 1)
		result := nn.Loop{
			Steps: 3,
			State: nn.NewLoopArray(s, 3, tensor.Int, 3).Tree(),
			Step: func(_ *nn.Scope, t *gorgonia.Node, _, state nn.Tree) nn.Next {
				return nn.Next{State: nn.LoopArrayOf(state).WriteRows(t, row, nn.Shift(t, 1)).Tree()}
			},
		}.Run(s)
		values, lengths := nn.LoopArrayOf(result.State).Concat()
		return nn.Named(map[string]*gorgonia.Node{"values": values, "lengths": lengths})
	})
	out, err := f.Run(context.Background(), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(nn.Data[int](out.Get("values")), nn.Data[int](out.Get("lengths")))
	// Output: [1 1 2 1 2 3 0 0 0] [1 2 3]
}

// Put a layer in a graph of your own, and use Gorgonia's Grad and TapeMachine.
func ExampleAttach() {
	graph := gorgonia.NewGraph()
	x := gorgonia.NodeFromAny(graph, nn.NewTensor([]float32{1, 2, 3, 4}, 2, 2), gorgonia.WithName("x"))
	var y, kernel *gorgonia.Node
	err := nn.Attach(graph, nn.NewStore(nn.StoreOptions{}), nn.AttachOptions{}, func(s *nn.Scope) {
		y = nn.Dense(s.In("layer"), 1, x)
		kernel = s.Parameters().Get("layer/kernel")
	})
	if err != nil {
		log.Fatal(err)
	}

	gradients, err := gorgonia.Grad(gorgonia.Must(gorgonia.Sum(y)), kernel)
	if err != nil {
		log.Fatal(err)
	}
	if err := gorgonia.NewTapeMachine(graph).RunAll(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(gradients[0].Value().Data())
	// Output: [4 6]
}
