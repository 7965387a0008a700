package nn_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// Gorgonia rewrites these expressions as they are built (see its stabilization.go), some of them only
// once its own constant 1 is in the graph. The result, the operand and their gradients must all stay right.
func TestStockRewritesKeepTheirOperands(t *testing.T) {
	const x = 0.25
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	type stock = func(x, one node) (node, error)
	of := func(f func(node) (node, error)) stock { return func(x, _ node) (node, error) { return f(x) } }
	oneMinus := func(x, one node) (node, error) { return gorgonia.Sub(one, x) }
	minusSigmoid := func(x, _ node) (node, error) { return gorgonia.Neg(must(gorgonia.Sigmoid(x))) }
	neg, complement := func(x float64) float64 { return -x }, func(x float64) float64 { return 1 - x }
	successor := func(x float64) float64 { return x + 1 }
	rewrites := map[string]struct {
		inner, outer stock
		q, f         func(float64) float64
	}{
		"log(1-x)":        {oneMinus, of(gorgonia.Log), complement, math.Log},
		"log(1+x)":        {func(x, one node) (node, error) { return gorgonia.Add(one, x) }, of(gorgonia.Log), successor, math.Log},
		"log(x+1)":        {gorgonia.Add, of(gorgonia.Log), successor, math.Log},
		"log(sigmoid)":    {of(gorgonia.Sigmoid), of(gorgonia.Log), sigmoid, math.Log},
		"exp-1":           {of(gorgonia.Exp), gorgonia.Sub, math.Exp, func(q float64) float64 { return q - 1 }},
		"1-sigmoid":       {of(gorgonia.Sigmoid), oneMinus, sigmoid, complement},
		"log1p(exp)":      {of(gorgonia.Exp), of(gorgonia.Log1p), math.Exp, math.Log1p},
		"log1p(-sigmoid)": {minusSigmoid, of(gorgonia.Log1p), func(x float64) float64 { return -sigmoid(x) }, math.Log1p},
		"-(-x)":           {of(gorgonia.Neg), of(gorgonia.Neg), neg, neg},
	}
	stockGrad := func(x node) {
		_, err := gorgonia.Grad(must(gorgonia.Sum(must(gorgonia.Tanh(x)))), x)
		check(t, err)
	}
	preludes := map[string]func(x node){
		"nothing":          func(node) {},
		"BinaryXent":       func(x node) { must(gorgonia.BinaryXent(x, x)) },
		"a gradient":       func(x node) { nn.Gradients(nn.SumAll(must(gorgonia.Tanh(x))), nn.Leaf(x)) },
		"Grad, BinaryXent": func(x node) { stockGrad(x); must(gorgonia.BinaryXent(x, x)) },
	}
	for name, r := range rewrites {
		want := func(x float64) float64 { return r.q(x) * r.q(x) * r.f(r.q(x)) }
		for after, prelude := range preludes {
			for _, one := range []any{float32(1), float64(1)} {
				t.Run(fmt.Sprintf("%s after %s in %T", name, after, one), func(t *testing.T) {
					store := nn.NewStore(nn.StoreOptions{Float64: one == float64(1)})
					build := layer(func(s *nn.Scope, _ node) node {
						in := s.Param("x", nn.InitConstant(x), 1)
						prelude(in)
						q := must(r.inner(in, gorgonia.NewConstant(one)))
						square := must(gorgonia.Square(q))
						y := must(gorgonia.HadamardProd(square, must(r.outer(q, gorgonia.NewConstant(one)))))
						return nn.Concat(0, y, nn.Gradients(nn.SumAll(y), nn.Leaf(in)).Leaf())
					})
					wantNear(t, run(t, build.on(store), floats(0)), want(x), (want(x+1e-6)-want(x-1e-6))/2e-6)
				})
			}
		}
	}
}

func TestAMachineRefusesARecycledNode(t *testing.T) {
	machine := func(log func(node) node) (*nn.Machine, node, error) {
		x := gorgonia.NewVector(gorgonia.NewGraph(), gorgonia.Float32, gorgonia.WithName("x"), gorgonia.WithValue(floats(0.25, 0.25)))
		xent := must(gorgonia.BinaryXent(must(gorgonia.Sqrt(x)), must(gorgonia.Abs(x))))
		q := must(gorgonia.Sub(gorgonia.NewConstant(float32(1)), x))
		square := must(gorgonia.Square(q))
		y := must(gorgonia.HadamardProd(square, log(q)))
		m, err := nn.NewMachine(y, xent)
		return m, y, err
	}
	_, _, err := machine(func(q node) node { return must(gorgonia.Log(q)) })
	wantError(t, err, "use nn.Log")

	m, y, err := machine(nn.Log)
	check(t, err)
	check(t, m.RunAll())
	got, err := m.Value(y)
	check(t, err)
	want := 0.75 * 0.75 * math.Log(0.75)
	wantNear(t, nn.Float64s(got), want, want)
}

func TestALogOfAStockSoftMaxIsRefused(t *testing.T) {
	wantError(t, failure(t, layer(func(_ *nn.Scope, x node) node {
		return must(gorgonia.Log(must(gorgonia.HadamardProd(x, must(gorgonia.SoftMax(x))))))
	}).on(newStore()), random(2, 3)), "nn.LogSoftmax")
}

func TestStockReadGivesAValueOrIsRefused(t *testing.T) {
	var value gorgonia.Value
	read := func(_ *nn.Scope, x node) node { gorgonia.Read(x, &value); return x }
	inLoop := func(s *nn.Scope, x node) node {
		return recur(s, x, x, func(s *nn.Scope, _, state node) node { return read(s, state) })
	}
	wantError(t, failure(t, layer(read).on(newStore()), floats(1)), "Scope.Watch")
	wantError(t, failure(t, layer(inLoop).on(newStore()), floats(1)), "Scope.Watch")
	wantError(t, nn.Attach(gorgonia.NewGraph(), newStore(), nn.AttachOptions{}, func(s *nn.Scope) { inLoop(s, s.Zeros(1)) }), "Gorgonia's Read")
	wantError(t, failure(t, layer(func(_ *nn.Scope, x node) node { gorgonia.Set(x, nn.Neg(x)); return x }).on(newStore()), floats(1)), "Store.Set")

	x := gorgonia.NewVector(gorgonia.NewGraph(), gorgonia.Float32, gorgonia.WithName("x"), gorgonia.WithValue(floats(2, 3)))
	read(nil, must(gorgonia.Square(x)))
	machine, err := nn.NewMachine(must(gorgonia.Sum(x)))
	check(t, err)
	check(t, machine.RunAll())
	wantEqual(t, value.Data().([]float32), 4, 9)
}
