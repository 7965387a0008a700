package translate_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

// calibratedOn fine-tunes a model too little to change its outputs.
func calibratedOn(t *testing.T, init *translate.Model, dev *text.Corpus) *translate.Model {
	settings := init.Info().Settings
	settings.Epochs, settings.Rate = 1, 1e-9
	return must(translate.Train(t.Context(), settings, corpus(t, "a\tA"), dev, translate.TrainOptions{Init: init}))(t)
}

func TestConfidenceFollowsTheDevSet(t *testing.T) {
	model := must(translate.Load(modelPath))(t)
	sources, _ := devPairs(t)
	sources = sources[:10]
	var right, wrong []string
	for _, r := range must(model.Translate(t.Context(), sources, translate.Options{Beam: 1}))(t) {
		right, wrong = append(right, r.Input.Text+"\t"+r.Text()), append(wrong, r.Input.Text+"\tA "+r.Text())
	}
	for _, c := range []struct {
		name        string
		rows        []string
		least, most float64
	}{
		{"all right", right, 0.85, 0.999},
		{"all wrong", wrong, 0.001, 0.15},
		{"half right", slices.Concat(right[:5], wrong[5:]), 0.35, 0.65},
		{"one right of two references", slices.Concat(wrong, right), 0.85, 0.999},
	} {
		model = calibratedOn(t, model, corpus(t, c.rows...))
		mean := 0.0
		for _, r := range must(model.Translate(t.Context(), sources, translate.Options{}))(t) {
			mean += *r.Hypotheses[0].Confidence / 10
		}
		if !(mean >= c.least && mean <= c.most) {
			t.Errorf("%s: the mean confidence is %v, want from %v to %v", c.name, mean, c.least, c.most)
		}
	}
	if calibratedOn(t, model, nil).Info().Calibrated {
		t.Error("fine-tuning with no dev set kept the old calibration")
	}
}

func TestConfidenceIsAbsentWhereItWasNotCalibrated(t *testing.T) {
	stored := must(translate.Load(modelPath))(t)
	model := calibratedOn(t, stored, tenPairs(t))
	best := func(models translate.Ensemble, input translate.Input, o translate.Options) *float64 {
		return must(models.TranslateInputs(t.Context(), []translate.Input{input}, o))(t)[0].Hypotheses[0].Confidence
	}
	one, word := translate.Ensemble{model}, translate.Input{Text: "cab"}
	lexicon := translate.NewLexicon(corpus(t, "b\tB"))
	want := *best(one, word, translate.Options{})
	for name, got := range map[string]*float64{
		"loaded":             best(translate.Ensemble{must(translate.Read(bytes.NewReader(fileOf(t, model))))(t)}, word, translate.Options{}),
		"greedy":             best(one, word, translate.Options{Beam: 1}),
		"n-best":             best(one, word, translate.Options{Beam: 8, NBest: 8, MaxLength: 9}),
		"not in the lexicon": best(one, word, translate.Options{Lexicon: lexicon}),
	} {
		if got == nil || *got != want {
			t.Errorf("%s: the confidence is absent, or not %v", name, want)
		}
	}
	quantized := must(translate.Read(bytes.NewReader(fileOf(t, must(model.Quantize())(t)))))(t)
	if got := best(translate.Ensemble{quantized}, word, translate.Options{}); got == nil || *got < want-0.05 || *got > want+0.05 {
		t.Errorf("in int8 the confidence is absent, or far from %v", want)
	}
	for name, got := range map[string]*float64{
		"format 1":       best(translate.Ensemble{stored}, word, translate.Options{}),
		"two models":     best(translate.Ensemble{model, model}, word, translate.Options{}),
		"a prefix":       best(one, translate.Input{Text: "cab", Prefix: "B"}, translate.Options{}),
		"a ban":          best(one, word, translate.Options{Ban: "D"}),
		"a list":         best(one, word, translate.Options{Allow: translate.NewAllowList([]string{"B A C"})}),
		"sampling":       best(one, word, translate.Options{TopK: 2}),
		"in the lexicon": best(one, translate.Input{Text: "b"}, translate.Options{Lexicon: lexicon}),
		"blank":          best(one, translate.Input{}, translate.Options{}),
	} {
		if got != nil {
			t.Errorf("%s: the confidence is %v", name, *got)
		}
	}
}

func TestARunStoppedBeforeItsCalibrationIsNotFinished(t *testing.T) {
	want := newJob(t, 2).finish(t)
	for _, keepsCheckpoint := range []bool{true, false} {
		j := newJob(t, 2)
		ctx, cancel := context.WithCancel(t.Context())
		j.OnEpoch = func(report translate.EpochReport) error {
			if len(report.Epochs) == 2 {
				cancel()
			}
			return nil
		}
		_, err := translate.Train(ctx, j.settings, j.pairs, j.dev, j.TrainOptions)
		cancel()
		if info := must(translate.Load(j.Path))(t).Info(); !errors.Is(err, context.Canceled) || info.Calibrated {
			t.Fatalf("the stopped run gave %v, and left %+v", err, info)
		}
		if !keepsCheckpoint {
			j.dropCheckpoint(t)
		}
		if j.finish(t); !bytes.Equal(must(os.ReadFile(j.Path))(t), want) {
			t.Errorf("with its checkpoint: %v; the model is not that of an unbroken run", keepsCheckpoint)
		}
	}
}
