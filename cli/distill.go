package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"github.com/gorgoseq/gorgoseq/distill"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

type distillCommand struct {
	Teacher []string `required:"" sep:"none" placeholder:"FILE" help:"The model to imitate. Repeat it for an ensemble."`
	Sources []string `required:"" sep:"none" placeholder:"FILE" help:"Text for the teacher to translate: words, sentences or paragraphs, one a line. Repeat it for several files."`

	From  string `group:"Teacher" placeholder:"CODE" help:"The language to read, such as en. It chooses among the teacher's pairs."`
	To    string `group:"Teacher" placeholder:"CODE" help:"The language to write, such as de."`
	Beam  int    `group:"Teacher" default:"1" placeholder:"N" help:"Hypotheses that the teacher's search keeps, and by default the student's too (default: 1, which is greedy)."`
	Split string `group:"Teacher" enum:"auto,sentences,none" default:"auto" placeholder:"HOW" help:"Cut the sources into sentences (sentences) or leave them whole (none). With auto, the default, a translation model gets sentences."`

	baseFlag

	SourcesFormat formatFlags `embed:"" prefix:"sources-" group:"Sources file"`

	runFlags // the source prefix among its settings is the teacher's
}

// distillHelp replaces train's help for the flags that mean something else here.
var distillHelp = map[string]string{
	"model":         "Where to keep the student.",
	"preset":        "Start from these settings, and not from the usual student's: g2p, chars, mt or transformer.",
	"train":         "Real pairs to learn from too. Repeat it for several files.",
	"dev":           "Held-out pairs, which pick the best epoch and score both models.",
	"hold-out":      "With no dev file, the share of the sources to hold out (default: 0.05, up to 1000).",
	"force":         "Replace the files of another run. Translations by the same teacher and search are kept.",
	"source-prefix": "The teacher's task, such as summarize: (default: its own). The student needs none.",
}

// describeDistill gives the command its own help, without the settings that no student can have.
func describeDistill(parser *kong.Kong) error {
	commands := parser.Model.Children
	for _, flag := range commands[slices.IndexFunc(commands, func(n *kong.Node) bool { return n.Name == "distill" })].Flags {
		flag.Help = cmp.Or(distillHelp[flag.Name], flag.Help)
		flag.Hidden = flag.Name == "lora" || flag.Group != nil && flag.Group.Key == "Sound"
	}
	return nil
}

func (d *distillCommand) Run(ctx context.Context, c console, parsed *kong.Context) error {
	return runTraining(ctx, d.Resume, func(ctx context.Context) error { return d.distill(ctx, c, parsed) })
}

func (d *distillCommand) distill(ctx context.Context, c console, parsed *kong.Context) (err error) {
	if err := d.checkFiles([]string{distill.TranslationsPath(d.Model)}, slices.Concat(d.Teacher, d.Sources)...); err != nil {
		return err
	}
	given, prefix := givenFlags(parsed), prefixFlag{baseFlag: d.baseFlag}
	if slices.Contains(given, "source-prefix") {
		prefix.SourcePrefix = &d.Settings.SourcePrefix
	}
	options, err := d.options(slices.DeleteFunc(given, func(name string) bool { return name == "source-prefix" }))
	if err != nil {
		return err
	}
	teacher, err := loadEnsemble(d.Teacher, d.Threads, prefix)
	if err != nil {
		return err
	}
	sources, err := d.readSources(teacher)
	if err != nil {
		return err
	}
	if options.Pairs, options.Dev, err = d.readPairs(ctx, c, teacher); err != nil {
		return err
	}

	watcher := &progress{console: c, command: &d.runFlags, parsed: parsed}
	defer func() { err = cmp.Or(err, watcher.close()) }()
	options.Train.OnStart, options.Train.OnStep, options.Train.OnEpoch = watcher.start, watcher.step, watcher.epoch
	options.OnTranslate = translationNotes(c)
	options.OnData = func(data distill.Data) {
		noteTaught(c, data)
		watcher.pairs = namedCorpus{Corpus: data.Pairs, files: []corpusFile{{name: "the student's pairs", pairs: data.Pairs.Len()}}}
		watcher.dev = namedCorpus{Corpus: data.Dev, files: []corpusFile{{name: "the held-out pairs", pairs: data.Dev.Len()}}}
	}
	student, report, err := distill.Run(ctx, teacher, sources, options)
	if err != nil {
		return err
	}
	if err := watcher.finish(student.Info()); err != nil {
		return err
	}
	_, err = fmt.Fprint(c.out, report)
	return errors.WithStack(err)
}

