package serve

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/gorgoseq/gorgoseq/pretrained"
	"github.com/gorgoseq/gorgoseq/translate"
)

// startNLLB serves a tiny one with all its pairs, and these generation settings.
func startNLLB(t *testing.T, generation string) (testServer, *translate.Model) {
	folder := t.TempDir()
	for _, part := range []string{"../pretrained/testdata/nllb", "../text/tokenizers/testdata/nllb"} {
		must(0, os.CopyFS(folder, os.DirFS(part)))
	}
	must(0, os.WriteFile(filepath.Join(folder, "generation_config.json"), []byte(generation), 0o666))
	model := must(pretrained.Load(folder, pretrained.Options{}))
	return startNamed(t, []Model{{Ensemble: translate.Ensemble{model}, Options: translate.Options{Raw: true}}}, Limits{}, Access{}), model
}

func TestAMultilingualModelServesEveryPair(t *testing.T) {
	s, model := startNLLB(t, `{"max_length": 9}`)
	s.post(`{"inputs": "a dog", "parameters": {"src_lang": "en", "tgt_lang": "zh-TW"}}`).
		wantAlone(t, model, translate.Options{From: "eng_Latn", To: "zho_Hant", Raw: true}, inputsOf("a dog")...)
	s.post(`{"inputs": "a dog"}`).want(t, http.StatusBadRequest, "which language it reads")
	s.postTo("/translate", `{"q": "a dog", "source": "auto", "target": "de"}`, "Content-Type", "application/json").want(t, http.StatusBadRequest, "which language it reads")
	s.post(`{"inputs": "a dog", "parameters": {"src_lang": "en", "tgt_lang": "ja"}}`).want(t, http.StatusBadRequest, "56 among ar de en fr no ps zh zh-Hant")
	s.get("/languages").want(t, http.StatusOK, `"code":"de","name":"German","targets":["ar","en",`)
}

func TestAModelSamplesUntilARequestAsksForASearch(t *testing.T) {
	s, model := startNLLB(t, `{"max_length": 9, "do_sample": true, "temperature": 3}`)
	for parameter, o := range map[string]translate.Options{`"seed": 4`: {Seed: 4}, `"num_beams": 2`: {Beam: 2}, `"do_sample": false`: {Beam: 1}} {
		o.From, o.To, o.Raw = "en", "de", true
		s.post(`{"inputs": "a dog", "parameters": {"src_lang": "en", "tgt_lang": "de", `+parameter+`}}`).wantAlone(t, model, o, inputsOf("a dog")...)
	}
}
