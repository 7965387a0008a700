package pretrained

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/pkg/errors"
)

// readLanguages adds to p the pairs that a model's files name. T5's config has tasks such as translation_en_to_de, and
// Marian's tokeniser has codes such as "en" and "da+sv". A name that is no code, such as ROMANCE, says nothing.
func readLanguages(folder fs.FS, c config, p *modelfile.Imported) error {
	var model struct {
		Tasks map[string]struct{ Prefix string } `json:"task_specific_params"`
	}
	if err := c.decode(&model); err != nil {
		return errors.Wrap(err, configFile)
	}
	for _, name := range slices.Sorted(maps.Keys(model.Tasks)) {
		codes, isTranslation := strings.CutPrefix(name, "translation_")
		if from, to, ok := strings.Cut(codes, "_to_"); ok && isTranslation && len(p.Source.Languages()) == 0 {
			p.Languages = append(p.Languages, modelfile.LanguagePair{From: from, To: to, Task: model.Tasks[name].Prefix})
		}
	}

	const tokenizerFile = "tokenizer_config.json"
	var tokenizer struct {
		From  string `json:"source_lang"`
		To    string `json:"target_lang"`
		Usual string `json:"src_lang"`
	}
	file, err := readConfig(folder, tokenizerFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = errors.Wrap(file.decode(&tokenizer), tokenizerFile)
	}
	if len(p.Source.Languages()) > 0 { // its generation settings may have named a target
		for i := range p.Languages {
			p.Languages[i].From = tokenizer.Usual
		}
		return err
	}
	for from := range strings.SplitSeq(tokenizer.From, "+") {
		p.Languages = append(p.Languages, modelfile.LanguagePair{From: from, To: tokenizer.To})
	}
	return err
}

// writeLanguages undoes [readLanguages].
func writeLanguages(file *modelfile.Model, config, generation, tokenizer object) {
	if file.IsMultilingual() {
		writeOnlyLanguages(file, generation, tokenizer)
		return
	}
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

// writeOnlyLanguages makes a multilingual model's source and target Transformers' defaults, if it has only one of each.
func writeOnlyLanguages(file *modelfile.Model, generation, tokenizer object) {
	pairs := file.Languages()
	only := func(side func(modelfile.LanguagePair) string) (token string) {
		if len(slices.Compact(xslices.Map(pairs, side))) != 1 {
			return ""
		}
		language, _ := file.LanguageFor(side(pairs[0])) // the model has its own pairs
		return language.Token
	}
	tokenizer["src_lang"] = nil
	if token := only(func(p modelfile.LanguagePair) string { return p.From }); token != "" {
		tokenizer["src_lang"] = strings.Trim(token, "_")
	}
	if token := only(func(p modelfile.LanguagePair) string { return p.To }); token != "" {
		tokenizer["tgt_lang"] = strings.Trim(token, "_")
		generation["forced_bos_token_id"], _ = file.Target.ID(token)
	}
}