// options lays the named settings over the student's, or over the preset's.
func (d *distillCommand) options(given []string) (o distill.Options, err error) {
	if d.Beam == 0 {
		return o, errors.New("--beam must be at least 1")
	}
	var preset translate.Settings
	if d.Preset != "" {
		preset, err = translate.Preset(d.Preset)
	}
	return distill.Options{
		From: d.From, To: d.To, Split: translate.Split(d.Split), Beam: d.Beam,
		Adjust: func(s *translate.Settings) {
			if d.Preset != "" {
				*s = preset
			}
			*s = s.With(d.Settings, given...)
		},
		Train: d.trainOptions(),
	}, err
}

func (d *distillCommand) readSources(teacher translate.Ensemble) (sources []text.Example, err error) {
	format := d.SourcesFormat.format(nil)
	if readsFeatures(teacher) {
		format.DefaultColumns = "source,features"
	}
	if err := d.SourcesFormat.need("source"); err != nil {
		return nil, errorFor("sources", err)
	}
	for _, path := range d.Sources {
		rows, err := text.ReadFile(path, format)
		if err != nil {
			return nil, errorFor("sources", err)
		}
		sources = append(sources, rows...)
	}
	return sources, nil
}

// readPairs returns the real pairs and the dev pairs. Either may be nil.
func (d *distillCommand) readPairs(ctx context.Context, c console, teacher translate.Ensemble) (_, _ *text.Corpus, err error) {
	files, format := d.Data, d.Data.Format.format(nil)
	if readsFeatures(teacher) {
		format.DefaultColumns = "source,target,features"
	}
	var dev namedCorpus
	pairs, err := files.readAny(ctx, "train", files.Train, files.TrainSrc, files.TrainTgt, format)
	if err == nil {
		dev, err = files.readAny(ctx, "dev", files.Dev, files.DevSrc, files.DevTgt, format)
	}
	for _, note := range slices.Concat(pairs.notes, dev.notes) {
		if note != "" {
			c.notef("%s", note)
		}
	}
	return pairs.Corpus, dev.Corpus, err
}

// translationNotes returns a function that tells of the teacher's progress.
func translationNotes(c console) func(done, total int) {
	var began, lastLine time.Time
	var earlier int
	return func(done, total int) {
		switch now := time.Now(); {
		case began.IsZero():
			began, lastLine, earlier = now, now, done
			c.notef("the teacher has %d different sources to translate, of which %d are done", total, done)
		case now.Sub(lastLine) >= plainEvery:
			lastLine = now
			speed := float64(done-earlier) / now.Sub(began).Seconds()
			c.notef("translated %d/%d: %.0f a second, %v left", done, total, speed, time.Duration(float64(total-done)/speed)*time.Second)
		}
	}
}

// noteTaught says what the student learns from, and what it does not.
func noteTaught(c console, data distill.Data) {
	for _, fault := range slices.Sorted(maps.Keys(data.Dropped)) {
		dropped := data.Dropped[fault]
		c.notef("dropped %d translations (%s), such as %.80q for %.80q", len(dropped), fault, dropped[0].Target, dropped[0].Source)
	}
	if data.Withheld > 0 {
		c.notef("left out %d sources and real pairs whose text is among the held-out lines", data.Withheld)
	}
	c.notef("the student learns from %d translations and %d real pairs", data.Pairs.Len()-data.RealPairs, data.RealPairs)
}
