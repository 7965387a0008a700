package cli

import (
	"os"

	"github.com/gorgoseq/gorgoseq/internal/tensorfile"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

type quantizeCommand struct {
	Model string `required:"" placeholder:"FILE" help:"The float32 model."`
	Out   string `required:"" placeholder:"FILE" help:"Where to write the int8 model."`
	Force bool   `help:"Replace an existing file."`
}

func (q *quantizeCommand) Run() error {
	if q.Out == "" {
		return errors.New("--out needs a file name")
	}
	if err := checkOutputs([]string{q.Out}, []string{q.Model}); err != nil {
		return err
	}
	unlock, err := tensorfile.Lock(q.Out)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(q.Out); err == nil && !q.Force {
		return errors.Errorf("%s exists: add --force to replace it", q.Out)
	}
	model, err := translate.Load(q.Model)
	if err != nil {
		return err
	}
	if model.Info().Quantized {
		return errors.Errorf("%s is int8 already", q.Model)
	}
	if model, err = model.Quantize(); err != nil {
		return errors.Wrap(err, q.Model)
	}
	return model.Save(q.Out)
}
