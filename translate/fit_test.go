package translate_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/translate"
)

func TestFineTuningLeavesFrozenPartsAlone(t *testing.T) {
	s := tiny()
	base := must(translate.Train(t.Context(), s, tenPairs(t), nil, translate.TrainOptions{}))(t)
	s.Freeze, s.WeightDecay, s.Average = "encoder,*_embedding", 0.1, 0.9
	tuned := must(translate.Train(t.Context(), s, tenPairs(t), nil, translate.TrainOptions{Init: base}))(t)

	before, after := must(nn.ReadStore(bytes.NewReader(fileOf(t, base))))(t), must(nn.ReadStore(bytes.NewReader(fileOf(t, tuned))))(t)
	for _, path := range before.Paths() {
		same := slices.Equal(nn.Float64s(must(before.Get(path))(t)), nn.Float64s(must(after.Get(path))(t)))
		if frozen := strings.HasPrefix(path, "encoder/") || strings.HasSuffix(path, "_embedding"); same != frozen {
			t.Errorf("%s: unchanged is %v", path, same)
		}
	}

	s.Freeze = "encodr"
	_, err := translate.Train(t.Context(), s, tenPairs(t), nil, translate.TrainOptions{})
	wantError(t, err, `"encodr" matches no parameter`, "encoder/")
}

func TestPacedSavesGiveTheSameFile(t *testing.T) {
	s := tiny()
	s.Epochs = 14
	file := func(paced bool) []byte {
		path := filepath.Join(t.TempDir(), "model")
		options := translate.TrainOptions{Path: path, PaceSaves: paced, OnEpoch: func(r translate.EpochReport) error {
			saved := must(translate.Load(path))(t).Info().BestEpoch
			if !paced && saved != r.BestEpoch {
				t.Errorf("the file has epoch %d, and the best is %d", saved, r.BestEpoch)
			}
			if r.Saved != (saved == len(r.Epochs)) {
				t.Errorf("after epoch %d the file has epoch %d, and Saved is %v", len(r.Epochs), saved, r.Saved)
			}
			return nil
		}}
		must(translate.Train(t.Context(), s, tenPairs(t), nil, options))(t)
		return must(os.ReadFile(path))(t)
	}
	if !bytes.Equal(file(true), file(false)) {
		t.Error("the files differ")
	}
}
