package tokenizers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pkg/errors"
)

// object is one of JSON's.
type object = map[string]any

// Files undoes [Read]: it returns the files, by name, from which Transformers makes the same tokenisers. settings are
// further entries for tokenizer_config.json. Symbols become ordinary pieces, which the normaliser has no rules for.
func Files(source, target *Tokenizer, settings map[string]any) (map[string][]byte, error) {
	d := source.def.withoutGaps()
	config, contents := d.config(), object{}
	switch d.Kind {
	case unigramKind:
		config["tokenizer_class"], config["extra_ids"] = "T5Tokenizer", 0 // they are among the added tokens
		contents[pipelineFile] = d.pipeline()
	case bytesKind:
		config["tokenizer_class"], config["extra_ids"] = "ByT5Tokenizer", 0
	case bpeKind:
		if config["tokenizer_class"], config["add_prefix_space"] = "BartTokenizer", d.PrefixSpace; slices.Contains(d.Opening, d.End) {
			config["tokenizer_class"] = "WhisperTokenizer"
		}
		contents[pipelineFile] = d.pipeline()
	case nllbKind:
		config["tokenizer_class"], contents[pipelineFile] = "NllbTokenizer", d.pipeline()
	case mbartKind:
		config["tokenizer_class"], contents[pipelineFile] = "MBart50Tokenizer", d.pipeline()
	case pegasusKind:
		config["tokenizer_class"], config["offset"], contents[pipelineFile] = "PegasusTokenizer", max(d.Unknown-2, 2), d.pipeline()
	case m2mKind:
		if d.Symbols != "" {
			return nil, errors.Errorf("Transformers' M2M100Tokenizer cannot take the characters that fine-tuning added, %.40q, "+
				"because it numbers the languages from the end of its vocabulary", d.Symbols)
		}
		pieces := d.tokens[:max(slices.Index(d.tokens, "__"+m2mLanguages[0]+"__"), 0)]
		config["tokenizer_class"], contents[fairseqPiecesFile], contents[vocabFile] = "M2M100Tokenizer", d.pieceModel(), idsOf(pieces)
	case sentencePieceKind:
		other := target.def.withoutGaps()
		contents[sourcePiecesFile], contents[targetPiecesFile], contents[vocabFile] = d.pieceModel(), other.pieceModel(), idsOf(d.tokens)
		if config["tokenizer_class"] = "MarianTokenizer"; !slices.Equal(d.tokens, other.tokens) {
			config["separate_vocabs"], contents[targetVocabFile] = true, idsOf(other.tokens)
		}
	}
	maps.Copy(config, settings)
	contents[configFile] = config

	files := map[string][]byte{}
	for name, content := range contents {
		data, isBinary := content.([]byte)
		if !isBinary {
			var err error
			if data, err = json.MarshalIndent(content, "", " "); err != nil {
				return nil, errors.Wrap(err, name)
			}
		}
		files[name] = data
	}
	return files, nil
}

// withoutGaps names the ids that have no token, such as those before the symbols. Other programs number a list.
func (d definition) withoutGaps() definition {
	d.tokens = slices.Clone(d.tokens)
	for id, token := range d.tokens {
		d.tokens[id] = cmp.Or(token, fmt.Sprintf("<unused_%d>", id))
	}
	return d
}

// config is tokenizer_config.json, apart from what depends on the class.
func (d definition) config() object {
	end := d.tokens[d.End]
	named := map[string]string{"eos_token": end, "unk_token": d.tokens[d.Unknown], "pad_token": end}
	if slices.Contains(d.tokens, "<pad>") {
		named["pad_token"] = "<pad>"
	}
	if d.Kind == bpeKind {
		named["bos_token"], named["cls_token"], named["sep_token"] = d.tokens[d.Opening[0]], d.tokens[d.Opening[0]], end
	}
	declared, others := object{}, []string{}
	for _, a := range d.Added {
		declared[strconv.Itoa(a.ID)] = d.declared(a)
		if token := d.tokens[a.ID]; a.Special && !slices.Contains(slices.Collect(maps.Values(named)), token) {
			others = append(others, token)
		}
	}
	config := object{"added_tokens_decoder": declared, "additional_special_tokens": others, "clean_up_tokenization_spaces": d.CleanUp}
	if len(d.languages()) > 0 {
		config["src_lang"] = strings.Trim(d.tokens[d.Opening[0]], "_")
	}
	for role, token := range named {
		config[role] = token
	}
	return config
}

func (d definition) declared(a addedToken) object {
	return object{
		"content": d.tokens[a.ID], "special": a.Special, "normalized": a.Normalized, "lstrip": a.LStrip, "rstrip": a.RStrip, "single_word": false,
	}
}
