package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

func TestTheLoadedModelClassifies(t *testing.T) {
	var out strings.Builder
	if err := run(context.Background(), log.New(&out, "", 0)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"positive: the concert was not bad", "negative: the room was lovely but"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("want %q in:\n%s", want, &out)
		}
	}
	_, last, _ := strings.Cut(out.String(), "accuracy on fresh reviews:")
	var accuracy float64
	if _, err := fmt.Sscanf(last, "%f%%", &accuracy); err != nil || accuracy < 98 {
		t.Errorf("want an accuracy of at least 98%% in:\n%s", &out)
	}
}

func TestSoftsignAndItsSlope(t *testing.T) {
	result, err := nn.NewFunction(nn.NewStore(nn.StoreOptions{}), func(s *nn.Scope) nn.Tree {
		x := s.Input("x")
		y := gorgonia.Must(gorgonia.ApplyOp(softsign{}, x))
		return nn.Leaf(nn.Concat(0, y, nn.Gradients(nn.SumAll(y), nn.Leaf(x)).Leaf()))
	}).Run(context.Background(), nn.Feed{"x": nn.NewTensor([]float32{-3, 0, 1}, 3)})
	if err != nil {
		t.Fatal(err)
	}
	got := nn.Float64s(result.Leaf())
	for i, want := range []float64{-0.75, 0, 0.5, 0.0625, 1, 0.25} {
		if math.Abs(got[i]-want) > 1e-6 {
			t.Errorf("element %d of the values and slopes %v should be %v", i, got, want)
		}
	}
}
