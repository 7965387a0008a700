package attention_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
)

// A GRU reads five inputs while it attends to two sentences, of three and two positions.
func Example() {
	wrapper := attention.Wrapper{
		Cell:       rnn.GRU{Units: 8},
		Mechanisms: []attention.Mechanism{attention.Luong{Units: 8}},
		LayerUnits: []int{6},
		Activation: nn.ActivationTanh,
	}
	f := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		prepared := wrapper.Prepare(s, attention.Memory{Values: s.Input("memory"), Lengths: s.Input("lengths")})
		y, state := rnn.Run(s, wrapper.Over(prepared), s.Input("x"), rnn.RunOptions{})
		return nn.List(nn.Leaf(y), state)
	})
	result, err := f.Run(context.Background(), nn.Feed{
		"x":       nn.NewTensor(make([]float32, 2*5*4), 2, 5, 4),
		"memory":  nn.NewTensor(make([]float32, 2*3*7), 2, 3, 7),
		"lengths": nn.NewTensor([]int{3, 2}, 2),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.At(0).Leaf().Shape())
	fmt.Printf("%.2f\n", nn.Float64s(attention.Alignments(result.At(1))[0]))
	// Output:
	// (2, 5, 6)
	// [0.33 0.33 0.33 0.50 0.50 0.00]
}

// Fresh is dot-product attention that avoids the positions it has already looked at.
type Fresh struct{ Penalty float64 }

func (Fresh) Prepare(_ *nn.Scope, values, mask *gorgonia.Node) nn.Tree {
	return nn.Named(map[string]*gorgonia.Node{"keys": values, "mask": mask})
}

// ZeroState is the sum of the alignments so far.
func (Fresh) ZeroState(s *nn.Scope, prepared nn.Tree, hypotheses int) nn.Tree {
	keys := prepared.Get("keys")
	return nn.Leaf(s.Zeros(nn.Dim(keys, 0), hypotheses, nn.Dim(keys, 1)))
}

func (m Fresh) Align(_ *nn.Scope, prepared nn.Tree, query *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	seen := state.Leaf()
	scores := nn.Sub(nn.MatMulTransposed(query, prepared.Get("keys")), nn.Scale(seen, m.Penalty))
	alignments := attention.Hardmax(nn.Where(prepared.Get("mask"), scores, nn.Scalar(scores, math.Inf(-1))))
	return alignments, nn.Leaf(nn.Add(seen, alignments))
}

func ExampleMechanism() {
	wrapper := attention.Wrapper{
		Cell:       rnn.GRU{Units: 2},
		Mechanisms: []attention.Mechanism{Fresh{Penalty: 10}},
		History:    true,
	}
	f := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		prepared := wrapper.Prepare(s, attention.Memory{Values: s.Zeros(1, 3, 2)})
		_, state := rnn.Run(s, wrapper.Over(prepared), s.Zeros(1, 3, 1), rnn.RunOptions{})
		return state
	})
	state, err := f.Run(context.Background(), nil)
	if err != nil {
		log.Fatal(err)
	}
	history := attention.Histories(state)[0]
	fmt.Println(history.Shape(), nn.Float64s(history))
	// Output: (3, 1, 3) [1 0 0 0 1 0 0 0 1]
}

func ExampleSpec() {
	var spec attention.Spec
	if err := json.Unmarshal([]byte(`{"type": "bahdanau", "options": {"units": 64, "normalize": true}}`), &spec); err != nil {
		log.Fatal(err)
	}
	fmt.Println(spec.Mechanism == attention.Bahdanau{Units: 64, Normalize: true})
	// Output: true
}
