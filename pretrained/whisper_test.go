package pretrained

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/audio"
	"github.com/gorgoseq/gorgoseq/translate"
)

// chirp is the sound of that name in oracle/whisper.py.
func chirp(length, pitch int) []float32 {
	samples := make([]float32, length)
	for n := range samples {
		t, hiss := float64(n)/audio.Rate, float64((int64(n)*int64(n)*7919+int64(n)*104729)%2003)/2003-0.5
		samples[n] = float32(0.4*math.Sin(2*math.Pi*float64(pitch)*t*(1+t))*math.Sin(5*t) + 0.002*hiss)
	}
	return samples
}

// heardCase is what oracle/whisper.py records of a chirp or a file.
type heardCase struct {
	Samples, Pitch       int
	File, Text, Language string
	LogProbability       float64 `json:"log_probability"`
	NoSpeech             float64 `json:"no_speech"`
	Frames               []float64
}

func heardCases(t *testing.T, path string) (cases []heardCase) {
	data, err := os.ReadFile(path)
	check(t, err)
	for line := range bytes.Lines(data) {
		cases = append(cases, heardCase{})
		check(t, json.Unmarshal(line, &cases[len(cases)-1]))
	}
	return cases
}

// compareHearing returns how many of the texts differ from Transformers'.
func compareHearing(t *testing.T, model *translate.Model, cases []heardCase, bins int, tolerance float64) (differing int) {
	clips := make([][]float32, len(cases))
	for i, c := range cases {
		if clips[i] = chirp(c.Samples, c.Pitch); c.File != "" {
			var err error
			clips[i], err = audio.ReadFile(c.File, 0)
			check(t, err)
		}
	}
	transcripts, err := model.Hear(t.Context(), clips, translate.HearOptions{Beam: 1, Raw: true})
	check(t, err)
	var frameError, scoreError float64
	for i, c := range cases {
		window := make([]float32, model.Info().Hearing.Seconds*audio.Rate)
		copy(window, clips[i])
		frames, err := audio.LogMel(window, bins)
		check(t, err)
		for j, want := range c.Frames {
			frameError = max(frameError, math.Abs(float64(frames[997*j])-want))
		}
		if got := transcripts[i]; got.Text != c.Text || got.Language != c.Language {
			t.Logf("clip %d is %q in %s, and in Transformers %q in %s", i, got.Text, got.Language, c.Text, c.Language)
			differing++
		} else {
			scoreError = max(scoreError, math.Abs(got.LogProbability-c.LogProbability), math.Abs(math.Log(got.NoSpeech/c.NoSpeech)))
		}
	}
	t.Logf("%d of %d texts differ; frames by %.1e, and log-probabilities by %.1e", differing, len(cases), frameError, scoreError)
	if !(frameError <= 1e-4 && scoreError <= tolerance) {
		t.Fail()
	}
	return differing
}

func TestWhisperAgreesWithTransformers(t *testing.T) {
	for name, bins := range map[string]int{"whisper": 80, "whisper-english": 128} {
		model, err := Load("testdata/"+name, Options{})
		check(t, err)
		model, err = translate.Read(bytes.NewReader(fileOf(t, model)))
		check(t, err)
		if compareHearing(t, model, heardCases(t, "testdata/"+name+".jsonl"), bins, 1e-4) > 0 {
			t.Error(name, "writes other texts")
		}
	}
}

func TestAStoredWhisperOpens(t *testing.T) {
	model, err := translate.Load("testdata/stored/whisper.safetensors")
	check(t, err)
	if compareHearing(t, model, heardCases(t, "testdata/whisper.jsonl"), 80, 1e-4) > 0 {
		t.Error("it writes other texts")
	}
}

// WHISPER_CASES may name what oracle/whisper.py printed for other clips.
func TestRealModelsHearAsTransformersDoes(t *testing.T) {
	model, path := realModel(t, "whisper-tiny"), os.Getenv("WHISPER_CASES")
	if path == "" {
		path = "testdata/whisper-tiny.jsonl"
	}
	cases := heardCases(t, path)
	if differing := compareHearing(t, model, cases, 80, 1e-3); differing > len(cases)/100 {
		t.Error("over 1% of the texts differ")
	}
}

