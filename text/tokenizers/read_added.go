package tokenizers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/pkg/errors"
)

// declaredToken is an added token as a file has it: an object, or only its text.
type declaredToken struct {
	addedToken
	Content    string `json:"content"`
	SingleWord bool   `json:"single_word"`
	isText     bool
}

func textToken(content string) declaredToken { return declaredToken{Content: content, isText: true} }

func (t *declaredToken) UnmarshalJSON(data []byte) error {
	type fields declaredToken
	if *t = (declaredToken{isText: data[0] == '"'}); t.isText {
		return errors.WithStack(json.Unmarshal(data, &t.Content))
	}
	return errors.WithStack(json.Unmarshal(data, (*fields)(t)))
}

// tokenList is a list of tokens, or an object whose values they are.
type tokenList []declaredToken

func (l *tokenList) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return errors.WithStack(json.Unmarshal(data, (*[]declaredToken)(l)))
	}
	var named map[string]declaredToken
	err := json.Unmarshal(data, &named)
	for _, name := range slices.Sorted(maps.Keys(named)) {
		*l = append(*l, named[name])
	}
	return errors.WithStack(err)
}

// specialTokens are named in tokenizer_config.json or special_tokens_map.json. One with no Content is absent.
type specialTokens struct {
	Start   declaredToken `json:"bos_token"`
	End     declaredToken `json:"eos_token"`
	Unknown declaredToken `json:"unk_token"`
	Sep     declaredToken `json:"sep_token"`
	Pad     declaredToken `json:"pad_token"`
	Cls     declaredToken `json:"cls_token"`
	Mask    declaredToken `json:"mask_token"`
	// Transformers 5 has renamed Additional to Extra.
	Additional tokenList `json:"additional_special_tokens"`
	Extra      tokenList `json:"extra_special_tokens"`
}

func (s *specialTokens) named() tokenList {
	return tokenList{s.Start, s.End, s.Unknown, s.Sep, s.Pad, s.Cls, s.Mask}
}

func (s *specialTokens) all() tokenList { return slices.Concat(s.named(), s.Additional, s.Extra) }

// orElse gives the token a text, if the files gave it none.
func (t *declaredToken) orElse(content string) {
	if t.Content == "" {
		*t = textToken(content)
	}
}

// readDeclared reads the added tokens. The other files count only if the config has no list of them.
func (f *folder) readDeclared() error {
	declared := f.config.Declared
	if declared == nil {
		var ids map[string]int
		if err := cmp.Or(f.optionalJSON(specialFile, &f.config.specialTokens), f.optionalJSON(addedFile, &ids)); err != nil {
			return err
		}
		declared = map[int]declaredToken{}
		for content, id := range ids {
			isSpecial := slices.ContainsFunc(f.config.all(), func(t declaredToken) bool { return t.Content == content })
			declared[id] = declaredToken{Content: content, addedToken: addedToken{Special: isSpecial, Normalized: !isSpecial}}
		}
		if f.pipeline != nil {
			for _, t := range f.pipeline.Added {
				declared[t.ID] = t
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(declared)) {
		t := declared[id]
		t.ID = id
		f.declared = append(f.declared, t)
	}
	f.config.End.orElse("</s>")
	f.config.Unknown.orElse("<unk>")
	f.config.Pad.orElse("<pad>")
	return nil
}

// maxSentinels bounds extra_ids.
const maxSentinels = 10_000

// sentinels makes T5's <extra_id_0>, <extra_id_1> and so on special tokens, and returns them.
func (f *folder) sentinels(usualCount int) ([]string, error) {
	count := *cmp.Or(f.config.ExtraIDs, &usualCount)
	if count < 0 || count > maxSentinels {
		return nil, errors.Errorf("%s: extra_ids must be from 0 to %d, not %d", configFile, maxSentinels, count)
	}
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("<extra_id_%d>", i)
	}
	f.addSpecials(names)
	return names, nil
}

func (f *folder) addSpecials(tokens []string) {
	f.config.Extra = append(f.config.Extra, xslices.Map(tokens, textToken)...)
}

// complete gives a definition its added and special tokens, and builds it. A token that the
// vocabulary has keeps its id. Any other gets the one that it was declared with, or else the next.
func (f *folder) complete(d definition) (*Tokenizer, error) {
	ids, places := idsOf(d.tokens), map[string]int{} // places are in d.Added
	for i, t := range slices.Concat(f.declared, f.config.all()) {
		if t.Content == "" {
			continue
		}
		if t.SingleWord {
			return nil, errors.Errorf("the added token %.40q has single_word, which is not supported", t.Content)
		}
		isDeclared := i < len(f.declared)
		if _, known := ids[t.Content]; !known {
			if ids[t.Content] = t.ID; !isDeclared {
				ids[t.Content] = len(d.tokens)
			}
			var err error
			if d.tokens, err = withToken(d.tokens, ids[t.Content], t.Content); err != nil {
				return nil, err
			}
		}
		if _, added := places[t.Content]; !added {
			t.ID, t.Special = ids[t.Content], t.Special || !isDeclared
			places[t.Content], d.Added = len(d.Added), append(d.Added, t.addedToken)
		}
		// The library "tokenizers" leaves a declared token as it is if it is only listed among the extra ones.
		if isNamed := i < len(f.declared)+len(f.config.named()); !isDeclared && (isNamed || d.isPython()) {
			d.Added[places[t.Content]].Special = true
		}
	}
	slices.SortFunc(d.Added, func(a, b addedToken) int { return a.ID - b.ID })

	d.End, d.Unknown, d.CleanUp = ids[f.config.End.Content], ids[f.config.Unknown.Content], f.config.CleanUp
	d.CleanUp = d.CleanUp && d.Kind != bpeKind && d.Kind != nllbKind // Transformers never cleans up after its own BPE
	if d.Kind == bpeKind {
		d.Opening, d.End = []int{ids[f.config.Cls.Content]}, ids[f.config.Sep.Content]
	}
	if _, isMultilingual := languageTokens[d.Kind]; isMultilingual {
		token, err := d.sourceLanguage(f.config.SourceLanguage)
		if err != nil {
			return nil, err
		}
		d.Opening = []int{ids[token]}
	}
	return d.build()
}
