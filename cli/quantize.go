package cli

import (
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

type quantizeCommand struct {
	Model string `required:"" placeholder:"FILE" help:"The float32 model."`
	baseFlag
	Out   string `required:"" placeholder:"FILE" help:"Where to write the int8 model."`
	Force bool   `help:"Replace an existing file."`
}

func (q *quantizeCommand) Run() error {
	unlock, err := claimOutput(q.Out, q.Force, q.Model)
	if err != nil {
		return err
	}
	defer unlock()
	model, err := loadModel(q.Model, translate.LoadOptions{BasePath: q.Base})
	if err != nil {
		return err
	}
	if a := model.Info().Adapter; a != nil && sameFile(q.Out, a.BasePath) {
		return errors.Errorf("%s is the adapter's base, and writing it would destroy both", q.Out)
	}
	if model.Info().Quantized {
		return errors.Errorf("%s is int8 already", q.Model)
	}
	if model, err = model.Quantize(); err != nil {
		return errors.Wrap(err, q.Model)
	}
	return model.Save(q.Out)
}
