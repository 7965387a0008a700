package cli

import (
	"io/fs"

	"github.com/gorgoseq/gorgoseq/pretrained"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

type exportCommand struct {
	Model string `required:"" placeholder:"FILE" help:"A float32 model that was imported, or fine-tuned from one that was."`
	Out   string `required:"" placeholder:"FOLDER" help:"Where to write the weights, the config, the tokeniser and the generation settings."`
	Merge bool   `help:"Write an adapter as a whole model, and not in PEFT's format."`
	Force bool   `help:"Write into a folder that is not empty, and replace its files of the same names."`
	baseFlag
}

func (e *exportCommand) Run(c console) error {
	model, err := loadModel(e.Model, translate.LoadOptions{BasePath: e.Base})
	if err != nil {
		return err
	}
	if e.Merge {
		model = model.Merged()
	}
	if err := pretrained.Export(model, e.Out, pretrained.ExportOptions{Overwrite: e.Force}); errors.Is(err, fs.ErrExist) && !e.Force {
		return errors.Errorf("%v: add --force to replace its files", err)
	} else if err != nil {
		return errors.Wrapf(err, "cannot export %s", e.Model)
	}
	info := model.Info()
	c.notef("wrote %s: %d parameters", e.Out, savedParameters(info))
	file, _ := translate.Disassemble(model) // it has been exported
	if prefix := info.Settings.SourcePrefix; prefix != "" && !file.IsMultilingual() {
		c.notef("other programs do not add the source prefix: start each source with %q", prefix)
	}
	return nil
}
