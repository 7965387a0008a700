package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
	"github.com/schollz/progressbar/v3"
)

// plainEvery is the time between lines of progress within an epoch, where there is no terminal.
const plainEvery = 30 * time.Second

// progress shows a training run: on the console, in the log and in the plot.
type progress struct {
	console
	command    *runFlags
	parsed     *kong.Context
	pairs, dev namedCorpus

	settings     translate.Settings
	epochs       int // of the run in progress
	isRetraining bool
	storedEpochs int
	log          *os.File
	bar          *progressbar.ProgressBar

	pace               pace
	lastStep, lastLine time.Time

	drawing rationer
	undrawn []translate.Epoch // the curves, if the plot lags behind them
}

func (p *progress) start(plan translate.Plan) (err error) {
	doubts, err := p.command.checkDoubts(plan.Doubts, p.pairs, p.dev)
	if err != nil {
		return err
	}
	p.pairs.notes = slices.Concat([]string{plan.Choice, holdOutNote(plan, p.pairs.Len())}, p.pairs.notes, flagNotes(plan.Settings, p.parsed), doubts)
	p.settings, p.epochs, p.storedEpochs = plan.Settings, plan.Settings.Epochs, plan.StoredEpochs
	if plan.ShorterPath != "" {
		p.notef("%s is kept until this run ends, and then as %s", p.command.Model, plan.ShorterPath)
		p.storedEpochs = 0
	}
	noteData(p.console, plan, p.pairs, p.dev)
	noteScoring(p.console, plan.Settings, p.dev.Corpus)
	p.notef("%d training and %d dev pairs; vocabularies of %s; %d parameters", plan.Pairs, plan.DevPairs, vocabularies(plan.Info), plan.Parameters)

	if p.command.Log != "" {
		mode := os.O_APPEND
		if p.command.Force && !p.command.Resume {
			mode = os.O_TRUNC
		}
		if p.log, err = os.OpenFile(p.command.Log, os.O_WRONLY|os.O_CREATE|mode, 0o666); err != nil {
			return errors.WithStack(err)
		}
	}
	return p.record(map[string]any{
		"event": "start", "settings": plan.Settings, "pairs": plan.Pairs, "dev_pairs": plan.DevPairs,
		"source_vocabulary": plan.SourceVocabulary, "target_vocabulary": plan.TargetVocabulary, "parameters": plan.Parameters,
	})
}

func (p *progress) step(s train.Progress) {
	now := time.Now()
	if p.lastStep.IsZero() {
		p.lastStep, p.lastLine = now, now
		if s.Update > 1 {
			p.notef("resumed after update %d, in epoch %d", s.Update-1, s.Epoch)
		}
		if s.Epoch < p.storedEpochs {
			p.notef("%s has had %d epochs, and is kept until this run has come as far", p.command.Model, p.storedEpochs)
		}
		return
	}
	p.pace.add(now.Sub(p.lastStep), s.Weight)
	p.lastStep = now
	left := p.pace.timeFor((p.epochs-s.Epoch+1)*s.Steps - s.Step)
	status := fmt.Sprintf("loss %.3f, %.0f tokens/s, %v left", s.Loss, p.pace.tokensPerSecond(), left)

	if p.bar == nil && isTerminal(p.messages) {
		p.bar = progressbar.NewOptions(s.Steps, progressbar.OptionSetWriter(p.messages), progressbar.OptionSetWidth(15),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	if p.bar != nil {
		p.bar.Describe(fmt.Sprintf("epoch %d/%d: %s", s.Epoch, p.epochs, status))
		_ = p.bar.Set(s.Step) // a bar that cannot be drawn is no reason to stop
	} else if now.Sub(p.lastLine) >= plainEvery {
		p.notef("epoch %d/%d, update %d/%d: %s", s.Epoch, p.epochs, s.Step, s.Steps, status)
		p.lastLine = now
	}
	if p.isRetraining && s.Step == s.Steps {
		p.clearBar()
	}
}

func (p *progress) retrain(epochs int) {
	p.notef("training on all %d pairs, for %d epochs", p.pairs.Len(), epochs)
	p.epochs, p.isRetraining, p.storedEpochs, p.pace, p.lastStep = epochs, true, 0, pace{}, time.Time{}
}

func (p *progress) epoch(r translate.EpochReport) error {
	p.clearBar()
	p.lastLine = time.Now()
	e := r.Epochs[len(r.Epochs)-1]
	best, speed := e.Number == r.BestEpoch, float64(r.Tokens)/max(r.Seconds, 1e-9)
	line := fmt.Sprintf("epoch %d/%d: loss %.4f, %s, rate %.3g, %.0f tokens/s, %.1f s",
		e.Number, p.settings.Epochs, e.TrainLoss, devScores(p.settings, e), e.Rate, speed, r.Seconds)
	if r.Saved {
		line += ", saved"
	} else if best {
		line += ", best so far"
	}
	p.notef("%s", line)
	p.undrawn = r.Epochs
	return cmp.Or(p.drawing.do(p.draw), p.record(struct {
		Event string `json:"event"`
		translate.Epoch
		DevLoss  *float64 `json:"dev_loss"`
		DevScore *float64 `json:"dev_score"`
		Best     bool     `json:"best"`
		Seconds  float64  `json:"seconds"`
		Speed    float64  `json:"tokens_per_s"`
	}{"epoch", e, ifScored(e, e.DevLoss), ifScored(e, e.DevScore), best, r.Seconds, speed}))
}

func (p *progress) finish(info translate.Info) error {
	if len(info.Epochs) < p.settings.Epochs {
		p.notef("stopped early: no better dev %s in %d epochs", p.settings.DevScore, p.settings.Patience)
	}
	best := info.Epochs[info.BestEpoch-1]
	if info.Retrained {
		p.notef("%s has had %d epochs on all the pairs; the trial had %s", p.command.Model, best.Number, devScores(p.settings, best))
	} else {
		p.notef("%s has epoch %d: %s", p.command.Model, best.Number, devScores(p.settings, best))
	}
	p.undrawn = info.Epochs
	return cmp.Or(p.draw(), p.record(map[string]any{"event": "done", "best_epoch": best.Number, "dev_score": ifScored(best, best.DevScore)}))
}

func devScores(s translate.Settings, e translate.Epoch) string {
	if !hasDevScores(e) {
		return "no dev score"
	}
	if s.DevScore == "loss" {
		return fmt.Sprintf("dev loss %.4f", e.DevLoss)
	}
	return fmt.Sprintf("dev loss %.4f, dev %s %.2f", e.DevLoss, s.DevScore, e.DevScore)
}

// hasDevScores is false in a run without dev pairs, whose zeros must not pass for a perfect score.
func hasDevScores(e translate.Epoch) bool { return e.DevLoss != 0 || e.DevScore != 0 }

// ifScored returns one of an epoch's dev scores for the log, or nil if it has none.
func ifScored(e translate.Epoch, score float64) *float64 {
	if !hasDevScores(e) {
		return nil
	}
	return &score
}

func (p *progress) draw() error {
	epochs := p.undrawn
	if p.undrawn = nil; p.command.Plot == "" || epochs == nil {
		return nil
	}
	return saveCurves(p.command.Plot, p.settings.DevScore, epochs)
}

func (p *progress) record(event any) error {
	if p.log == nil {
		return nil
	}
	return errors.WithStack(json.NewEncoder(p.log).Encode(event))
}

func (p *progress) clearBar() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}

func (p *progress) close() error {
	p.clearBar()
	err := p.draw()
	if p.log != nil {
		err = cmp.Or(err, errors.WithStack(p.log.Close()))
	}
	return err
}