func TestWhisperHearsTheSameInAnyBatchAndUnderAScheduler(t *testing.T) {
	for _, isInt8 := range []bool{false, true} {
		model, err := Load("testdata/whisper", Options{Int8: isInt8})
		check(t, err)
		clips, options := [][]float32{chirp(32000, 300), chirp(5000, 900), nil}, translate.HearOptions{Prompt: "Ada <|en|>"}
		together, err := model.Hear(t.Context(), clips, options)
		check(t, err)
		options.Scheduler = translate.NewScheduler(translate.SchedulerOptions{})
		for i := range clips {
			alone, err := model.Hear(t.Context(), clips[i:i+1], options)
			if check(t, err); !reflect.DeepEqual(alone[0], together[i]) || model.Info().Quantized != isInt8 {
				t.Errorf("clip %d gives %+v alone, and %+v with others", i, alone[0], together[i])
			}
		}
	}
}

func TestWhisperIsSteeredByItsOptions(t *testing.T) {
	model, err := Load("testdata/whisper", Options{})
	check(t, err)
	var scores []float64
	for want, all := range map[string][]translate.HearOptions{
		"en": {{}, {Prompt: "Ada"}}, "de": {{Language: "German"}, {Language: "de_CH", Translate: true}}, "zh": {{Language: "zh-Hant"}},
	} {
		for _, options := range all {
			options.Raw, options.Beam = true, 1
			got, err := model.Hear(t.Context(), [][]float32{chirp(9001, 1200)}, options)
			if check(t, err); got[0].Language != want && options.Prompt == "" || slices.Contains(scores, got[0].LogProbability) {
				t.Errorf("%+v gave %+v, beside %v", options, got[0], scores)
			}
			scores = append(scores, got[0].LogProbability)
		}
	}
}

func TestWhisperRefusesWhatItCannotDo(t *testing.T) {
	model, err := Load("testdata/whisper-english", Options{})
	check(t, err)
	hear := func(m *translate.Model, clip []float32, o translate.HearOptions) error {
		_, err := m.Hear(t.Context(), [][]float32{clip}, o)
		return err
	}
	_, translating := model.Translate(t.Context(), []string{"a"}, translate.Options{})
	folder := tiny(t, "whisper")
	setting(framesFile, `{"hop_length": 80}`)(t, folder)
	_, importing := Read(folder, Options{})
	for want, err := range map[string]error{
		`language "de", only en`:   hear(model, nil, translate.HearOptions{Language: "de"}),
		"the limit is 15":          hear(model, nil, translate.HearOptions{Prompt: strings.Repeat("x ", 40)}),
		"beam must be":             hear(model, nil, translate.HearOptions{Beam: 33}),
		"the model's 2 seconds":    hear(model, make([]float32, 2*audio.Rate+1), translate.HearOptions{}),
		"not finite":               hear(model, []float32{float32(math.NaN())}, translate.HearOptions{}),
		"cannot hear":              hear(imported(t, tiny(t, "t5"), Options{}), nil, translate.HearOptions{}),
		"use gorgoseq transcribe":  translating,
		"hop_length = 80 is not s": importing,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFineTunedWhisperKeepsItsLanguageAndItsTask(t *testing.T) {
	folder, clips := tiny(t, "whisper"), [][]float32{chirp(9001, 1200)}
	want, err := imported(t, folder, Options{}).Hear(t.Context(), clips, translate.HearOptions{Raw: true, Language: "de", Translate: true})
	check(t, err)
	setting(generationFile, `{"language": "german", "task": "translate"}`)(t, folder)
	got, err := imported(t, folder, Options{}).Hear(t.Context(), clips, translate.HearOptions{Raw: true})
	if check(t, err); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
