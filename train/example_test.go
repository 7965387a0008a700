package train_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/train"
	"gorgonia.org/gorgonia"
)

// line is points on y = 2x + 1.
type line []float32

func (l line) Len() int               { return len(l) }
func (l line) Lengths(int) (int, int) { return 0, 0 }

func (l line) Feed(examples []int, _ int) (nn.Feed, error) {
	var x, y []float32
	for _, i := range examples {
		x, y = append(x, l[i]), append(y, 2*l[i]+1)
	}
	return nn.Feed{"x": nn.NewTensor(x, len(x), 1), "y": nn.NewTensor(y, len(y), 1)}, nil
}

func predict(s *nn.Scope) *gorgonia.Node { return nn.Dense(s.In("line"), 1, s.Input("x")) }

// squaredError is a [train.Loss] whose weight is the number of points.
func squaredError(s *nn.Scope) (sum, weight *gorgonia.Node) {
	miss := nn.Sub(predict(s), s.Input("y"))
	return nn.SumAll(nn.Mul(miss, miss)), nn.Scalar(miss, float64(nn.Dim(miss, 0)))
}

func ExampleFit() {
	store := nn.NewStore(nn.StoreOptions{Seed: 1})
	model := nn.NewFunction(store, func(s *nn.Scope) nn.Tree { return nn.Leaf(predict(s)) })
	dev := func(ctx context.Context) (map[string]float64, error) {
		y, err := model.Run(ctx, nn.Feed{"x": nn.NewTensor([]float32{10}, 1, 1)})
		if err != nil {
			return nil, err
		}
		return map[string]float64{"miss": math.Abs(nn.Float64s(y.Leaf())[0] - 21)}, nil
	}

	result, err := train.Fit(context.Background(), store, squaredError, line{-2, -1, 0, 1, 2, 3}, train.FitOptions{
		Options:   train.Options{Optimizer: train.SGD{}, Rate: 0.1, ClipNorm: 5},
		Epochs:    50,
		BatchSize: 2,
		Dev:       dev,
		Plateau:   train.Plateau{Factor: 0.5, Patience: 2},
		StopAfter: 10,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("miss at x = 10: %.2f\n", result.Epochs[result.BestEpoch-1].Scores["miss"])
	// Output: miss at x = 10: 0.00
}

func ExampleTrainer_Step() {
	store := nn.NewStore(nn.StoreOptions{})
	parabola := func(s *nn.Scope) (sum, weight *gorgonia.Node) {
		w := s.Param("w", nn.InitConstant(4))
		return nn.Mul(w, w), nil
	}
	trainer, err := train.NewTrainer(store, parabola, train.Options{Optimizer: train.SGD{}, Rate: 0.25})
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		step, err := trainer.Step(context.Background(), train.Batch{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("loss", step.Loss, "norm", step.Norm)
	}
	// Output:
	// loss 16 norm 8
	// loss 4 norm 4
	// loss 1 norm 2
}

func ExampleCheckpoint() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()

	fit := func(epochs int, data string) {
		_, err := train.Fit(context.Background(), nn.NewStore(nn.StoreOptions{}), squaredError, line{0, 1}, train.FitOptions{
			Epochs:       epochs,
			Checkpoint:   train.Checkpoint{Path: filepath.Join(folder, "line.checkpoint"), Resume: true},
			Fingerprints: map[string]string{"data": data},
			OnStep:       func(p train.Progress) { fmt.Println("epoch", p.Epoch) },
		})
		fmt.Println("refused:", err != nil)
	}
	fit(2, "first")
	fit(3, "first")
	fit(4, "second")
	// Output:
	// epoch 1
	// epoch 2
	// refused: false
	// epoch 3
	// refused: false
	// refused: true
}
