package pretrained

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/translate"
)

const t5Query = "decoder.block.1.layer.1.EncDecAttention.q.weight"

func TestRefusalsNameTheirCause(t *testing.T) {
	half := func(data []byte) []byte { return data[:len(data)/2] }
	for _, c := range []struct {
		model  string
		change change
		want   string
	}{
		{"t5", removing(configFile), "config.json"},
		{"t5", rewriting(configFile, func([]byte) []byte { return []byte("{\n\"a\": 1,\n}") }), "config.json: line 3"},
		{"t5", rewriting(configFile, func([]byte) []byte { return []byte("[]") }), "config.json: it is not a JSON object"},
		{"t5", setting(configFile, `{"model_type": "bert"}`), `"bert", and the families that can be imported are bart, m2m_100, marian, mbart, mt5`},
		{"mbart50", setting("tokenizer_config.json", `{"tokenizer_class": null}`), `"MBartTokenizer" is not supported`},
		{"nllb", setting(generationFile, `{"forced_bos_token_id": 0}`), "not the token of a language"},
		{"t5", setting(configFile, `{"d_model": "8"}`), "config.json: line 4: d_model"},
		{"t5", setting(configFile, `{"feed_forward_proj": "gated-mish"}`), `activation "mish"`},
		{"t5", setting(configFile, `{"quantization_config": {"bits": 4}}`), "quantization_config"},
		{"t5", setting(configFile, `{"num_layers": 1000000000}`), "1000000000"},
		{"t5", setting(configFile, `{"d_model": 4096, "d_ff": 16384, "num_layers": 24}`), "limit"},
		{"bart", setting(configFile, `{"normalize_before": true}`), "normalize_before = true"},
		{"bart", setting(configFile, `{"decoder_attention_heads": 4}`), "decoder_attention_heads"},
		{"marian", setting(configFile, `{"static_position_embeddings": false}`), "static_position_embeddings"},

		{"t5", setting(generationFile, `{"num_beam_groups": 2}`), "generation_config.json: the option num_beam_groups = 2 is not supported; --ignore"},
		{"t5", setting(generationFile, `{"eos_token_id": []}`), "eos_token_id"},
		{"t5", setting(generationFile, `{"eos_token_id": [1, 5000]}`), "5000"},
		{"t5", setting(generationFile, `{"bad_words_ids": [[]]}`), "the length of a banned word"},
		{"t5", setting(generationFile, `{"repetition_penalty": -1}`), "repetition_penalty"},
		{"whisper", setting(generationFile, `{"repetition_penalty": 2}`), "repetition_penalty"},
		{"t5", setting(generationFile, `{"early_stopping": "never"}`), "early_stopping"},
		{"t5", setting(generationFile, `{"decoder_start_token_id": 5000}`), "5000"},
		{"bart", setting(generationFile, `{"forced_eos_token_id": 7}`), "forced_eos_token_id"},
		{"bart-old", setting(configFile, `{"do_sample": true, "min_p": 0.1}`), "config.json: the option min_p"},

		{"t5", removing("model.safetensors"), "no model.safetensors, no pytorch_model.bin"},
		{"flan", removing("model-00002-of-00002.safetensors"), "model-00002-of-00002.safetensors"},
		{"flan", setting("model.safetensors.index.json", `{"weight_map": {"a": "../config.json"}}`), "../config.json"},
		{"t5", rewriting("model.safetensors", half), "model.safetensors: truncated"},
		{"byt5", rewriting("pytorch_model.bin", half), "pytorch_model.bin: truncated"},
		{"t5", rewriting("model.safetensors", func([]byte) []byte { return []byte("version https://git-lfs.github.com/spec/v1\n") }), "git lfs pull"},
		{"t5", editing(func(all tensors) { delete(all, t5Query) }), `lack "` + t5Query},
		{"t5", editing(func(all tensors) { all["classifier.weight"] = all[t5Query] }), `have "classifier.weight"`},
		{"t5", editing(func(all tensors) { all[outputBias] = all[t5Query] }), `have "final_logits_bias"`},
		{"t5", editing(func(all tensors) { all["model."+t5Query] = all[t5Query] }), "too"},
		{"t5", editing(func(all tensors) { all[t5Query] = tensorfile.Tensor{Shape: []int{12, 8}, Data: make([]int8, 96)} }), t5Query + `": it holds I8`},
		{"t5", editing(func(all tensors) { all[t5Query].Data.([]float32)[7] = float32(math.NaN()) }), t5Query + `": it holds NaN`},
		{"t5", editing(func(all tensors) { all[sharedEmbedding].Data.([]float32)[0] = float32(math.Inf(-1)) }), `"shared.weight": it holds NaN or an infinity`},
		{"t5", setting(configFile, `{"tie_word_embeddings": false}`), `lack "lm_head.weight"`},
		{"t5", setting(configFile, `{"num_decoder_layers": 1}`), `have "decoder.block.1.layer.0.SelfAttention.k.weight" and 12 more`},
		{"t5", setting(configFile, `{"d_ff": 11}`), `DenseReluDense.wi.weight": its shape is [10 8], and the model of config.json needs [11 8]`},
	} {
		folder := tiny(t, c.model)
		c.change(t, folder)
		if _, err := Read(folder, Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error with %s", c.model, err, c.want)
		}
	}
}

