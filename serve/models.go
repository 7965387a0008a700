package serve

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gorgoseq/gorgoseq/audio"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// DefaultName is the name of a [Model] that is given none.
const DefaultName = "default"

// Model is a model, or an ensemble, that requests can choose.
type Model struct {
	// Name has letters, digits and any of . _ - /, as in "en-de" or "google-t5/t5-small".
	Name string
	// Ensemble is translate.Ensemble{m} for one model m. Its first model's languages are those that it serves.
	// A speech model stands alone, and serves the requests that bring a recording.
	Ensemble translate.Ensemble
	// Options are the defaults, which a request's parameters override. Those that have no parameter, such as Allow
	// and Constraint, hold for every request. With Allow, Lexicon or Glossary, no request can change From or To.
	// Without a Scheduler, the handler's own is used. A speech model takes only Beam, Scheduler and From, the spoken language.
	Options translate.Options
}

var modelName = regexp.MustCompile(`^[\pL\pN][\pL\pN._/-]*$`)

// served is a [Model] with what requests need to know of it.
type served struct {
	Model
	languages     []translate.LanguagePair
	generation    translate.Generation
	readsFeatures bool
	hearing       *translate.Hearing // nil for a model that reads text
	loaded        time.Time
	requests      *atomic.Int64 // under way, for its whole catalog
}

func (s *served) hears() bool { return s.hearing != nil }

// catalog is what [Handler.ReplaceNamed] replaces. The first model of each kind is the default.
type catalog []*served

func newCatalog(models []Model, limits Limits, scheduler *translate.Scheduler) (c catalog, err error) {
	if len(models) == 0 {
		return nil, errors.New("there is no model")
	}
	requests := new(atomic.Int64)
	for _, m := range models {
		m.Name = cmp.Or(m.Name, DefaultName)
		if !modelName.MatchString(m.Name) {
			return nil, errors.Errorf("a model cannot be named %q: use letters, digits and . _ - /", m.Name)
		}
		if _, err := c.named(m.Name); err == nil {
			return nil, errors.Errorf("two models are named %s", m.Name)
		}
		s, err := newServed(m, limits)
		if err != nil && len(models) > 1 {
			err = errors.WithMessage(err, m.Name)
		}
		if err != nil {
			return nil, err
		}
		s.requests = requests
		s.Options.Scheduler = cmp.Or(s.Options.Scheduler, scheduler)
		c = append(c, s)
	}
	return c, nil
}

func newServed(m Model, limits Limits) (*served, error) {
	if slices.ContainsFunc(m.Ensemble, func(one *translate.Model) bool { return one.Info().Hearing != nil }) {
		return newSpeechServed(m, limits)
	}
	if err := m.Ensemble.Check(); err != nil {
		return nil, err
	}
	info, o := m.Ensemble[0].Info(), &m.Options
	m.Ensemble = slices.Clone(m.Ensemble)
	g := info.Generation
	if o.Beam == 0 {
		o.Temperature, o.TopK, o.TopP = cmp.Or(o.Temperature, g.Temperature), cmp.Or(o.TopK, g.TopK), cmp.Or(o.TopP, g.TopP)
	}
	o.Beam, o.NBest = cmp.Or(o.Beam, g.Beam, 5), cmp.Or(o.NBest, 1)
	if err := limits.checkOptions(*o); err != nil {
		return nil, err
	}
	// The word's own error, such as that no output meets the constraints, says nothing against the models.
	try := func(o translate.Options) error {
		_, err := m.Ensemble.TranslateInputs(context.Background(), []translate.Input{{Text: "test"}}, o)
		return err
	}
	err, languages, ownPairs := try(*o), info.Languages, modelfile.Serving(info.Languages, o.From, o.To)
	if told := *o; errors.Is(err, translate.ErrNoLanguages) && len(ownPairs) > 0 { // each request must name what is left open
		told.From, told.To = ownPairs[0].From, ownPairs[0].To
		err = try(told)
	}
	if err != nil {
		return nil, err
	}
	if hasLists := o.Allow != nil || o.Lexicon != nil || o.Glossary != nil; hasLists {
		languages = ownPairs
	}
	return &served{m, languages, info.Generation, slices.Contains(info.Inputs, "features"), nil, time.Now(), nil}, nil
}

