package nn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
)

// selfAttentive is a cell that attends to all its inputs so far.
type selfAttentive struct{ units int }

func (c selfAttentive) ZeroState(s *nn.Scope, batch int) nn.Tree {
	return nn.NewCache(s, batch, c.units)
}

func (c selfAttentive) Step(s *nn.Scope, x *gorgonia.Node, cache nn.Tree) (*gorgonia.Node, nn.Tree) {
	parts := nn.Split(nn.Linear(s, 3*c.units, x), -1, 3) // the query, the key and the value
	return nn.Attention{Heads: 2}.Step(s, parts[0], parts[1], parts[2], cache)
}

func ExampleAttention_Step() {
	result, err := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		y, cache := rnn.Run(s, selfAttentive{units: 4}, s.Normal(2, 5, 3), rnn.RunOptions{})
		return nn.List(nn.Leaf(y), cache)
	}).Run(context.Background(), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.At(0).Leaf().Shape(), result.At(1).Leaf().Shape())
	// Output: (2, 5, 4) (5, 2, 8)
}
