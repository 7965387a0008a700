package cli

import (
	"cmp"
	"context"

	"github.com/alecthomas/kong"
	"github.com/gorgoseq/gorgoseq/speech"
	"github.com/gorgoseq/gorgoseq/tensorboard"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/gorgoseq/gorgoseq/train/mpi"
	"github.com/gorgoseq/gorgoseq/translate"
)

type trainCommand struct {
	runFlags
	baseFlag

	Init        string `group:"Run" placeholder:"FILE" help:"Fine-tune this model. It keeps its tokens and network and, with no preset, its other settings."`
	Tensorboard string `group:"Run" placeholder:"DIR" help:"Write curves and attention pictures for TensorBoard in this folder."`
}

func (t *trainCommand) Run(ctx context.Context, c console, parsed *kong.Context) error {
	return runTraining(ctx, t.Resume, func(ctx context.Context) error {
		return mpi.Run(func(group *train.Group) error { return t.train(ctx, c, parsed, group) })
	})
}

func (t *trainCommand) train(ctx context.Context, c console, parsed *kong.Context, group *train.Group) (err error) {
	if group.Rank() == 0 {
		if err := t.checkFiles(nil, t.Init, t.Tensorboard); err != nil {
			return err
		}
	}
	options := t.trainOptions()
	options.Group = group
	if t.Init != "" {
		if options.Init, err = loadModel(t.Init, translate.LoadOptions{BasePath: t.Base}); err != nil {
			return err
		}
	}
	settings, err := t.settings(parsed, options)
	if err != nil {
		return err
	}
	t.Data.hasSound, err = speech.ReadsSound(settings, options)
	if err != nil {
		return err
	}
	pairs, dev, err := t.Data.read(ctx, t.Data.Format.format(options.Init))
	if err != nil {
		return err
	}

	watcher := &progress{console: c, command: &t.runFlags, parsed: parsed, pairs: pairs, dev: dev}
	defer func() { err = cmp.Or(err, watcher.close()) }()
	options.OnStart, options.OnStep, options.OnEpoch, options.OnRetrain = watcher.start, watcher.step, watcher.epoch, watcher.retrain
	if t.Tensorboard != "" {
		board := tensorboard.New(t.Tensorboard)
		defer func() { err = cmp.Or(err, board.Close()) }()
		board.Watch(&options)
	}
	model, err := speech.Train(ctx, settings, pairs.Corpus, dev.Corpus, options)
	if err != nil || group.Rank() != 0 {
		return inTheirFiles(err, pairs, dev)
	}
	noteBase(c, t.Model, model.Info())
	return watcher.finish(model.Info())
}
