package rnn_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Two layers run over a padded batch of two sequences.
func ExampleRun() {
	cell := rnn.Stack{rnn.LSTM{Units: 8}, rnn.Residual{Cell: rnn.GRU{Units: 8}}}
	store := nn.NewStore(nn.StoreOptions{Seed: 1})
	encode := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		y, state := rnn.Run(s.In("encoder"), cell, s.Input("x"), rnn.RunOptions{Lengths: s.Input("lengths")})
		return nn.List(nn.Leaf(y), state)
	})

	result, err := encode.Run(context.Background(), nn.Feed{
		"x":       nn.NewTensor([]float32{1, 2, 3, 4, 0, 0}, 2, 3, 1),
		"lengths": nn.NewTensor([]int{3, 1}, 2),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.At(0).Leaf().Shape(), result.At(1))
	fmt.Println(store.Paths()[:3])
	// Output:
	// (2, 3, 8) [{c:rows h:rows} rows]
	// [encoder/0/bias encoder/0/kernel encoder/1/inner/candidate/bias]
}

// A grid works wherever a cell does.
func ExampleBidirectional() {
	grid := rnn.NewGrid(2, rnn.GRU{Units: 8})
	encode := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		y, state := rnn.Bidirectional(s, grid, grid, s.Input("x"), rnn.RunOptions{})
		return nn.List(nn.Leaf(y), state)
	})

	result, err := encode.Run(context.Background(), nn.Feed{"x": nn.NewTensor([]float32{1, 2, 3}, 1, 3, 1)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.At(0).Leaf().Shape(), result.At(1))
	// Output: (1, 3, 16) {bw:[rows rows] fw:[rows rows]}
}

// A cell joins a Gorgonia graph of your own, to be differentiated and run by Gorgonia.
func Example_gorgonia() {
	graph := gorgonia.NewGraph()
	x := gorgonia.NewTensor(graph, tensor.Float32, 3, gorgonia.WithName("x"), gorgonia.WithShape(2, 5, 3), gorgonia.WithInit(gorgonia.Ones()))

	var y *gorgonia.Node
	var weights gorgonia.Nodes
	err := nn.Attach(graph, nn.NewStore(nn.StoreOptions{}), nn.AttachOptions{}, func(s *nn.Scope) {
		y, _ = rnn.Run(s, rnn.LSTM{Units: 4}, x, rnn.RunOptions{})
		weights = s.Parameters().Leaves()
	})
	if err != nil {
		log.Fatal(err)
	}
	gradients, err := gorgonia.Grad(gorgonia.Must(gorgonia.Sum(y)), weights...)
	if err != nil {
		log.Fatal(err)
	}
	if err := gorgonia.NewTapeMachine(graph).RunAll(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(gradients[0].Value().Shape(), gradients[1].Value().Shape())
	// Output: (16) (7, 16)
}

func ExampleSpec() {
	var spec rnn.Spec
	err := json.Unmarshal([]byte(`{"type": "dropout", "options": {"output": 0.3, "cell": {"type": "gru", "options": {"units": 64}}}}`), &spec)
	fmt.Println(spec.Cell == rnn.Dropout{Cell: rnn.GRU{Units: 64}, Output: 0.3}, err)

	fmt.Println(json.Unmarshal([]byte(`{"type": "mgu", "package": "example.com/cells"}`), &spec))
	// Output:
	// true <nil>
	// the cell "mgu" is not registered; import _ "example.com/cells", or call rnn.Register for it
}
