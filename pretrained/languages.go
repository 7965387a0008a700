package pretrained

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/pkg/errors"
)

// readLanguages returns the pairs that a model's files name. T5's config has tasks such as translation_en_to_de, and
// Marian's tokeniser has codes such as "en" and "da+sv". A name that is no code, such as ROMANCE, says nothing.
func readLanguages(folder fs.FS, c config) (pairs []modelfile.LanguagePair, err error) {
	var model struct {
		Tasks map[string]struct{ Prefix string } `json:"task_specific_params"`
	}
	if err := c.decode(&model); err != nil {
		return nil, errors.Wrap(err, configFile)
	}
	for _, name := range slices.Sorted(maps.Keys(model.Tasks)) {
		codes, isTranslation := strings.CutPrefix(name, "translation_")
		if from, to, ok := strings.Cut(codes, "_to_"); ok && isTranslation {
			pairs = append(pairs, modelfile.LanguagePair{From: from, To: to, Task: model.Tasks[name].Prefix})
		}
	}

	const tokenizerFile = "tokenizer_config.json"
	var tokenizer struct {
		From string `json:"source_lang"`
		To   string `json:"target_lang"`
	}
	file, err := readConfig(folder, tokenizerFile)
	if errors.Is(err, fs.ErrNotExist) {
		return pairs, nil
	}
	if err == nil {
		err = errors.Wrap(file.decode(&tokenizer), tokenizerFile)
	}
	for from := range strings.SplitSeq(tokenizer.From, "+") {
		pairs = append(pairs, modelfile.LanguagePair{From: from, To: tokenizer.To})
	}
	return pairs, err
}

// writeLanguages undoes [readLanguages].
func writeLanguages(file *modelfile.Model, config, tokenizer object) {
	var sources []string
	tasks := object{}
	for _, p := range file.Description.Languages {
		if p.Task != "" && file.Target.Family() == "t5" {
			tasks["translation_"+p.From+"_to_"+p.To] = object{"prefix": p.Task + " "}
			config["task_specific_params"] = tasks
		} else if !slices.Contains(sources, p.From) {
			sources = append(sources, p.From)
			tokenizer["source_lang"], tokenizer["target_lang"] = strings.Join(sources, "+"), p.To
		}
	}
}
