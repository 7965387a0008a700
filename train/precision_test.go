package train

import (
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/train/internal/toy"
	"gorgonia.org/gorgonia"
)

func TestBF16RoundsOperandsAndNotWeights(t *testing.T) {
	const fine = 1 + 1.0/1024 // bfloat16 rounds it to 1
	loss := func(s *nn.Scope) (sum, weight *gorgonia.Node) {
		return nn.SumAll(nn.MatMul(s.Input("x"), s.Param("w", nn.InitConstant(fine), 2, 1))), nil
	}
	store := newStore()
	trainer, err := NewTrainer(store, loss, Options{Optimizer: SGD{}, Rate: 0.5, Precision: "bf16"})
	if err != nil {
		t.Fatal(err)
	}
	operand := 1.0
	if !kernel.OffersBF16() {
		operand = fine
	}
	if got := mustStep(t, trainer, Batch{Feed: nn.Feed{"x": nn.NewTensor([]float32{fine, 2}, 1, 2)}}); got.Loss != operand*(operand+2) {
		t.Errorf("the loss is %v, want %v", got.Loss, operand*(operand+2))
	}
	wantClose(t, toy.Weights(store), []float64{fine - 0.5*operand, fine - 1}, 0)
}

func TestPrecisionsThatAreRefused(t *testing.T) {
	_, err := NewTrainer(newStore(), linearLoss, Options{Precision: "fp16"})
	wantError(t, err, "float32 or bf16", `"fp16"`)
	_, err = NewTrainer(newStore(), linearLoss, Options{Precision: "bf16", Device: "cuda"})
	wantError(t, err, "a device", "bf16")
}
