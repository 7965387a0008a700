package rnn_test

import (
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/rnn/rnntest"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func TestCellsRunInACallersGraph(t *testing.T) {
	feed := nn.Feed{"x": random[float64](3, 4, 2), "lengths": ints(4, 0, 2)}
	for name, cell := range everyCell(2) {
		t.Run(name, func(t *testing.T) {
			store := newStore()
			encode := func(s *nn.Scope, x, lengths node) node {
				y, _ := rnn.Bidirectional(s, cell, cell, x, rnn.RunOptions{Lengths: lengths})
				return y
			}
			want := compute(t, store, nn.Call{Feed: feed}, func(s *nn.Scope) nn.Tree {
				cost := squares(s, nn.Leaf(encode(s, s.Input("x"), s.Input("lengths"))))
				return nn.List(nn.Leaf(cost), nn.Gradients(cost, nn.List(nn.Leaf(s.Input("x")), s.Parameters())))
			}).Leaves()

			graph := gorgonia.NewGraph()
			input := func(name string) node {
				return gorgonia.NodeFromAny(graph, feed[name].Clone().(*tensor.Dense), gorgonia.WithName(name))
			}
			var y node
			wrt := gorgonia.Nodes{input("x")}
			err := nn.Attach(graph, store, nn.AttachOptions{}, func(s *nn.Scope) {
				y = encode(s, wrt[0], input("lengths"))
				wrt = append(wrt, s.Parameters().Leaves()...)
			})
			if err != nil {
				t.Fatal(err)
			}
			cost := gorgonia.Must(gorgonia.Sum(gorgonia.Must(gorgonia.Square(y))))
			gradients, err := gorgonia.Grad(cost, wrt...)
			if err != nil {
				t.Fatal(err)
			}
			for i, got := range runOnTape(t, graph, append(gorgonia.Nodes{cost}, gradients...)) {
				requireClose(t, "cost and gradients", got, nn.Float64s(want[i]), 1e-10)
			}
		})
	}
}

func runOnTape(t *testing.T, graph *gorgonia.ExprGraph, nodes gorgonia.Nodes) (results [][]float64) {
	values := make([]gorgonia.Value, len(nodes))
	for i, n := range nodes {
		gorgonia.Read(n, &values[i])
	}
	if err := gorgonia.NewTapeMachine(graph).RunAll(); err != nil {
		t.Fatal(err)
	}
	for _, value := range values {
		if scalar, ok := value.Data().(float64); ok {
			results = append(results, []float64{scalar})
		} else {
			results = append(results, value.Data().([]float64))
		}
	}
	return results
}

// stockLSTM is rnn.LSTM in Gorgonia's own arithmetic.
type stockLSTM struct{ rnn.LSTM }

func (l stockLSTM) Step(s *nn.Scope, x node, state nn.Tree) (node, nn.Tree) {
	must := gorgonia.Must
	sigmoid := func(v node) node { return must(gorgonia.Sigmoid(v)) }
	tanh := func(v node) node { return must(gorgonia.Tanh(v)) }
	times := func(a, b node) node { return must(gorgonia.HadamardProd(a, b)) }

	kernel := s.Param("kernel", nil, nn.Dim(x, 1)+l.Units, 4*l.Units)
	bias := nn.Broadcast(s.Param("bias", nn.InitConstant(0), 4*l.Units), nn.Dim(x, 0), 4*l.Units)
	z := must(gorgonia.Add(must(gorgonia.Mul(nn.Concat(1, x, state.Get("h")), kernel)), bias))
	gates := nn.Split(z, 1, 4)
	forget := sigmoid(must(gorgonia.Add(gates[2], nn.Scalar(z, 1))))
	c := must(gorgonia.Add(times(forget, state.Get("c")), times(sigmoid(gates[0]), tanh(gates[1]))))
	h := times(sigmoid(gates[3]), tanh(c))
	return h, nn.Named(map[string]node{"c": c, "h": h})
}

func TestStockArithmeticEqualsTheBuiltInLSTM(t *testing.T) {
	for _, units := range []int{1, 3, 256} {
		store, lstm := newStore(), rnn.LSTM{Units: units}
		call := nn.Call{Feed: nn.Feed{"x": random[float64](2, 3, 2), "lengths": ints(3, 1)}}
		want := compute(t, store, call, withGradients(runOver(lstm)))
		requireSame(t, "stock", compute(t, store, call, withGradients(runOver(stockLSTM{lstm}))), want)
	}
	for _, units := range []int{1, 3} {
		if err := rnntest.Check(stockLSTM{rnn.LSTM{Units: units}}, rnntest.Options{}); err != nil {
			t.Error(err)
		}
	}
}
