package cli

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// settings returns those of the preset, or else of the model to fine-tune, with what the TOML file and the flags gave.
func (t *trainCommand) settings(parsed *kong.Context, options translate.TrainOptions) (translate.Settings, error) {
	given := givenFlags(parsed)
	if t.Preset != "" {
		preset, err := translate.Preset(t.Preset)
		return preset.With(t.Settings, given...), err
	}
	resumed, err := options.ResumedSettings()
	if err == nil && options.Init == nil && resumed == nil && t.Config == "" {
		err = errors.New("choose a --preset: g2p (pronunciation), chars (characters to characters), mt or transformer (translation), or speech")
	}
	return options.Init.Info().Settings.With(t.Settings, given...), err
}

// givenFlags names those that were typed, or that the TOML file has.
func givenFlags(parsed *kong.Context) (given []string) {
	for _, element := range parsed.Path {
		if element.Flag != nil {
			given = append(given, element.Flag.Name)
		}
	}
	return given
}

// idleFlags are the settings that a built-in architecture has no use for.
var idleFlags = map[string][]string{
	"rnn":         {"heads", "feed-forward"},
	"transducer":  {"heads", "feed-forward", "attention", "tie-embeddings"},
	"transformer": {"attention", "embedding", "ctc"},
}

// flagNotes tells of typed flags that are unlikely to do what was meant. A TOML file may well have every setting.
func flagNotes(s translate.Settings, parsed *kong.Context) (notes []string) {
	for _, element := range parsed.Path {
		switch {
		case element.Flag == nil || element.Resolved:
		case slices.Contains(idleFlags[s.Architecture], element.Flag.Name):
			notes = append(notes, fmt.Sprintf("--%s has no effect with --architecture %s", element.Flag.Name, s.Architecture))
		case element.Flag.Name == "copy" && !s.Copy && s.Architecture == "transducer":
			notes = append(notes, "--no-copy has no effect: a transducer always copies")
		}
	}
	return notes
}

// settingName is the flag and the TOML key of a field of translate.Settings, or "-" if it has none.
func settingName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}
