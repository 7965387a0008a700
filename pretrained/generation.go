package pretrained

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

const generationFile = "generation_config.json"

// ids is one token's id in JSON, or a list of them.
type ids []int

func (s *ids) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	if json.Unmarshal(data, (*[]int)(s)) != nil {
		return errors.Errorf("%.40s are not ids of tokens", data)
	}
	return nil
}

type tokenIDs struct {
	Start *int `json:"decoder_start_token_id"`
	End   ids  `json:"eos_token_id"`
}

// generationConfig has the options of Transformers' generate that a model here can keep.
type generationConfig struct {
	tokenIDs
	Beam          int      `json:"num_beams"`
	LengthPenalty *float64 `json:"length_penalty"`
	EarlyStopping bool     `json:"early_stopping"`
	NoRepeat      int      `json:"no_repeat_ngram_size"`
	Renormalize   bool     `json:"renormalize_logits"`
	// These count the start, and the others do not.
	MinLength    int  `json:"min_length"`
	MaxLength    *int `json:"max_length"`
	MinNewTokens *int `json:"min_new_tokens"`
	MaxNewTokens *int `json:"max_new_tokens"`

	ForcedFirst ids     `json:"forced_bos_token_id"`
	ForcedEnd   ids     `json:"forced_eos_token_id"`
	BadWords    [][]int `json:"bad_words_ids"`
	Suppressed  []int   `json:"suppress_tokens"`
}

// unsupportedOptions are the other options that change an output. Each is accepted only with its neutral value, given here.
var unsupportedOptions = map[string]any{
	"do_sample": false, "repetition_penalty": 1.0, "encoder_repetition_penalty": 1.0, "encoder_no_repeat_ngram_size": 0.0,
	"num_beam_groups": 1.0, "diversity_penalty": 0.0, "penalty_alpha": 0.0, "guidance_scale": 1.0, "token_healing": false,
	"exponential_decay_length_penalty": nil, "begin_suppress_tokens": []any{}, "sequence_bias": nil, "stop_strings": nil,
	"force_words_ids": nil, "forced_decoder_ids": nil, "constraints": nil, "dola_layers": nil, "watermarking_config": nil,
}

// readGeneration sets p's special ids and its search, and returns the file that had them. For older models that is config.json.
func readGeneration(folder fs.FS, model config, b blueprint, p *modelfile.Imported) (config, error) {
	g := generationConfig{tokenIDs: b.tokens, Beam: 1}
	if err := model.decode(&g.tokenIDs); err != nil {
		return nil, errors.Wrap(err, configFile)
	}
	name := generationFile
	c, err := readConfig(folder, name)
	if errors.Is(err, fs.ErrNotExist) {
		c, name = model, configFile
	} else if err != nil {
		return nil, err
	}
	unsupported := maps.Clone(unsupportedOptions)
	if b.sound != nil { // Whisper's grammar has the one, and a caller's options replace the other
		delete(unsupported, "begin_suppress_tokens")
		delete(unsupported, "forced_decoder_ids")
	}
	if err := cmp.Or(c.decode(&g), c.require(unsupported)); err != nil {
		return nil, errors.Wrap(err, name)
	}
	if p.Generation, err = g.convert(b.banned); err != nil {
		return nil, errors.Wrap(err, name)
	}
	p.Start, p.End = *cmp.Or(g.Start, b.tokens.Start), g.End[0]
	return c, nil
}

func (c generationConfig) convert(banned []int) (g translate.Generation, err error) {
	switch {
	case len(c.End) != 1 || len(c.ForcedFirst) > 1:
		return g, errors.New("eos_token_id and forced_bos_token_id must be one token each")
	case c.ForcedEnd != nil && !slices.Equal(c.ForcedEnd, c.End):
		return g, errors.New("a forced_eos_token_id that is not the eos_token_id is not supported")
	case slices.ContainsFunc(c.BadWords, func(word []int) bool { return len(word) != 1 }):
		return g, errors.New("bad_words_ids with several tokens in a word are not supported")
	}
	badWords := slices.DeleteFunc(slices.Concat(c.BadWords...), func(id int) bool { return id == c.End[0] }) // as Transformers does
	g = translate.Generation{
		Beam: c.Beam, LengthPenalty: c.LengthPenalty, NoRepeat: c.NoRepeat, EarlyStopping: c.EarlyStopping,
		First: c.ForcedFirst, ForceEnd: c.ForcedEnd != nil, Renormalize: c.Renormalize,
		Banned: slices.Compact(slices.Sorted(slices.Values(slices.Concat(banned, badWords, c.Suppressed)))),
	}

	// Our lengths count only the tokens of the text.
	least, most := cmp.Or(c.MinNewTokens, new(c.MinLength-1)), c.MaxNewTokens
	if most == nil && c.MaxLength != nil {
		most = new(*c.MaxLength - 1)
	}
	g.MinLength = max(*least-len(c.ForcedFirst), 0)
	if most != nil {
		g.MaxLength = min(*most-len(c.ForcedFirst)-len(c.ForcedEnd), translate.MaxTokens)
		if g.MinLength = min(g.MinLength, g.MaxLength); g.MaxLength < 1 {
			return g, errors.New("its max_length or max_new_tokens leaves no room for a token")
		}
	}
	return g, nil
}

// writeGeneration undoes [readGeneration]. It leaves out what has Transformers' default.
func writeGeneration(file *modelfile.Model) object {
	g, entries := file.Origin.Generation, specialIDs(file)
	put := func(key string, value any, isSet bool) {
		if isSet {
			entries[key] = value
		}
	}
	unwritten := len(g.First) // tokens that Transformers counts, and that are no part of the text
	put("min_length", 1+unwritten+g.MinLength, g.MinLength > 0)
	if g.ForceEnd {
		entries["forced_eos_token_id"], unwritten = file.Origin.End, unwritten+1
	}
	_, most := file.Network.MostTokens()
	entries["max_length"] = 1 + unwritten + cmp.Or(g.MaxLength, most-1) // its own default is 20 tokens
	if len(g.First) > 0 {
		entries["forced_bos_token_id"] = g.First[0]
	}
	banned := slices.Compact(slices.Sorted(slices.Values(file.Target.Unwritable())))
	put("suppress_tokens", banned, len(banned) > 0)
	put("num_beams", g.Beam, g.Beam > 1)
	put("length_penalty", g.LengthPenalty, g.LengthPenalty != nil)
	put("early_stopping", true, g.EarlyStopping)
	put("no_repeat_ngram_size", g.NoRepeat, g.NoRepeat > 0)
	put("renormalize_logits", true, g.Renormalize)
	return entries
}
