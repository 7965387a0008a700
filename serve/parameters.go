package serve

import (
	"cmp"
	"strings"

	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// search is our own parameters, which Hugging Face's protocol and OpenAI's both take. Nil keeps the server's default.
type search struct {
	Beam            *int     `json:"beam"`
	LengthPenalty   *float64 `json:"length_penalty"`
	CoveragePenalty *float64 `json:"coverage_penalty"`
	MaxLength       *int     `json:"max_length"`
	MinLength       *int     `json:"min_length"`
	NoRepeat        *int     `json:"no_repeat"`
	Ban             *texts   `json:"ban"`
	Sample          *bool    `json:"sample"`
	Temperature     *float64 `json:"temperature"`
	TopK            *int     `json:"top_k"`
	TopP            *float64 `json:"top_p"`
	Seed            *uint64  `json:"seed"`
	Split           *string  `json:"split"`
	Raw             *bool    `json:"raw"`
	Truncate        *bool    `json:"truncate"`
	From            string   `json:"src_lang"`
	To              string   `json:"tgt_lang"`
}

// newJob chooses a model, and lays the parameters over its options.
func (x *exchange) newJob(model string, s *search) (*job, error) {
	j, err := x.models.Load().choose(model, s.From, s.To)
	if err != nil {
		return nil, err
	}
	o := &j.options
	if isModelsOwn := o.Temperature == j.model.generation.Temperature; isModelsOwn && o.Temperature > 0 && s.Beam != nil && !is(s.Sample, true) {
		o.Temperature, o.TopK, o.TopP = 0, 0, 0 // a beam asks for a search
	}
	override(&o.Beam, s.Beam)
	override(&o.CoveragePenalty, s.CoveragePenalty)
	override(&o.MaxLength, s.MaxLength)
	override(&o.Temperature, s.Temperature)
	override(&o.TopK, s.TopK)
	override(&o.TopP, s.TopP)
	override(&o.Seed, s.Seed)
	override((*string)(&o.Split), s.Split)
	override(&o.Raw, s.Raw)
	override(&o.Truncate, s.Truncate)
	o.LengthPenalty = cmp.Or(s.LengthPenalty, o.LengthPenalty)
	o.MinLength, o.NoRepeat = cmp.Or(s.MinLength, o.MinLength), cmp.Or(s.NoRepeat, o.NoRepeat)
	if s.Ban != nil {
		o.Ban = strings.Join(s.Ban.list, "\n")
	}
	switch {
	case is(s.Temperature, 0) || is(s.Sample, false):
		o.Temperature, o.TopK, o.TopP = 0, 0, 0
	case is(s.Sample, true):
		o.Temperature = cmp.Or(o.Temperature, 1)
	}
	return j, nil
}

func samples(o translate.Options) bool { return o.Temperature > 0 || o.TopK > 0 || o.TopP > 0 }

func override[T any](value, by *T) {
	if by != nil {
		*value = *by
	}
}

// is reports whether a parameter was given, with some value.
func is[T comparable](parameter *T, value T) bool { return parameter != nil && *parameter == value }

// alias gives our parameter the value that came under another protocol's name for it.
func alias[T comparable](own **T, other *T, names string) error {
	if other != nil && *own != nil && **own != *other {
		return errors.Errorf("%s are one parameter, and have two values", names)
	}
	*own = cmp.Or(other, *own)
	return nil
}

// limitTokens takes another protocol's limit on a whole answer, which clients commonly set far beyond any sentence's.
func (j *job) limitTokens(name string, limit, maxLength *int) error {
	if limit == nil {
		return nil
	}
	if *limit < 1 {
		return errors.Errorf("%s must be at least 1", name)
	}
	j.mostTokens, j.options.MaxLength = *limit, min(*limit, translate.MaxTokens)
	if maxLength != nil && *maxLength != 0 {
		j.options.MaxLength = min(j.options.MaxLength, *maxLength)
	}
	return nil
}

// unsupported refuses a parameter that we cannot honour, if it has a value that would change the result.
func unsupported(name string, changesResult bool) error {
	if changesResult {
		return errors.Errorf("this server does not support %s: leave it out", name)
	}
	return nil
}

// differs reports whether a parameter was given, with another value than the one that does nothing.
func differs[T comparable](parameter *T, neutral T) bool {
	return parameter != nil && *parameter != neutral
}
