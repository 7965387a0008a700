// Pytorch converts the weights of a torch.nn.LSTM with two layers of 4 units, and adds a new output layer.
//
//	go run ./examples/pytorch examples/pytorch/testdata/lstm-f32.safetensors lstm.safetensors
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
)

const layers, inputs, units = 2, 3, 4

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: pytorch FROM.safetensors TO.safetensors")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, from, to string) error {
	store, err := importLSTM(ctx, from)
	if err != nil {
		return err
	}
	if err := addOutputLayer(ctx, store); err != nil {
		return err
	}
	return store.Save(to)
}

// lstm is the network. PyTorch adds nothing to the forget gate, where our default adds 1.
func lstm(s *nn.Scope, x, lengths *gorgonia.Node) (*gorgonia.Node, nn.Tree) {
	cell := rnn.LSTM{Units: units, ForgetBias: new(0.0)}
	return rnn.Run(s.In("lstm"), rnn.Stack{cell, cell}, x, rnn.RunOptions{Lengths: lengths})
}

// rearrange computes our parameters from PyTorch's, and names them by their paths.
func rearrange(s *nn.Scope) nn.Tree {
	ours, width := map[string]*gorgonia.Node{}, inputs
	for layer := range layers {
		theirs := func(name string, shape ...int) *gorgonia.Node {
			gates := nn.Split(s.Param(fmt.Sprint(name, layer), nil, shape...), 0, 4)
			return nn.Concat(0, gates[0], gates[2], gates[1], gates[3]) // i, f, g, o becomes i, g, f, o
		}
		kernel := nn.Concat(1, theirs("weight_ih_l", 4*units, width), theirs("weight_hh_l", 4*units, units))
		ours[fmt.Sprintf("lstm/%d/kernel", layer)] = nn.Transpose(kernel, 1, 0)
		ours[fmt.Sprintf("lstm/%d/bias", layer)] = nn.Add(theirs("bias_ih_l", 4*units), theirs("bias_hh_l", 4*units))
		width = units
	}
	return nn.Named(ours)
}

func importLSTM(ctx context.Context, path string) (*nn.Store, error) {
	torch, err := nn.ImportStore(path, nn.StoreOptions{})
	if err != nil {
		return nil, err
	}
	if got := len(torch.Paths()); got != 4*layers { // a further layer or direction must not go unnoticed
		return nil, fmt.Errorf("%s has %d tensors, but an LSTM of %d layers has %d", path, got, layers, 4*layers)
	}
	parameters, err := nn.NewFunction(torch, rearrange).Run(ctx, nil)
	if err != nil {
		return nil, err
	}
	store := nn.NewStore(nn.StoreOptions{Seed: 1})
	for _, name := range parameters.Names() {
		if err := store.Set(name, parameters.Get(name)); err != nil {
			return nil, err
		}
	}
	store.Freeze() // a wrong path is now an error, and not a new random parameter
	return store, nil
}

// addOutputLayer creates the parameters of a new layer, by tracing a graph that asks for them.
func addOutputLayer(ctx context.Context, store *nn.Store) error {
	store.Unfreeze()
	defer store.Freeze()
	_, err := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		y, _ := lstm(s.Frozen(), s.Zeros(1, 1, inputs), nil) // these must be there already
		return nn.Leaf(nn.Dense(s.In("output"), 2, y))
	}).Run(ctx, nil)
	return err
}
