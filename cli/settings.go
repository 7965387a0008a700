package cli

import (
	"reflect"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// settings layers the preset, the model to fine-tune, and what the TOML file and the flags gave.
func (t *trainCommand) settings(parsed *kong.Context, init *translate.Model) (s translate.Settings, err error) {
	if t.Preset != "" {
		s, err = translate.Preset(t.Preset)
	} else if init == nil && t.Config == "" {
		err = errors.New("choose a --preset: g2p (pronunciation), chars (characters to characters) or mt (translation)")
	}
	if err != nil {
		return s, err
	}
	given := map[string]bool{}
	for _, element := range parsed.Path {
		if element.Flag != nil {
			given[element.Flag.Name] = true
		}
	}
	typed, inherited := reflect.ValueOf(t.Settings), reflect.ValueOf(init.Info().Settings)
	for field, value := range reflect.ValueOf(&s).Elem().Fields() {
		name, group := settingName(field), field.Tag.Get("group")
		if init != nil && (t.Preset == "" || group == "Tokens" || group == "Network") {
			value.Set(inherited.FieldByIndex(field.Index))
		}
		if given[name] {
			if value.Set(typed.FieldByIndex(field.Index)); value.IsZero() && !zeroIsOff(name) {
				return s, errors.Errorf("%s cannot be %#v", name, value.Interface())
			}
		}
	}
	if init == nil { // a preset gives way to the flags that it would contradict
		if given["layers"] && !given["encoder-layers"] {
			s.EncoderLayers = 0
		}
		if s.SourceTokens != s.TargetTokens && !given["joint-vocabulary"] {
			s.JointVocabulary = false
		}
	}
	return s, nil
}

// settingName is the flag and the TOML key of a field of translate.Settings, or "-" if it has none.
func settingName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// zeroIsOff is false for the settings whose zero value stands for a default in Go, and is a mistake when typed.
func zeroIsOff(name string) bool {
	switch name {
	case "source-tokens", "target-tokens", "max-length", "cell", "attention", "layers", "units", "embedding",
		"epochs", "batch-size", "accumulate", "rate", "dev-score":
		return false
	}
	return true
}
