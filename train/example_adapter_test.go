package train_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/train"
	"gorgonia.org/gorgonia"
)

// An adapter teaches a layer, whose kernel stays as it is, to give 0.
func Example_adapter() {
	base := nn.NewStore(nn.StoreOptions{})
	if err := base.Set("kernel", nn.NewTensor([]float32{1, 2, 3, 4}, 2, 2)); err != nil {
		log.Fatal(err)
	}
	loss := func(s *nn.Scope) (sum, weight *gorgonia.Node) {
		y := nn.Linear(s, 2, s.Fill(s.Dtype(), 1, 1, 2))
		return nn.SumAll(nn.Mul(y, y)), nil
	}

	store := nn.NewStore(nn.StoreOptions{Seed: 1})
	if err := store.SetBase(base); err != nil {
		log.Fatal(err)
	}
	trainer, err := train.NewTrainer(store, func(s *nn.Scope) (sum, weight *gorgonia.Node) {
		return loss(s.WithAdapter(nn.LoRA{Rank: 2}))
	}, train.Options{Rate: 0.01})
	if err != nil {
		log.Fatal(err)
	}

	for step := range 301 {
		result, err := trainer.Step(context.Background(), train.Batch{})
		if err != nil {
			log.Fatal(err)
		}
		if step%300 == 0 {
			fmt.Printf("%.2f\n", result.Loss)
		}
	}
	// Output:
	// 52.00
	// 0.00
}
