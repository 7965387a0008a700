package distill

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/recipe"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
	"golang.org/x/text/language"
)

// Options are the settings of a run. The zero value makes the usual student in memory, silently.
type Options struct {
	// From, To and Split are the teacher's, as in [translate.Options].
	From, To string
	Split    translate.Split
	// Beam is the width of the teacher's search, and of both models' in the [Report]. Zero means 1, which is greedy.
	// It becomes the student's default.
	Beam int

	// Pairs, if set, are real pairs that the student learns from too.
	Pairs *text.Corpus
	// Dev, if set, has references. They pick the best epoch, and both models are scored on them. Otherwise some
	// sources are held out, with the teacher's translations. No source of either kind is trained on.
	Dev *text.Corpus

	// Adjust, if set, changes the settings that were chosen for the student. It is called more than once.
	Adjust func(*translate.Settings)
	// Train says where the student is kept, whether the run resumes, and who watches the training. Its HoldOut is the
	// share of the sources to hold out; nil means a twentieth, up to 1,000. It can have no Init and no Group.
	Train translate.TrainOptions

	// OnTranslate is told how many of the distinct sentences have a translation: at the start, and as they are added.
	OnTranslate func(done, total int)
	// OnData is called when the teacher has finished.
	OnData func(Data)
}

func (o Options) search() translate.Options {
	return translate.Options{From: o.From, To: o.To, Split: cmp.Or(o.Split, "auto"), Beam: cmp.Or(o.Beam, 1)}
}

// Run trains a student on the teacher's translations of the sources, and compares the two. Of a source it reads
// only Source and Features. Blank and repeated ones are skipped, and paragraphs are cut as the teacher would cut them.
//
// Mistakes in the options and the path are found before anything is translated. Translations that an earlier run kept
// are always used. Those of another teacher or search are an error, unless the run overwrites and does not resume.
func Run(ctx context.Context, teacher translate.Ensemble, sources []text.Example, options Options) (*translate.Model, Report, error) {
	data, err := options.teach(ctx, teacher, sources)
	if err != nil {
		return nil, Report{}, err
	}
	if options.OnData != nil {
		options.OnData(data)
	}
	options.Train.HoldOut = nil
	student, err := translate.Train(ctx, options.studentSettings(teacher[0].Info(), data.Pairs), data.Pairs, data.Dev, options.Train)
	if err == nil {
		err = options.recordSearch(student, teacher[0].Info().Languages)
	}
	if err != nil {
		return nil, Report{}, err
	}
	report, err := options.compare(ctx, teacher, student, data.Dev)
	if err != nil {
		return nil, Report{}, err
	}
	return student, report, nil
}

// teach makes the student's data.
func (o Options) teach(ctx context.Context, teacher translate.Ensemble, sources []text.Example) (Data, error) {
	parts, err := o.divide(teacher, sources)
	if err != nil {
		return Data{}, err
	}
	if err := checkBasesSpared(teacher, o.Train.Path); err != nil {
		return Data{}, err
	}
	if err := o.rehearse(ctx, teacher[0].Info(), parts.taught); err != nil {
		return Data{}, err
	}
	kept, err := openTranslations(teacher, o.search(), o.Train)
	if err != nil {
		return Data{}, err
	}
	if o.Train.Path != "" && o.Train.Overwrite && !o.Train.Resume {
		err = recipe.RemoveCheckpoints(o.Train.Path) // or resuming this run would find those of the one that it replaces
	}
	if err == nil {
		err = kept.complete(ctx, slices.Concat(parts.heldOut, parts.taught), o.OnTranslate)
	}
	if err = cmp.Or(err, kept.close()); err != nil {
		return Data{}, err
	}
	return o.dataOf(parts, kept.bySource)
}

// checkBasesSpared refuses a student's path that is the base of one of the teacher's models.
func checkBasesSpared(teacher translate.Ensemble, path string) (err error) {
	for _, model := range teacher {
		if file, _ := translate.Disassemble(model); file.Adapter != nil { // the teacher has been checked
			err = cmp.Or(err, file.Adapter.Base.CheckSpared(path))
		}
	}
	return err
}

// rehearse starts to train on sources that stand for their own translations, and stops before anything is written.
// So it finds what would otherwise be refused only after the teacher's hours of work.
func (o Options) rehearse(ctx context.Context, teacher translate.Info, sources []source) error {
	if o.Train.Init != nil || o.Train.Group != nil {
		return errors.New("a student is trained afresh by one process: leave Init and Group nil")
	}
	const enough = 200
	var pairs text.Corpus
	for i := 0; i < len(sources); i += 1 + len(sources)/enough {
		start := fmt.Sprintf("%.60s", sources[i].Text) // a source that is too long is the teacher's to refuse
		if err := pairs.Add(text.Example{Source: start, Features: sources[i].Features, Target: start}); err != nil {
			return err
		}
	}
	errReady := errors.New("ready to train")
	options := o.Train
	options.HoldOut, options.OnStart = new(0.0), func(translate.Plan) error { return errReady }
	if options.Resume { // the files are those of other pairs than these
		if options.Path == "" {
			return errors.New("resuming needs the model's path")
		}
		options.Path, options.Resume = "", false
	}
	s := o.studentSettings(teacher, &pairs)
	if s.LoRA > 0 || s.SourceTokens == settings.Sound {
		return errors.New("a student is a new model that reads text, so neither lora nor sound applies to it")
	}
	s.MinCount = min(s.MinCount, 1) // so few pairs have no frequent tokens
	_, err := translate.Train(ctx, s, &pairs, nil, options)
	if errors.Is(err, errReady) {
		return nil
	}
	return err
}

// recordSearch has a new student, and its file, remember the beam and those of the teacher's pairs that it was taught.
func (o Options) recordSearch(student *translate.Model, known []translate.LanguagePair) error {
	file, err := translate.Disassemble(student) // nobody else has it yet
	if err == nil {
		err = file.SetBeam(o.search().Beam)
	}
	if taught := o.taughtPairs(known); err == nil && len(taught) > 0 {
		err = file.SetLanguages(strings.Join(xslices.Map(taught, translate.LanguagePair.String), ","))
	}
	if err != nil || o.Train.Path == "" {
		return err
	}
	return student.Save(o.Train.Path)
}

func (o Options) taughtPairs(known []translate.LanguagePair) []translate.LanguagePair {
	isTypedInTheSources := func(p translate.LanguagePair) bool { return p.Task != "" && o.From == "" && o.To == "" }
	taught := slices.DeleteFunc(modelfile.Serving(known, o.From, o.To), isTypedInTheSources)
	if len(taught) == 0 {
		return nil
	}
	// Where To suits several, as "pt" does "pt" and "pt-BR", the teacher wrote the one of that name, or else the first.
	asked := language.Make(o.To).String()
	written := taught[max(0, slices.IndexFunc(taught, func(p translate.LanguagePair) bool { return p.To == asked }))].To
	return slices.DeleteFunc(taught, func(p translate.LanguagePair) bool { return p.To != written })
}
