package distill

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// Unless the caller gives a share, so many of the sources are held out.
const usualShare, usualMostHeldOut = 0.05, 1000

// source is one input of the teacher: a sentence, or whatever else it takes whole.
type source struct {
	Text     string `json:"source"`
	Features string `json:"features,omitempty"`
}

// folded is equal for sources that a model which ignores case cannot tell apart.
func (s source) folded() source {
	return source{strings.ToLower(text.Clean(s.Text)), text.Clean(s.Features)}
}

// division is the inputs of a run. Nothing in taught or real has a source of heldOut or of the dev pairs.
type division struct {
	taught, heldOut []source
	real            []text.Example
	withheld        int // the sources and real pairs that were left out for that
}

func (o Options) divide(teacher translate.Ensemble, sources []text.Example) (d division, err error) {
	distinct, err := o.distinctSentences(teacher, sources)
	if err != nil {
		return d, err
	}
	if d.heldOut, err = o.holdOut(distinct); err != nil {
		return d, err
	}
	real, dev := examplesOf(o.Pairs), examplesOf(o.Dev)
	forms, err := o.sentences(teacher, slices.Concat(real, dev))
	if err != nil {
		return d, err
	}
	for i, pair := range slices.Concat(real, dev) { // a pair is known by its whole source too
		forms[i] = append(forms[i], source{pair.Source, pair.Features})
	}
	reserved := map[source]bool{}
	for _, s := range slices.Concat(d.heldOut, slices.Concat(forms[len(real):]...)) {
		reserved[s.folded()] = true
	}
	isReserved := func(s source) bool { return reserved[s.folded()] }

	for i, pair := range real {
		if !slices.ContainsFunc(forms[i], isReserved) {
			d.real = append(d.real, pair)
		}
	}
	d.taught = slices.DeleteFunc(slices.Clone(distinct), isReserved)
	d.withheld = len(distinct) - len(d.heldOut) - len(d.taught) + len(real) - len(d.real)
	if len(d.taught) == 0 {
		return d, errors.New("every source is in the dev pairs, so none is left to learn from")
	}
	return d, nil
}

func examplesOf(pairs *text.Corpus) []text.Example {
	if pairs == nil {
		return nil
	}
	return slices.Collect(pairs.All())
}

// sentences cuts each example's source as the teacher would.
func (o Options) sentences(teacher translate.Ensemble, examples []text.Example) ([][]source, error) {
	cut, err := teacher.Sentences(xslices.Map(examples, func(e text.Example) string { return e.Source }), o.search())
	all := make([][]source, len(cut))
	for i, sentences := range cut {
		for _, sentence := range sentences {
			all[i] = append(all[i], source{text.Clean(sentence), text.Clean(examples[i].Features)})
		}
	}
	return all, err
}

// distinctSentences lists each sentence once, in the order in which they first come.
func (o Options) distinctSentences(teacher translate.Ensemble, sources []text.Example) (distinct []source, err error) {
	if i := slices.IndexFunc(sources, func(e text.Example) bool { return !utf8.ValidString(e.Source) || !utf8.ValidString(e.Features) }); i >= 0 {
		return nil, errors.Errorf("source %d is not UTF-8", i+1)
	}
	cut, err := o.sentences(teacher, sources)
	if err != nil {
		return nil, err
	}
	seen := map[source]bool{}
	for _, s := range slices.Concat(cut...) {
		if s.Text != "" && !seen[s] {
			seen[s], distinct = true, append(distinct, s)
		}
	}
	if len(distinct) == 0 {
		return nil, errors.New("there are no sources")
	}
	return distinct, o.checkTask(teacher[0].Info(), distinct)
}

// typedTask is how a source tells a model what to do, as in "summarize: " or ">>fra<< ".
var typedTask = regexp.MustCompile(`^(>>\w+<<|[^:]{1,60}:)`)

// checkTask refuses a teacher that would not know what to write, or that would lack half of its input.
func (o Options) checkTask(teacher translate.Info, sources []source) error {
	var typed, featured int
	for _, s := range sources {
		if typedTask.MatchString(s.Text) {
			typed++
		}
		if s.Features != "" {
			featured++
		}
	}
	needsTask := len(teacher.Languages) > 0 && !slices.ContainsFunc(teacher.Languages, func(p translate.LanguagePair) bool { return p.Task == "" })
	isTold := o.From != "" || o.To != "" || 2*typed > len(sources)
	switch {
	case needsTask && !isTold:
		return errors.Errorf("the teacher translates [%s]: choose with --to, or give it a task with --source-prefix", modelfile.DescribePairs(teacher.Languages, " "))
	case slices.Contains(teacher.Inputs, "features") && featured == 0:
		return errors.New("the teacher was trained with features, and no source has any")
	}
	return nil
}

// holdOut chooses the sources that stand in for dev pairs, if there are none.
func (o Options) holdOut(sources []source) (heldOut []source, err error) {
	share, most := usualShare, usualMostHeldOut
	switch given := o.Train.HoldOut; {
	case given != nil && o.Dev != nil:
		return nil, errors.New("give either dev pairs or --hold-out, not both")
	case o.Dev != nil && o.Dev.Len() == 0:
		return nil, errors.New("there are no dev pairs")
	case o.Dev != nil:
		return nil, nil
	case given != nil && !(*given > 0 && *given < 1):
		return nil, errors.Errorf("hold-out is a share, such as 0.05: it must be above 0 and below 1, not %v", *given)
	case given != nil:
		share, most = *given, len(sources)
	}
	var all text.Corpus
	for _, s := range sources {
		if err := all.Add(text.Example{Source: s.Text}); err != nil {
			return nil, err
		}
	}
	_, held := all.HoldOut(share, most, 1)
	for e := range held.All() {
		heldOut = append(heldOut, sources[e.Line-1])
	}
	if len(heldOut) == 0 {
		return nil, errors.Errorf("%d different sources are too few to hold out %v of them; a student needs thousands", len(sources), share)
	}
	return heldOut, nil
}