func TestOtherFormsOfAFolderGiveTheSameFile(t *testing.T) {
	want := fileOf(t, imported(t, tiny(t, "t5"), Options{}))
	for name, change := range map[string]change{
		"saved on Windows": rewriting(configFile, func(data []byte) []byte {
			return append([]byte("\ufeff"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...)
		}),
		"nulls and defaults": setting(generationFile, `{"eos_token_id": [1], "num_beams": null, "forced_eos_token_id": null, "repetition_penalty": 1}`),
		"every tied name": editing(func(all tensors) {
			for _, name := range []string{sourceEmbedding, targetEmbedding, usualOutputKernel} {
				all[name] = all[sharedEmbedding]
			}
		}),
		"another tied name": editing(func(all tensors) {
			all[usualOutputKernel] = all[sharedEmbedding]
			delete(all, sharedEmbedding)
		}),
	} {
		folder := tiny(t, "t5")
		change(t, folder)
		if !bytes.Equal(fileOf(t, imported(t, folder, Options{})), want) {
			t.Errorf("%s: the model differs", name)
		}
	}
}

func TestMariansOutputLayerIsStaleUnlessItMayHaveBeenTrained(t *testing.T) {
	parameters := func(config string) int {
		folder := tiny(t, "marian-big")
		setting(configFile, config)(t, folder)
		return imported(t, folder, Options{}).Info().Parameters
	}
	tied := parameters(`{}`)
	for config, want := range map[string]bool{
		`{"transformers_version": null}`: true, `{"transformers_version": "5.0.0"}`: false, `{"tie_word_embeddings": false}`: false,
	} {
		if got := parameters(config) == tied; got != want {
			t.Errorf("with %s, tied is %v", config, got)
		}
	}
}

func TestInt8IsWhatQuantizeGives(t *testing.T) {
	for _, name := range []string{"flan", "bart"} {
		want, err := imported(t, tiny(t, name), Options{}).Quantize()
		check(t, err)
		got := imported(t, tiny(t, name), Options{Int8: true})
		if !got.Info().Quantized || !bytes.Equal(fileOf(t, got), fileOf(t, want)) {
			t.Errorf("%s: the models differ", name)
		}
	}
}

func TestGenerationSettings(t *testing.T) {
	for settings, want := range map[string]translate.Generation{
		`{"max_length": 142, "min_length": 56, "forced_bos_token_id": 0, "forced_eos_token_id": 2}`: {MinLength: 54, MaxLength: 139, First: []int{0}, ForceEnd: true},
		`{"max_length": 5, "max_new_tokens": 30, "min_length": 9, "min_new_tokens": 0}`:             {MaxLength: 30},
		`{"max_length": 5000, "bad_words_ids": [[7], [2]], "suppress_tokens": [3, 7]}`:              {MaxLength: translate.MaxTokens, Banned: []int{3, 7}},
		`{"num_beams": 6, "length_penalty": 0, "early_stopping": true, "no_repeat_ngram_size": 3}`:  {Beam: 6, LengthPenalty: new(0.0), EarlyStopping: true, NoRepeat: 3},
	} {
		c := generationConfig{tokenIDs: tokenIDs{End: ids{2}}}
		check(t, json.Unmarshal([]byte(settings), &c))
		if got, err := c.convert(nil); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v", settings, got, err)
		}
	}
}

// watched is a folder that notes what is asked for.
type watched struct {
	folder fs.FS
	opened []string
}

func (w *watched) Open(name string) (fs.File, error) {
	w.opened = append(w.opened, name)
	return w.folder.Open(name)
}

// To open a file may be to download it.
func TestABadConfigIsRefusedBeforeTheWeightsAreOpened(t *testing.T) {
	for _, change := range []change{setting(configFile, `{"num_heads": 0}`), setting(generationFile, `{"num_beam_groups": 2}`), rewriting("tokenizer.json", bytes.ToUpper)} {
		files := tiny(t, "t5")
		change(t, files)
		folder := &watched{folder: files}
		if _, err := Read(folder, Options{}); err == nil || slices.Contains(folder.opened, "model.safetensors") {
			t.Errorf("it opened %q, and gave %v", folder.opened, err)
		}
	}
}

func TestImportingAllocatesOneCopyOfTheWeights(t *testing.T) {
	const feedForward, size = 60_000, 8 * 60_000 * 8 * 4 // eight matrices of float32
	allocated := func(folder fs.FS) int {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		imported(t, folder, Options{})
		runtime.ReadMemStats(&after)
		return int(after.TotalAlloc - before.TotalAlloc)
	}
	wide := tiny(t, "t5")
	setting(configFile, `{"d_ff": 60000}`)(t, wide)
	editing(func(all tensors) {
		for name, old := range all {
			if strings.Contains(name, "DenseReluDense") {
				old.Shape[slices.Index(old.Shape, 10)] = feedForward
				all[name] = tensorfile.Tensor{Shape: old.Shape, Data: make([]float32, 8*feedForward)}
			}
		}
	})(t, wide)
	// With 8 rows, a transposed matrix is a single block, and so half of these are buffered whole.
	if more := allocated(wide) - allocated(tiny(t, "t5")); more > size*7/4 {
		t.Errorf("%d bytes of weights took %d", size, more)
	}
}

func TestAModelKeepsItsRatesOfDropout(t *testing.T) {
	for name, c := range map[string]struct {
		config            string
		blocks, attention float64
	}{
		"t5":   {`{"dropout_rate": 0.2}`, 0.2, 0.2},
		"bart": {`{"dropout": 0.2, "attention_dropout": 0.3}`, 0.2, 0.3},
	} {
		folder := tiny(t, name)
		setting(configFile, c.config)(t, folder)
		if s := imported(t, folder, Options{}).Info().Settings; s.Dropout != c.blocks || s.MemoryDropout != c.attention {
			t.Errorf("%s has the rates %v and %v", name, s.Dropout, s.MemoryDropout)
		}
	}
}
