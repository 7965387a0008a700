package translate_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/gorgoseq/gorgoseq/translate"
)

// forwards are pairs that contradict the model in testdata.
func forwards(t *testing.T) *text.Corpus {
	return corpus(t, "ab\tA B", "ba\tB A", "cab\tC A B", "bc\tB C", "acb\tA C B", "ca\tC A")
}

// baseIn saves the model in testdata, or its int8 form, to a new folder.
func baseIn(t *testing.T, isInt8 bool) (folder string, base *translate.Model) {
	folder, base = t.TempDir(), must(translate.Load(modelPath))(t)
	if isInt8 {
		base = must(base.Quantize())(t)
	}
	path := filepath.Join(folder, "base")
	if err := base.Save(path); err != nil {
		t.Fatal(err)
	}
	return folder, must(translate.Load(path))(t)
}

func adapting(base *translate.Model, epochs int) translate.Settings {
	s := base.Info().Settings
	s.LoRA, s.Epochs, s.Rate, s.Dropout, s.Average, s.DevScore, s.Patience, s.PlateauFactor = 4, epochs, 0.005, 0, 0, "loss", 0, 0
	return s
}

func forwardScores(t *testing.T, m *translate.Model) []translate.Result {
	return must(m.Rescore(t.Context(), slices.Collect(forwards(t).All())))(t)
}

func TestAnAdapterLearnsAndIsStoredWithoutItsBase(t *testing.T) {
	for _, isInt8 := range []bool{false, true} {
		folder, base := baseIn(t, isInt8)
		before, path := forwardScores(t, base), filepath.Join(folder, "adapter") // this also packs the base
		tuned := must(translate.Train(t.Context(), adapting(base, 80), forwards(t), nil, translate.TrainOptions{Init: base, Path: path}))(t)
		if got := texts(must(tuned.Translate(t.Context(), []string{"cab", "ba"}, translate.Options{}))(t)); !slices.Equal(got, []string{"C A B", "B A"}) {
			t.Errorf("int8 %t: it writes %q", isInt8, got)
		}
		if !reflect.DeepEqual(forwardScores(t, base), before) {
			t.Error("the base has changed")
		}
		for _, file := range []string{path, translate.CheckpointPath(path)} {
			for name := range must(tensorfile.Load(file))(t).Tensors {
				if !strings.Contains(name, "/lora_") {
					t.Errorf("%s has %s", file, name)
				}
			}
		}
		if !bytes.Equal(fileOf(t, tuned), must(os.ReadFile(path))(t)) {
			t.Error("the model is not written as its file is")
		}
		whole := must(translate.Read(bytes.NewReader(fileOf(t, tuned.Merged()))))(t)
		for name, m := range map[string]*translate.Model{
			"beside": must(translate.Load(path))(t), "whole": whole,
			"by model":  must(translate.Read(bytes.NewReader(fileOf(t, tuned)), translate.LoadOptions{Base: base}))(t),
			"by folder": must(translate.Read(bytes.NewReader(fileOf(t, tuned)), translate.LoadOptions{BasePath: folder}))(t),
		} {
			if !reflect.DeepEqual(forwardScores(t, m), forwardScores(t, tuned)) || (m.Info().Adapter == nil) != (m == whole) || (m.Info().Settings.LoRA == 0) != (m == whole) {
				t.Errorf("int8 %t, %s: it is another model: %+v", isInt8, name, m.Info())
			}
		}
	}
}

func TestAnAdapterNeedsItsOwnBaseAndNeverReplacesIt(t *testing.T) {
	folder, base := baseIn(t, false)
	other, _ := baseIn(t, true)
	options := translate.TrainOptions{Init: base, Path: filepath.Join(other, "adapter")}
	tuned := must(translate.Train(t.Context(), adapting(base, 1), forwards(t), nil, options))(t)
	if _, err := translate.Load(options.Path); !errors.Is(err, translate.ErrWrongBase) {
		t.Errorf("another base gives %v", err)
	}
	for _, path := range []string{"", t.TempDir(), filepath.Join(folder, "none")} {
		if _, err := translate.Read(bytes.NewReader(fileOf(t, tuned)), translate.LoadOptions{BasePath: path}); !errors.Is(err, translate.ErrNoBase) {
			t.Errorf("the base %q gives %v", path, err)
		}
	}
	path := filepath.Join(folder, "base")
	wantError(t, tuned.Save(path), "is the adapter's base")
	for _, init := range []*translate.Model{base, tuned} {
		_, err := translate.Train(t.Context(), adapting(base, 1), forwards(t), nil, translate.TrainOptions{Init: init, Path: path, Overwrite: true})
		wantError(t, err, "is the adapter's base")
	}
	_, err := translate.Train(t.Context(), adapting(base, 1), forwards(t), nil, translate.TrainOptions{})
	wantError(t, err, "name one with init")
}

func TestAnAdaptersRunResumesToTheSameBytes(t *testing.T) {
	folder, base := baseIn(t, true)
	s, options := adapting(base, 3), translate.TrainOptions{Init: base, Path: filepath.Join(folder, "adapter"), Resume: true}
	want := fileOf(t, must(translate.Train(t.Context(), s, forwards(t), forwards(t), translate.TrainOptions{Init: base}))(t))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	broken := options
	broken.OnStep = func(p train.Progress) {
		if p.Epoch == 2 {
			cancel()
		}
	}
	if _, err := translate.Train(ctx, s, forwards(t), forwards(t), broken); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	for range 2 { // the second finds it finished
		if !bytes.Equal(fileOf(t, must(translate.Train(t.Context(), s, forwards(t), forwards(t), options))(t)), want) {
			t.Error("the resumed run gives another file")
		}
	}
}

func TestAnAdapterIsTrainedFurtherOnTheSameBase(t *testing.T) {
	_, base := baseIn(t, false)
	further := func(init *translate.Model, s translate.Settings) translate.Info {
		return must(translate.Train(t.Context(), s, forwards(t), nil, translate.TrainOptions{Init: init}))(t).Info()
	}
	first := must(translate.Train(t.Context(), adapting(base, 20), forwards(t), nil, translate.TrainOptions{Init: base}))(t)
	was, s := first.Info(), adapting(base, 1)
	if now := further(first, s); *now.Adapter != *was.Adapter || now.Epochs[0].TrainLoss > was.Epochs[0].TrainLoss/2 {
		t.Errorf("%+v after %+v", now, was)
	}
	s.LoRA = 0
	if now := further(first, s); now.Adapter != nil || now.Settings.Rate != s.Rate/10 || now.Epochs[0].TrainLoss > was.Epochs[0].TrainLoss/2 {
		t.Errorf("with no lora: %+v", now)
	}
	s.LoRA = 5
	_, err := translate.Train(t.Context(), s, forwards(t), nil, translate.TrainOptions{Init: first})
	wantError(t, err, "has the rank 4")
}
