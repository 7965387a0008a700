package recipe

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/pkg/errors"
)

// run trains one model.
type run struct {
	options      Options
	model        *modelfile.Model
	clips        *clips // nil unless the sources are sound
	data         *dataset
	dev          *devScorer // nil with no dev set
	plan         Plan
	fingerprints map[string]string
	format       int // that of the version that began the run, whose recipe it keeps
	epochs       int
	checkpoint   train.Checkpoint
	base         modelfile.Base // where that of an adapter is
	second       *run           // on all the pairs, if this one is a trial

	savedEpoch  int  // whose weights this run last wrote to its path; 0 before that
	keepsStored bool // the model at the path stays until this one is finished
}

// planRun checks everything that can be checked, cheapest first, and returns the run or its trial.
func planRun(ctx context.Context, given settings.Settings, pairs, dev *text.Corpus, options Options) (*run, error) {
	if err := cmp.Or(checkCorpora(pairs, dev), options.check()); err != nil {
		return nil, err
	}
	under := settings.Layers{Corpus: pairs}
	resumedSettings, resumed, err := options.Resumed()
	if under.Resumed = resumedSettings; err != nil {
		return nil, err
	}
	if init := options.Init; init != nil {
		under.Model, under.HasOwnRecipe = &init.Description.Settings, init.Origin.Name != ""
	}
	s, err := settings.Merge(given, under)
	if err = cmp.Or(err, checkResumedEpochs(s.Settings, resumed), checkAdapter(s.Settings, options)); err != nil {
		return nil, err
	}
	if s.LoRA > 0 {
		if options.Init, err = options.Init.WithBaseLoaded(); err != nil {
			return nil, err
		}
	}
	if share, err := strconv.ParseFloat(resumed[holdOutPrint], 64); err == nil && options.HoldOut == nil {
		options.HoldOut = &share
	}
	var sounds *clips
	if s.SourceTokens == settings.Sound {
		if sounds, pairs, dev, err = readClips(ctx, s.Settings, pairs, dev, options); err != nil {
			return nil, err
		}
		if s.Choice, err = sounds.chooseLanguage(ctx, s.Language, pairs, options); err != nil {
			return nil, err
		}
	}
	parts, err := divide(pairs, dev, options.HoldOut, s, resumed)
	if err != nil {
		return nil, err
	}
	options.Precision = options.precision(resumed)
	r := &run{options: options, clips: sounds, format: formatOf(resumed)}
	keepsLimit := s.IsSet["max-length"] || resumedSettings != nil && resumedSettings.MaxLength == s.MaxLength
	if parts.isTrial {
		err = r.prepareTrial(ctx, s.Settings, pairs, parts, keepsLimit)
	} else {
		err = r.prepare(ctx, s.Settings, parts, keepsLimit)
	}
	if err != nil {
		return nil, err
	}
	if parts.isHeldOut && options.HoldOut != nil && r.format > 2 {
		r.fingerprints[holdOutPrint] = fmt.Sprint(*options.HoldOut)
	}
	r.plan.Choice, r.plan.Doubts = s.Choice, doubtsOf(s, pairs, dev, options.Init, resumedSettings != nil)
	if r.plan.Settings.MaxLength > s.MaxLength {
		r.plan.RaisedFrom = s.MaxLength
	}
	return r, nil
}

// prepareTrial also prepares the second run, so that its mistakes are found before the trial starts.
func (r *run) prepareTrial(ctx context.Context, s settings.Settings, all *text.Corpus, parts division, keepsLimit bool) error {
	second := *r
	if err := second.prepare(ctx, s, division{pairs: all}, keepsLimit); err != nil {
		return err
	}
	if s.MaxLength = second.plan.Settings.MaxLength; r.options.Init == nil && !mayNameMember(s) {
		s.Ensemble = 1
	}
	if err := r.prepare(ctx, s, parts, true); err != nil {
		return err
	}
	r.second, r.plan.Info, r.plan.TooLong, r.plan.Retrains = &second, second.plan.Info, second.plan.TooLong, true
	r.fingerprints[trialPrint] = "to follow"
	if ensemble, isSet := second.fingerprints["ensemble"]; isSet { // as it was asked for
		r.fingerprints["ensemble"] = ensemble
	}
	return nil
}

// prepare makes the untrained model and its datasets. Unless it keepsLimit, the limit on a pair's length may rise.
func (r *run) prepare(ctx context.Context, s settings.Settings, parts division, keepsLimit bool) (err error) {
	init := r.options.Init
	r.options.Init = nil // the run will have its own copy of the weights
	r.epochs, r.checkpoint = s.Epochs, train.Checkpoint{Path: CheckpointPath(r.options.Path)}
	if r.model, err = r.untrainedModel(ctx, s, parts.pairs, init); err != nil {
		return err
	}
	d := &r.model.Description
	r.plan.MostTokens, _ = r.model.Network.MostTokens()
	if r.data, r.plan.TooLong = newDataset(ctx, parts.pairs, r.model, r.clips); !keepsLimit {
		if d.Settings.MaxLength, err = lengthLimit(r.data, s.MaxLength); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
	if r.plan.TooLong = r.data.dropLonger(d.Settings.MaxLength, r.plan.TooLong); r.data.Len() == 0 {
		return cmp.Or(ctx.Err(), allTooLong(parts.pairs, s.MaxLength, r.plan.MostTokens))
	}
	r.data.addNoise(s, r.format)
	if d.Length = r.data.lengthRule(); init != nil {
		d.Length.Slope, d.Length.Offset = max(d.Length.Slope, init.Description.Length.Slope), max(d.Length.Offset, init.Description.Length.Offset)
	}
	if err := r.drawWeights(init); err != nil {
		return err
	}
	r.plan.Info, r.plan.Pairs = r.model.Info(), len(r.data.rows)

	if parts.dev != nil {
		var data *dataset
		if data, r.plan.DevTooLong = newDataset(ctx, parts.dev, r.model, r.clips); data.Len() == 0 {
			return cmp.Or(ctx.Err(), errors.Errorf("all %d dev pairs are over the limit of %d tokens", parts.dev.Len(), r.plan.MostTokens))
		}
		r.dev, r.plan.DevPairs = newDevScorer(r.model, data, r.options, r.format), data.Len()
	}
	if parts.isHeldOut {
		r.plan.HeldOut = parts.dev.Len()
	}
	if r.fingerprints, err = fingerprints(r.model, r.format, parts.pairs, parts.dev, init); err != nil {
		return err
	}
	if _, err := train.NewTrainer(r.model.Store, r.loss, updateOptions(s, r.options)); err != nil { // to refuse them before anything is replaced
		return err
	}
	return r.options.addPrints(r.fingerprints)
}

func checkCorpora(pairs, dev *text.Corpus) error {
	if pairs == nil || pairs.Len() == 0 {
		return errors.New("there are no training pairs")
	}
	if dev != nil && dev.Len() == 0 {
		return errors.New("there are no dev pairs")
	}
	return nil
}
