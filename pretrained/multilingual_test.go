package pretrained

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

// withAllPairs imports a tiny multilingual model as the real ones are: with no language forced.
func withAllPairs(t *testing.T, name string, options translate.LoadOptions) *translate.Model {
	t.Helper()
	return imported(t, tiny(t, name), Options{Ignore: []string{"forced_bos_token_id"}, LoadOptions: options})
}

func TestLanguagesChooseAMultilingualModelsTokens(t *testing.T) {
	sources := []string{"the house is small .", "a dog"}
	for name, pairs := range map[string]int{"nllb": 8 * 7, "m2m100": 100 * 99, "mbart50": 52 * 51} {
		// The recorded outputs are from French to German, which the folder forces.
		want := outputsOf(t, imported(t, tiny(t, name), Options{}), sources, translate.Options{Beam: 4})
		model := again(t, withAllPairs(t, name, translate.LoadOptions{}), name+"-all")
		if got := len(model.Info().Languages); got != pairs {
			t.Errorf("%s has %d pairs, want %d", name, got, pairs)
		}
		for _, codes := range [][2]string{{"fr", "de"}, {"fr-CA", "deu"}, {"fra_Latn", "de_DE"}} {
			if got := outputsOf(t, model, sources, translate.Options{Beam: 4, From: codes[0], To: codes[1]}); !slices.Equal(got, want) {
				t.Errorf("%s with %v gives %q, want %q", name, codes, got, want)
			}
		}
		for _, load := range []translate.LoadOptions{{SourcePrefix: new("fr:de")}, {Languages: "fr:de"}} {
			single, err := translate.Read(bytes.NewReader(fileOf(t, model)), load)
			check(t, err)
			compare(t, single, name, 1e-4)
			if _, err := single.Translate(t.Context(), sources, translate.Options{To: "en"}); !errors.Is(err, translate.ErrNoLanguages) {
				t.Errorf("%s: another pair gives %v", name, err)
			}
		}
		for _, codes := range [][2]string{{"", ""}, {"", "de"}, {"en", ""}, {"en", "tlh"}, {"English", "de"}} {
			if _, err := model.Translate(t.Context(), sources, translate.Options{From: codes[0], To: codes[1]}); !errors.Is(err, translate.ErrNoLanguages) {
				t.Errorf("%s with %v gives %v", name, codes, err)
			}
		}
	}
}

func TestOrdinaryCodesFindTheirTokens(t *testing.T) {
	for name, tokens := range map[string]map[string]string{
		"nllb":    {"ar": "arb_Arab", "zh": "zho_Hans", "zh-TW": "zho_Hant", "zho_Hant": "zho_Hant", "no": "nob_Latn", "nb": "nob_Latn", "ps": "pbt_Arab"},
		"m2m100":  {"nso": "__ns__", "nb": "__no__", "fil": "__tl__", "tl": "__tl__", "he": "__he__", "pt-BR": "__pt__"},
		"mbart50": {"ar-EG": "ar_AR", "sw-TZ": "sw_KE", "zh-Hans": "zh_CN", "en-GB": "en_XX"},
	} {
		model := withAllPairs(t, name, translate.LoadOptions{})
		for code, want := range tokens {
			results, err := model.Translate(t.Context(), []string{"a"}, translate.Options{From: code, To: "de", Raw: true})
			if err != nil || results[0].SourceTokens[0] != want {
				t.Errorf("%s reads %s as %+v, %v", name, code, results, err)
			}
		}
	}
}

func TestAMultilingualModelGetsSentences(t *testing.T) {
	got, err := translate.Ensemble{withAllPairs(t, "nllb", translate.LoadOptions{})}.Sentences([]string{"Haus ist klein. Haus ist müde."}, translate.Options{From: "en", To: "de"})
	if err != nil || !slices.Equal(got[0], []string{"Haus ist klein.", "Haus ist müde."}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAForcedLanguageIsTheOnlyTarget(t *testing.T) {
	folder := tiny(t, "nllb")
	setting("tokenizer_config.json", `{"src_lang": null}`)(t, folder)
	const want = "[ar:de en:de fr:de no:de ps:de zh:de zh-Hant:de]"
	if got := fmt.Sprint(again(t, imported(t, folder, Options{}), "nllb-to-de").Info().Languages); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFineTuningAMultilingualModelNeedsItsPair(t *testing.T) {
	base := withAllPairs(t, "m2m100", translate.LoadOptions{})
	var pairs text.Corpus
	check(t, pairs.Add(text.Example{Source: "a dog", Target: "müde ę"}))
	train := func(prefix string) (*translate.Model, error) {
		s := base.Info().Settings
		s.Epochs, s.Rate, s.Dropout, s.MemoryDropout, s.SourcePrefix = 150, 0.03, 0, 0, prefix
		return translate.Train(t.Context(), s, &pairs, nil, translate.TrainOptions{Init: base})
	}
	for _, prefix := range []string{"", "translate:", "en"} {
		if _, err := train(prefix); err == nil || !strings.Contains(err.Error(), "language") {
			t.Errorf("the prefix %q gives %v", prefix, err)
		}
	}
	tuned, err := train("en:de")
	check(t, err)
	if got := outputsOf(t, tuned, []string{"a dog"}, translate.Options{}); got[0] != "müde ę" || fmt.Sprint(tuned.Info().Languages) != "[en:de]" {
		t.Errorf("it writes %q, and has the pairs %v", got, tuned.Info().Languages)
	}
	if err := Export(tuned, t.TempDir(), ExportOptions{}); !strings.Contains(fmt.Sprint(err), "cannot take the characters") {
		t.Errorf("exporting a new character gives %v", err)
	}
}
