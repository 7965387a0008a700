package cli

import (
	"io/fs"
	"path/filepath"

	"github.com/gorgoseq/gorgoseq/pretrained"
	"github.com/pkg/errors"
)

type exportCommand struct {
	Model string `required:"" placeholder:"FILE" help:"A float32 model that was imported, or fine-tuned from one that was."`
	Out   string `required:"" placeholder:"FOLDER" help:"Where to write the weights, the config, the tokeniser and the generation settings."`
	Force bool   `help:"Write into a folder that is not empty, and replace its files of the same names."`
}

func (e *exportCommand) Run(c console) error {
	if weights := filepath.Join(e.Out, "model.safetensors"); sameFile(weights, e.Model) {
		return errors.Errorf("%s is the model itself, and exporting would destroy it: choose another folder", weights)
	}
	model, err := loadModel(e.Model)
	if err != nil {
		return err
	}
	if err := pretrained.Export(model, e.Out, pretrained.ExportOptions{Overwrite: e.Force}); errors.Is(err, fs.ErrExist) && !e.Force {
		return errors.Errorf("%v: add --force to replace its files", err)
	} else if err != nil {
		return errors.Wrapf(err, "cannot export %s", e.Model)
	}
	info := model.Info()
	c.notef("wrote %s: %d parameters", e.Out, info.Parameters)
	if prefix := info.Settings.SourcePrefix; prefix != "" {
		c.notef("other programs do not add the source prefix: start each source with %q", prefix)
	}
	return nil
}
