package distill

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// Options are the settings of a run. The zero value makes the usual student in memory, silently.
type Options struct {
	// From, To and Split are the teacher's, as in [translate.Options].
	From, To string
	Split    translate.Split
	// Beam is the width of the teacher's search, and of both models' in the [Report]. Zero means 1, which is greedy.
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
// are always used. Those of another teacher or search give an error that matches [io/fs.ErrExist], unless the run
// overwrites and does not resume.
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
		student, err = options.withLanguages(student, teacher[0].Info().Languages)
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
	if err := o.rehearse(ctx, teacher[0].Info(), parts.taught); err != nil {
		return Data{}, err
	}
	kept, err := openTranslations(teacher, o.search(), o.Train)
	if err != nil {
		return Data{}, err
	}
	err = kept.complete(ctx, slices.Concat(parts.heldOut, parts.taught), o.OnTranslate)
	if err = cmp.Or(err, kept.close()); err != nil {
		return Data{}, err
	}
	return o.dataOf(parts, kept.bySource)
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
		if err := pairs.Add(record{source: sources[i], Target: sources[i].Text}.example()); err != nil {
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
	s.MinCount = min(s.MinCount, 1) // so few pairs have no frequent tokens
	_, err := translate.Train(ctx, s, &pairs, nil, options)
	if errors.Is(err, errReady) {
		return nil
	}
	return err
}

// withLanguages returns the student with those of the teacher's pairs that it was taught, and saves it so.
func (o Options) withLanguages(student *translate.Model, known []translate.LanguagePair) (*translate.Model, error) {
	taught := slices.DeleteFunc(slices.Clone(known), func(p translate.LanguagePair) bool {
		isTypedInTheSources := p.Task != "" && o.From == "" && o.To == ""
		return isTypedInTheSources || !p.Serves(o.From, o.To)
	})
	if len(taught) == 0 {
		return student, nil
	}
	// Where To suits several, as "pt" does "pt" and "pt-BR", the teacher wrote the one of that name, or else the first.
	written := taught[max(0, slices.IndexFunc(taught, func(p translate.LanguagePair) bool { return p.To == o.To }))].To
	taught = slices.DeleteFunc(taught, func(p translate.LanguagePair) bool { return p.To != written })

	var file bytes.Buffer
	if err := student.Write(&file); err != nil {
		return nil, err
	}
	list := strings.Join(xslices.Map(taught, translate.LanguagePair.String), ",")
	student, err := translate.Read(&file, translate.LoadOptions{Threads: o.Train.Threads, Languages: list})
	if err != nil || o.Train.Path == "" {
		return student, err
	}
	return student, student.Save(o.Train.Path)
}