func newSpeechServed(m Model, limits Limits) (*served, error) {
	if len(m.Ensemble) > 1 {
		return nil, errors.New("a speech model cannot be part of an ensemble: give it a name of its own")
	}
	m.Ensemble = slices.Clone(m.Ensemble)
	m.Options = translate.Options{Beam: cmp.Or(m.Options.Beam, 5), NBest: 1, From: m.Options.From, Scheduler: m.Options.Scheduler}
	if err := limits.checkOptions(m.Options); err != nil {
		return nil, err
	}
	trial := translate.HearOptions{Beam: m.Options.Beam, Language: m.Options.From, Raw: true}
	if _, err := m.Ensemble[0].Hear(context.Background(), [][]float32{make([]float32, audio.Rate)}, trial); err != nil {
		return nil, err
	}
	return &served{Model: m, hearing: m.Ensemble[0].Info().Hearing, loaded: time.Now()}, nil
}

func (c catalog) named(name string) (*served, error) {
	var names []string
	for _, m := range c {
		if m.Name == name {
			return m, nil
		}
		names = append(names, m.Name)
	}
	return nil, refuse(http.StatusNotFound, "there is no model %.80q; the models are %s", name, strings.Join(names, ", "))
}

func (c catalog) ofKind(hears bool) catalog {
	return slices.DeleteFunc(slices.Clone(c), func(m *served) bool { return m.hears() != hears })
}

// openAISpeechModel matches the names that OpenAI's clients have built in, such as whisper-1 and gpt-4o-mini-transcribe.
var openAISpeechModel = regexp.MustCompile(`^(whisper-1|gpt-(.+-)?transcribe(-[\d-]+)?)$`)

// chooseForSpeech returns the speech model of a name, or with no name the first. One of OpenAI's names stands for the only one.
func (c catalog) chooseForSpeech(name string) (*served, error) {
	hearers := c.ofKind(true)
	m, err := c.named(name)
	switch {
	case len(hearers) == 0:
		return nil, errors.New("this server has only models for text: start it with a speech model too, such as an imported openai/whisper-base")
	case err == nil && !m.hears():
		return nil, errors.Errorf("the model %s reads text, and cannot hear: ask for %s", name, hearers[0].Name)
	case err == nil:
		return m, nil
	case name == "" || len(hearers) == 1 && openAISpeechModel.MatchString(name):
		return hearers[0], nil
	}
	return hearers.named(name)
}

// choose starts a job for the first text model that has a name and a pair of languages. Any of the three may be empty.
func (c catalog) choose(name, from, to string) (*job, error) {
	if name != "" {
		m, err := c.named(name)
		if err != nil {
			return nil, err
		}
		c = catalog{m}
	}
	asked := c[0]
	if c = c.ofKind(false); len(c) == 0 {
		return nil, errors.Errorf("the model %s hears speech, and reads no text: send it a recording at POST /v1/audio/transcriptions", asked.Name)
	}
	if from == "" && to == "" {
		return &job{model: c[0], options: c[0].Options}, nil
	}
	var j *job
	var first translate.LanguagePair
	for _, m := range c {
		from, to := cmp.Or(from, m.Options.From), cmp.Or(to, m.Options.To)
		for _, p := range modelfile.Serving(m.languages, from, to) {
			leavesSourceOpen, leavesTargetOpen := from == "" && p.From != first.From, to == "" && p.To != first.To
			switch {
			case j == nil:
				j, first = &job{model: m, options: m.Options, source: p.From}, p
				j.options.From, j.options.To = from, to
			case leavesTargetOpen || leavesSourceOpen && m != j.model:
				return nil, errors.Errorf("several pairs of languages suit the request, so name both languages; %s", c.describePairs())
			case leavesSourceOpen:
				j.source = "" // this model reads either
			}
		}
	}
	if j == nil {
		return nil, errors.Errorf("no model translates %.20s to %.20s; %s", cmp.Or(from, "anything"), cmp.Or(to, "anything"), c.describePairs())
	}
	return j, nil
}

func (c catalog) describePairs() string {
	var pairs []translate.LanguagePair
	for _, m := range c {
		for _, p := range m.languages {
			pairs = append(pairs, translate.LanguagePair{From: p.From, To: p.To})
		}
	}
	if len(pairs) == 0 {
		return "the model does not know its languages, so name none, or start the server with --languages"
	}
	slices.SortFunc(pairs, func(a, b translate.LanguagePair) int {
		return cmp.Or(strings.Compare(a.From, b.From), strings.Compare(a.To, b.To))
	})
	return "the pairs are " + modelfile.DescribePairs(slices.Compact(pairs), ", ")
}
