package cli

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

type infoCommand struct {
	Model string `required:"" placeholder:"FILE" help:"The model."`
}

// Run prints a TOML file that train --config accepts, with the sizes and scores as comments.
func (i *infoCommand) Run(c console) error {
	model, err := translate.Load(i.Model)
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
		fmt.Sprintf("# vocabularies: %d source and %d target tokens", info.SourceVocabulary, info.TargetVocabulary),
		fmt.Sprintf("# inputs: %s", strings.Join(info.Inputs, ", ")),
	}
	for _, e := range info.Epochs {
		line := fmt.Sprintf("# epoch %d: loss %.4f, %s", e.Number, e.TrainLoss, devScores(info.Settings, e))
		if e.Number == info.BestEpoch {
			line += " (best: this model)"
		}
		lines = append(lines, line)
	}
	lines = append(lines, "")
	for field, value := range reflect.ValueOf(info.Settings).Fields() {
		if name := settingName(field); name != "-" {
			literal, err := json.Marshal(value.Interface()) // these scalars read the same in TOML
			if err != nil {
				return errors.WithStack(err)
			}
			lines = append(lines, fmt.Sprintf("%s = %s", name, literal))
		}
	}
	_, err = fmt.Fprintln(c.out, strings.Join(lines, "\n"))
	return errors.WithStack(err)
}
