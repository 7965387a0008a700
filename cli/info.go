package cli

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pelletier/go-toml/v2"
	"github.com/pkg/errors"
)

type infoCommand struct {
	Model string `required:"" placeholder:"FILE" help:"The model."`
	baseFlag
}

// Run prints a TOML file that train --config accepts, with the sizes and scores as comments.
func (i *infoCommand) Run(c console) error {
	model, err := loadModel(i.Model, translate.LoadOptions{BasePath: i.Base})
	if err != nil {
		return err
	}
	info := model.Info()
	weights := "float32"
	if info.Quantized {
		weights = "int8"
	}
	lines := []string{
		fmt.Sprintf("# parameters: %d (%s)", info.Parameters, weights),
		"# vocabularies: " + vocabularies(info),
		fmt.Sprintf("# inputs: %s", strings.Join(info.Inputs, ", ")),
	}
	if a := info.Adapter; a != nil {
		lines = append(lines, fmt.Sprintf("# adapter: %d parameters, for the base %q with the checksum %.16s", a.Parameters, a.BaseName, a.BaseChecksum))
	}
	if len(info.Languages) > 0 {
		lines = append(lines, "# languages: "+modelfile.DescribePairs(info.Languages, " "))
	}
	if h := info.Hearing; h != nil {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("# hears: %d seconds at once, in %s", h.Seconds, strings.Join(h.Languages, " ")), ", in "))
	}
	if info.Sources != "" {
		lines = append(lines, "# trained on: "+info.Sources)
	}
	if info.Pretrained != "" {
		generation, _ := json.Marshal(info.Generation) // a model's settings came from JSON
		lines = append(lines, fmt.Sprintf("# pretrained: %q", info.Pretrained), fmt.Sprintf("# generation: %s", generation))
	}
	if beam := info.Generation.Beam; info.Pretrained == "" && beam > 0 {
		lines = append(lines, fmt.Sprintf("# default beam: %d", beam))
	}
	if info.Calibrated {
		lines = append(lines, "# confidence: calibrated on the dev set")
	}
	for _, e := range info.Epochs {
		line := fmt.Sprintf("# epoch %d: loss %.4f, %s", e.Number, e.TrainLoss, devScores(info.Settings, e))
		if e.Number == info.BestEpoch && info.Retrained {
			line += " (best of the trial: this model had as many on all the pairs)"
		} else if e.Number == info.BestEpoch {
			line += " (best: this model)"
		}
		lines = append(lines, line)
	}
	lines = append(lines, "")
	for field, value := range reflect.ValueOf(info.Settings).Fields() {
		_, isFixed := field.Tag.Lookup("fixed") // those say nothing about a pretrained model
		if name := settingName(field); name != "-" && (!isFixed || info.Pretrained == "") {
			line, err := settingLine(name, value.Interface())
			if err != nil {
				return err
			}
			lines = append(lines, line)
		}
	}
	_, err = fmt.Fprintln(c.out, strings.Join(lines, "\n"))
	return errors.WithStack(err)
}

// vocabularies gives their sizes. Sound has no tokens.
func vocabularies(info translate.Info) string {
	if info.Hearing != nil {
		return fmt.Sprintf("%d target tokens", info.TargetVocabulary)
	}
	return fmt.Sprintf("%d source and %d target tokens", info.SourceVocabulary, info.TargetVocabulary)
}

// settingLine writes one setting as TOML.
func settingLine(name string, value any) (string, error) {
	literal, err := json.Marshal(value) // these scalars read the same in TOML
	line := fmt.Sprintf("%s = %s", name, literal)
	switch {
	case value == "custom" && slices.Contains([]string{"architecture", "cell", "attention"}, name):
		line = "# " + line + ": a Go program set it, and only --init keeps it"
	case toml.Unmarshal([]byte(line), new(map[string]any)) != nil: // TOML's integers end at 2^63
		line = fmt.Sprintf("%s = %q", name, literal)
	}
	return line, errors.WithStack(err)
}
