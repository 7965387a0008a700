package pretrained

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

func onBase(base *translate.Model) Options {
	return Options{LoadOptions: translate.LoadOptions{Base: base}}
}

// throughPEFT exports and imports an adapter.
func throughPEFT(t *testing.T, adapter, base *translate.Model) *translate.Model {
	t.Helper()
	folder := t.TempDir()
	check(t, Export(adapter, folder, ExportOptions{}))
	return imported(t, os.DirFS(folder), onBase(base))
}

// oracle/adapters.py records the cases.
func TestAdaptersAgreeWithPEFT(t *testing.T) {
	for _, name := range []string{"t5", "bart"} {
		folder, base := tiny(t, "peft/"+name), imported(t, tiny(t, name), Options{})
		var want struct {
			Source, Target string
			Scores         []float64
		}
		check(t, json.Unmarshal(folder["case.json"].Data, &want))
		agrees := func(model *translate.Model) bool {
			results, err := model.Rescore(t.Context(), []text.Example{{Source: want.Source, Target: want.Target}})
			check(t, errors.Join(err, results[0].Err))
			scores := want.Scores[len(base.Info().Generation.First):]
			return slices.EqualFunc(results[0].Hypotheses[0].TokenScores, scores, func(a, b float64) bool { return math.Abs(a-b) < 1e-4 })
		}
		adapter := imported(t, folder, onBase(base))
		if !agrees(adapter) || agrees(base) || !agrees(again(t, adapter.Merged(), name+"-merged")) {
			t.Errorf("%s: the scores are not those of PEFT's adapter", name)
		}
		if second := throughPEFT(t, adapter, base); !bytes.Equal(fileOf(t, second), fileOf(t, adapter)) {
			t.Errorf("%s: importing its export gives another file", name)
		}
	}
}

func TestAnAdapterOfWhisperIsTrainedAndExported(t *testing.T) {
	base := imported(t, tiny(t, "whisper"), Options{})
	var pairs text.Corpus
	check(t, pairs.Add(text.Example{Source: "chirp", Target: "a dog"}))
	s, samples := base.Info().Settings, chirp(4000, 300)
	s.LoRA, s.Epochs, s.Warmup, s.Rate, s.SpecAugment = 2, 5, 0, 0.01, 0
	tuned, err := translate.Train(t.Context(), s, &pairs, nil, translate.TrainOptions{Init: base, ReadClip: func(string) ([]float32, error) { return samples, nil }})
	check(t, err)
	if epochs := tuned.Info().Epochs; epochs[4].TrainLoss >= epochs[0].TrainLoss {
		t.Errorf("it has not learnt: %+v", epochs)
	}
	want, _ := translate.Disassemble(tuned)
	got, _ := translate.Disassemble(throughPEFT(t, tuned, base))
	for _, path := range want.Store.Paths() {
		a, _ := got.Store.Get(path)
		if b, _ := want.Store.Get(path); !reflect.DeepEqual(a.Data(), b.Data()) {
			t.Errorf("%s differs", path)
		}
	}
}

func TestAnAdapterThatWeCannotHonourIsRefused(t *testing.T) {
	t5 := imported(t, tiny(t, "t5"), Options{Name: "google-t5/t5-small@1234"})
	refusal := func(want string, folder fstest.MapFS, options Options) {
		t.Helper()
		if _, err := Read(folder, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
	for want, alter := range map[string]change{
		"use_dora = true":            setting(peftConfigFile, `{"use_dora": true}`),
		"peft_type":                  setting(peftConfigFile, `{"peft_type": "IA3"}`),
		"alpha_pattern":              setting(peftConfigFile, `{"alpha_pattern": {"q": 4}}`),
		"init_lora_weights = pissa":  setting(peftConfigFile, `{"init_lora_weights": "pissa"}`),
		"init_lora_weights = [1]":    setting(peftConfigFile, `{"init_lora_weights": [1]}`),
		"the base and the rank need": setting(peftConfigFile, `{"r": 3}`),
		"r must be":                  setting(peftConfigFile, `{"r": 0}`),
		"lora_alpha is null":         setting(peftConfigFile, `{"lora_alpha": null}`),
		"not finite":                 setting(peftConfigFile, `{"lora_alpha": 1e300}`),
		`is "google/flan-t5-small"`:  setting(peftConfigFile, `{"base_model_name_or_path": "google/flan-t5-small"}`),
		peftWeightsFile:              removing(peftWeightsFile),
		"truncated":                  rewriting(peftWeightsFile, func(data []byte) []byte { return data[:len(data)-1] }),
	} {
		folder := tiny(t, "peft/t5")
		alter(t, folder)
		refusal(want, folder, onBase(t5))
	}
	refusal("the base is another model", tiny(t, "peft/bart"), onBase(t5))
	refusal("its base is missing", tiny(t, "peft/t5"), Options{})
	refusal("only for an adapter", tiny(t, "t5"), onBase(t5))
	refusal("an adapter itself", tiny(t, "peft/t5"), onBase(imported(t, tiny(t, "peft/t5"), onBase(t5))))
}
