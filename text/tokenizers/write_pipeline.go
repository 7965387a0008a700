package tokenizers

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
)

// pipeline is tokenizer.json. It has every step, for the programs that read nothing else.
func (d definition) pipeline() object {
	p := object{"version": "1.0", "post_processor": d.template(), "added_tokens": xslices.Map(d.Added, func(a addedToken) object {
		token := d.declared(a)
		token["id"] = a.ID
		return token
	})}
	if d.Kind == bpeKind {
		bytes := object{"type": "ByteLevel", "add_prefix_space": d.PrefixSpace, "trim_offsets": true, "use_regex": true}
		p["pre_tokenizer"], p["decoder"], p["model"] = bytes, bytes, d.bpeModel()
		return p
	}
	marks := object{"type": "Metaspace", "replacement": wordMark, "prepend_scheme": "always", "split": true}
	var rules []object
	if d.charsMap != "" {
		rules = append(rules, object{"type": "Precompiled", "precompiled_charsmap": []byte(d.charsMap.without(d.Symbols))})
	}
	if d.Kind == mbartKind {
		rules = append(rules, object{"type": "Strip", "strip_left": false, "strip_right": true})
	}
	rules = append(rules, object{"type": "Replace", "pattern": object{"Regex": spaces.String()}, "content": " "})
	p["normalizer"], p["pre_tokenizer"], p["decoder"] = object{"type": "Sequence", "normalizers": rules}, marks, marks
	if d.Kind == unigramKind {
		p["pre_tokenizer"] = object{"type": "Sequence", "pretokenizers": []object{{"type": "WhitespaceSplit"}, marks}}
	}
	if d.ByteFallback {
		p["decoder"] = object{"type": "Sequence", "decoders": []object{{"type": "ByteFallback"}, marks}}
	}
	if d.Kind == nllbKind {
		model := d.bpeModel()
		p["model"], model["unk_token"], model["fuse_unk"] = model, d.tokens[d.Unknown], true
	} else {
		p["model"] = d.unigramModel()
	}
	return p
}

// template is [Tokenizer.Frame], for one text and for a pair.
func (d definition) template() object {
	specials := object{}
	special := func(id int) object {
		token := d.tokens[id]
		specials[token] = object{"id": token, "ids": []int{id}, "tokens": []string{token}}
		return object{"SpecialToken": object{"id": token, "type_id": 0}}
	}
	text := func(name string) object { return object{"Sequence": object{"id": name, "type_id": 0}} }
	single := append(xslices.Map(d.Opening, special), text("A"), special(d.End))
	pair := append(slices.Clone(single), text("B"), special(d.End))
	return object{"type": "TemplateProcessing", "single": single, "pair": pair, "special_tokens": specials}
}

// unigramModel numbers its pieces by their places, so symbols bring with them all the tokens that come before.
// A symbol is in no longer piece, so its score decides nothing.
func (d definition) unigramModel() object {
	var vocabulary [][2]any
	least := slices.Min(d.scores)
	for id, token := range d.tokens {
		if id < len(d.scores) {
			vocabulary = append(vocabulary, [2]any{token, d.scores[id]})
		} else if d.Symbols != "" {
			vocabulary = append(vocabulary, [2]any{token, least})
		}
	}
	return object{"type": "Unigram", "unk_id": d.Unknown, "vocab": vocabulary, "byte_fallback": d.ByteFallback}
}

func (d definition) bpeModel() object {
	merges := xslices.Map(d.merges, func(m merge) mergeText { return mergeText{d.tokens[m.left], d.tokens[m.right]} })
	return object{"type": "BPE", "vocab": idsOf(d.tokens), "merges": merges}
}
