package pretrained

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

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

	RepetitionPenalty float64 `json:"repetition_penalty"`
	NoSourceRepeat    int     `json:"encoder_no_repeat_ngram_size"`
	Samples           bool    `json:"do_sample"`
	Temperature       float64 `json:"temperature"`
	TopK              int     `json:"top_k"`
	TopP              float64 `json:"top_p"`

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

// These are the other options that change an output. Each is accepted only with its neutral value, given here.
var (
	unsupportedOptions = map[string]any{
		"encoder_repetition_penalty": 1.0, "num_beam_groups": 1.0, "diversity_penalty": 0.0, "penalty_alpha": 0.0, "guidance_scale": 1.0,
		"token_healing": false, "exponential_decay_length_penalty": nil, "sequence_bias": nil, "stop_strings": nil,
		"force_words_ids": nil, "constraints": nil, "dola_layers": nil, "watermarking_config": nil,
	}
	unsupportedInSampling = map[string]any{"min_p": 0.0, "typical_p": 1.0, "epsilon_cutoff": 0.0, "eta_cutoff": 0.0, "top_h": nil}
	// Whisper's grammar has the first of these, and a caller's options replace the second.
	unsupportedForText  = map[string]any{"begin_suppress_tokens": []any{}, "forced_decoder_ids": nil}
	unsupportedForSound = map[string]any{"do_sample": false, "repetition_penalty": 1.0, "encoder_no_repeat_ngram_size": 0.0}
)

// readGeneration sets p's special ids and its search, and returns the file that had them. For older models that is config.json.
// p must have its tokenisers.
func readGeneration(folder fs.FS, model config, ignored []string, b blueprint, p *modelfile.Imported) (config, error) {
	g := generationConfig{tokenIDs: b.tokens, Beam: 1, Temperature: 1, TopK: 50}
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
	if c, err = c.without(ignored); err != nil {
		return nil, errors.Wrap(err, name)
	}
	frame := p.Source.Encode("")
	if err = cmp.Or(c.decode(&g), g.check(c, b.sound != nil)); err == nil {
		if i := slices.Index(g.End, frame[len(frame)-1]); i > 0 { // the tokeniser's own comes first
			g.End[0], g.End[i] = g.End[i], g.End[0]
		}
		err = g.convertFor(p, b.banned)
	}
	if err != nil {
		return nil, errors.WithStack(fmt.Errorf("%s: %w; --ignore KEY imports the model without a setting", name, err))
	}
	p.Start, p.End = *cmp.Or(g.Start, b.tokens.Start), g.End[0]
	return c, nil
}

// check refuses the options of a file that would have no effect here.
func (c *generationConfig) check(file config, hears bool) error {
	unsupported := maps.Clone(unsupportedOptions)
	if c.Samples {
		maps.Copy(unsupported, unsupportedInSampling)
	}
	switch {
	case !hears:
		maps.Copy(unsupported, unsupportedForText)
	case len(c.End) > 1 || slices.ContainsFunc(c.BadWords, func(word []int) bool { return len(word) > 1 }):
		return errors.New("several tokens in eos_token_id, or in a word of bad_words_ids, are not supported for speech")
	default:
		maps.Copy(unsupported, unsupportedForSound)
	}
	return file.require(unsupported)
}

// convertFor sets p's search. The first token of a multilingual model's output is a language, which a caller chooses.
// It counts in the lengths all the same, and if the settings force one then that is the model's only target.
func (c generationConfig) convertFor(p *modelfile.Imported, banned []int) (err error) {
	languages := p.Target.Languages()
	switch {
	case len(languages) == 0:
		p.Generation, err = c.convert(banned)
		return err
	case len(c.ForcedFirst) == 0:
		c.ForcedFirst = ids{0}
	case !slices.Contains(languages, p.Target.Token(c.ForcedFirst[0])):
		return errors.Errorf("forced_bos_token_id is %d, which is not the token of a language", c.ForcedFirst[0])
	default:
		p.Languages = []modelfile.LanguagePair{{To: p.Target.Token(c.ForcedFirst[0])}}
	}
	p.Generation, err = c.convert(banned)
	p.Generation.First = nil
	return err
}

func (c generationConfig) convert(banned []int) (g translate.Generation, err error) {
	switch {
	case len(c.End) == 0 || len(c.ForcedFirst) > 1:
		return g, errors.New("eos_token_id must have a token, and forced_bos_token_id at most one")
	case c.ForcedEnd != nil && !slices.Contains(c.ForcedEnd, c.End[0]):
		return g, errors.New("a forced_eos_token_id that is not the eos_token_id is not supported")
	}
	g = translate.Generation{
		Beam: c.Beam, LengthPenalty: c.LengthPenalty, NoRepeat: c.NoRepeat, NoSourceRepeat: c.NoSourceRepeat, EarlyStopping: c.EarlyStopping,
		First: c.ForcedFirst, ForceEnd: c.ForcedEnd != nil, Renormalize: c.Renormalize,
	}
	if c.RepetitionPenalty != 1 {
		g.RepetitionPenalty = c.RepetitionPenalty
	}
	if c.Samples && c.Temperature != 0 {
		g.Temperature, g.TopK, g.TopP = c.Temperature, c.TopK, c.TopP
	}
	for _, id := range c.End {
		if id != c.End[0] {
			g.OtherEnds = append(g.OtherEnds, id)
		}
	}
	banned = slices.Concat(banned, c.Suppressed)
	for _, word := range c.BadWords {
		if len(word) != 1 {
			g.BannedRuns = append(g.BannedRuns, word)
		} else if !slices.Contains(c.End, word[0]) { // as Transformers does
			banned = append(banned, word[0])
		}
	}
	g.Banned = slices.Compact(slices.Sorted(slices.Values(banned)))

	// Our lengths count only the tokens of the text.
	least, most := cmp.Or(c.MinNewTokens, new(c.MinLength-1)), c.MaxNewTokens
	if most == nil && c.MaxLength != nil {
		most = new(*c.MaxLength - 1)
	}
	g.MinLength = max(*least-len(c.ForcedFirst), 0)
	if most != nil {
		g.MaxLength = min(*most-len(c.ForcedFirst)-min(len(c.ForcedEnd), 1), translate.MaxTokens)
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
	if file.IsMultilingual() {
		unwritten = 1
	}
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
	put("repetition_penalty", float(g.RepetitionPenalty), g.RepetitionPenalty > 0)
	put("encoder_no_repeat_ngram_size", g.NoSourceRepeat, g.NoSourceRepeat > 0)
	put("bad_words_ids", g.BannedRuns, g.BannedRuns != nil)
	put("eos_token_id", append([]int{file.Origin.End}, g.OtherEnds...), g.OtherEnds != nil)
	if g.Temperature > 0 {
		maps.Copy(entries, object{"do_sample": true, "temperature": float(g.Temperature), "top_k": g.TopK, "top_p": float(cmp.Or(g.TopP, 1))})
	}
	return entries
}

// float is a number that Python does not read as an int, which Transformers would refuse.
func float(x float64) json.Number {
	text := strconv.FormatFloat(x, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return json.Number(text)
}
