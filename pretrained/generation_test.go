package pretrained

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

func outputsOf(t *testing.T, model *translate.Model, sources []string, o translate.Options) []string {
	t.Helper()
	o.Raw = true
	results, err := model.Translate(t.Context(), sources, o)
	check(t, err)
	return xslices.Map(results, translate.Result.Text)
}

// oracle/settings.py records the cases.
func TestFurtherSettingsAgreeWithTransformers(t *testing.T) {
	data, err := os.ReadFile("testdata/settings.jsonl")
	check(t, err)
	for i, line := range slices.Collect(bytes.Lines(data)) {
		var c struct {
			Model    string
			Settings json.RawMessage
			Sources  []string
			Outputs  map[int][]string // by beam
		}
		check(t, json.Unmarshal(line, &c))
		folder, file := tiny(t, c.Model), generationFile
		if folder[file] == nil {
			file = configFile
		}
		setting(file, string(c.Settings))(t, folder)
		model := again(t, imported(t, folder, Options{}), fmt.Sprint("settings-", i))
		for beam, want := range c.Outputs {
			if got := outputsOf(t, model, c.Sources, translate.Options{Beam: beam, Alignments: true}); !slices.Equal(got, want) {
				t.Errorf("%s with %s and a beam of %d gives\n%q, want\n%q", c.Model, c.Settings, beam, got, want)
			}
		}
	}
}

func TestAPenaltyLeavesTheScoresOfTokens(t *testing.T) {
	folder := tiny(t, "t5")
	setting(generationFile, `{"repetition_penalty": 0.5}`)(t, folder)
	model := imported(t, folder, Options{})
	for _, beam := range []int{1, 3} {
		found, err := model.TranslateInputs(t.Context(), []translate.Input{{Text: "a dog", Prefix: "the the the "}}, translate.Options{Beam: beam, Raw: true})
		check(t, err)
		scored, err := model.Rescore(t.Context(), []text.Example{{Source: "a dog", Target: "the the the"}})
		check(t, err)
		if got, want := found[0].Hypotheses[0].TokenScores[:3], scored[0].Hypotheses[0].TokenScores[:3]; !slices.Equal(got, want) {
			t.Errorf("a beam of %d gives %v, want %v", beam, got, want)
		}
	}
}

func TestAModelThatSamples(t *testing.T) {
	folder, sources := tiny(t, "t5"), []string{"a dog", "the house", "red"}
	setting(generationFile, `{"do_sample": true, "temperature": 2, "top_p": 0.9}`)(t, folder)
	plain, model := imported(t, tiny(t, "t5"), Options{}), again(t, imported(t, folder, Options{}), "t5-sampled")
	for given, meant := range map[translate.Options]translate.Options{
		{}:                 {Temperature: 2, TopK: 50, TopP: 0.9},
		{Seed: 3, TopK: 5}: {Temperature: 2, TopK: 5, TopP: 0.9, Seed: 3},
		{Beam: 2}:          {Beam: 2},
	} {
		if got, want := outputsOf(t, model, sources, given), outputsOf(t, plain, sources, meant); !slices.Equal(got, want) {
			t.Errorf("%+v gives %q, want %q", given, got, want)
		}
	}
}

func TestIgnoredSettingsAreLeftOut(t *testing.T) {
	for name, file := range map[string]string{"t5": generationFile, "bart-old": configFile} {
		folder := tiny(t, name)
		want := imported(t, folder, Options{}).Info().Generation
		setting(file, `{"num_beam_groups": 2, "early_stopping": "never", "repetition_penalty": 2}`)(t, folder)
		ignored := []string{"num_beam_groups", "early_stopping", "repetition_penalty"}
		if got := imported(t, folder, Options{Ignore: ignored}).Info().Generation; !reflect.DeepEqual(got, want) {
			t.Errorf("%s has %+v, want %+v", name, got, want)
		}
		if _, err := Read(folder, Options{Ignore: append(ignored, "num_beem")}); !strings.Contains(fmt.Sprint(err), file+`: it has no "num_beem"`) {
			t.Errorf("a misspelt key gives %v", err)
		}
	}
}
