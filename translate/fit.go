package translate

import (
	"github.com/gorgoseq/gorgoseq/train"
)

func (r *run) fitOptions() train.FitOptions {
	s, o := r.model.description.Settings, r.options
	fit := train.FitOptions{
		Options: train.Options{Rate: s.Rate, Schedule: s.schedule(r.data.Len()), ClipNorm: s.ClipNorm, Threads: o.Threads},
		Epochs:  s.Epochs, BatchSize: s.BatchSize, Accumulate: s.Accumulate, Average: s.Average,
		Fingerprints: r.fingerprints, Group: o.Group,
		OnStep: o.OnStep, OnEpoch: r.finishEpoch,
	}
	if s.WeightDecay > 0 {
		fit.Optimizer = train.AdamW{WeightDecay: s.WeightDecay}
	}
	if r.dev != nil {
		fit.Dev, fit.Metric, fit.Maximize = r.dev.scores, s.DevScore, r.dev.maximize()
		fit.Plateau = train.Plateau{Factor: s.PlateauFactor, Patience: s.PlateauPatience, MinGain: s.PlateauGain}
		fit.StopAfter = s.Patience
	}
	if o.Path != "" {
		fit.Checkpoint = train.Checkpoint{Path: CheckpointPath(o.Path), Resume: o.Resume, Every: o.CheckpointEvery}
	}
	return fit
}

func (s Settings) schedule(pairs int) train.Schedule {
	schedule := train.Schedule{Warmup: s.Warmup}
	if s.Decay != "none" {
		schedule.Decay = train.Decay(s.Decay)
	}
	if s.decaysToTheEnd() {
		size := s.BatchSize * s.Accumulate
		schedule.Updates = max(1, (pairs+size-1)/size*s.Epochs-s.Warmup)
	}
	return schedule
}

// decaysToTheEnd reports whether the rate of an update depends on the number of epochs.
func (s Settings) decaysToTheEnd() bool { return s.Decay == "linear" || s.Decay == "cosine" }

func (r *run) finishEpoch(result train.Result) error {
	if err := r.record(result, result.BestEpoch == len(result.Epochs)); err != nil || r.options.OnEpoch == nil {
		return err
	}
	latest := result.Epochs[len(result.Epochs)-1]
	return r.options.OnEpoch(EpochReport{r.model.Info().Epochs, result.BestEpoch, int(latest.Weight), latest.Seconds})
}

// record puts the run's history into the model and, if the store holds the best weights, saves it.
func (r *run) record(result train.Result, holdsBest bool) error {
	d := &r.model.description
	d.Epochs, d.BestEpoch = make([]Epoch, len(result.Epochs)), result.BestEpoch
	for i, e := range result.Epochs {
		d.Epochs[i] = Epoch{e.Number, e.Updates, e.Rate, e.Loss, e.Scores[lossScore], e.Scores[d.Settings.DevScore]}
	}
	if err := setJSON(r.model.store, descriptionKey, d); err != nil {
		return err
	}
	if !holdsBest || r.options.Path == "" || r.options.Group.Rank() != 0 {
		return nil
	}
	return r.model.Save(r.options.Path)
}
