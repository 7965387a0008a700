package translate_test

import (
	"bytes"
	"slices"
	"sync"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/gorgoseq/gorgoseq/translate"
	"gorgonia.org/tensor"
)

// partner is a train.Transport between two goroutines.
type partner struct {
	rank    int
	inboxes [2]chan any
}

func (p partner) Rank() int { return p.rank }
func (partner) Size() int   { return 2 }

func (p partner) swap(value any) any {
	p.inboxes[1-p.rank] <- value
	return <-p.inboxes[p.rank]
}

func (p partner) Gather(message []byte) ([][]byte, error) {
	return slices.Insert([][]byte{p.swap(message).([]byte)}, p.rank, message), nil
}

func (p partner) Sum(vector *tensor.Dense) error {
	sum := nn.Data[float32](vector)
	for i, x := range p.swap(slices.Clone(sum)).([]float32) {
		sum[i] += x
	}
	return nil
}

// With one training pair no sum of gradients is rounded, so only the work on the dev set could differ.
func TestAGroupCalibratesAsOneProcessDoes(t *testing.T) {
	init, pairs := must(translate.Load(modelPath))(t), corpus(t, "a\tA")
	dev := corpus(t, "ab\tB A", "cab\tB A C", "b\tA", "dd\tD D", "ca\tC A")
	settings := init.Info().Settings
	settings.Epochs = 1
	want := must(translate.Train(t.Context(), settings, pairs, dev, translate.TrainOptions{Init: init}))(t)

	inboxes := [2]chan any{make(chan any, 2), make(chan any, 2)}
	var ranks sync.WaitGroup
	for rank := range 2 {
		ranks.Go(func() {
			got, err := translate.Train(t.Context(), settings, pairs, dev, translate.TrainOptions{Init: init, Group: train.NewGroup(partner{rank, inboxes})})
			if err != nil || !got.Info().Calibrated || !bytes.Equal(fileOf(t, got), fileOf(t, want)) {
				t.Errorf("rank %d has the error %v, or another model", rank, err)
			}
		})
	}
	ranks.Wait()
}
