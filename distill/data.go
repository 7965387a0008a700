package distill

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/segment"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// Data is what a student is trained and judged on.
type Data struct {
	// Pairs are the teacher's usable translations, and then RealPairs of [Options.Pairs].
	Pairs     *text.Corpus
	RealPairs int
	// Dev is [Options.Dev], or else the held-out sources with the teacher's translations.
	Dev *text.Corpus
	// Withheld counts the sources and real pairs that were left out because Dev has their text.
	Withheld int
	// Dropped has the faulty translations.
	Dropped map[Fault][]text.Example
}

// Fault is why a translation is not learnt from.
type Fault string

// The faults. LosesText and AddsText apply only where outputs say what their sources say, and so not to summaries.
const (
	Refused    Fault = "refused"    // the teacher gave an error, as for a source that is too long
	Loops      Fault = "loops"      // it repeats itself without end
	CutOff     Fault = "cut off"    // it reached the limit on its length
	Empty      Fault = "empty"      // it has no text
	Unwritable Fault = "unwritable" // it needs a character that the teacher lacks
	LosesText  Fault = "loses text" // it lacks a stand-in, or is under half as long as usual
	AddsText   Fault = "adds text"  // it is over twice as long as usual
)

// faultOf returns the fault that a result shows by itself, or "".
func faultOf(r translate.Result) Fault {
	switch {
	case errors.Is(r.Err, translate.ErrLoop):
		return Loops
	case r.Err != nil:
		return Refused
	case strings.TrimSpace(r.Text()) == "":
		return Empty
	case r.Hypotheses[0].Truncated:
		return CutOff
	case r.Hypotheses[0].HasUnknown:
		return Unwritable
	}
	return ""
}

// lengthSlack is the bytes by which any translation may differ from its usual length, since short ones vary much.
const lengthSlack = 20

// standIn matches what [translate.Ensemble.Sentences] puts in place of a URL or a placeholder.
var standIn = regexp.MustCompile(`(?i)\b[XYZQWVKJ]9*[1-8]\b`)

// faultAmong returns a record's fault, or "". usualRatio is the bytes that a translation has for each of its source's, or 0
// if the task is not to translate.
func (r record) faultAmong(usualRatio float64) Fault {
	if r.Fault != "" || usualRatio == 0 {
		return r.Fault
	}
	isMissing := func(name string) bool { return !strings.Contains(r.Target, name) }
	switch length, usual := float64(len(r.Target)), usualRatio*float64(len(r.Text)); {
	case length < min(usual/2, usual-lengthSlack) || slices.ContainsFunc(standIn.FindAllString(r.Text, -1), isMissing):
		return LosesText
	case length > max(usual*2, usual+lengthSlack):
		return AddsText
	}
	return ""
}

// usualRatioOf returns the median bytes of a target for each of its source's, or 0 if the records are not translations.
func usualRatioOf(sources []source, records map[source]record) float64 {
	var usable []text.Example
	var ratios []float64
	for i := range settings.Surveyed(len(sources)) {
		if r := records[sources[i]]; r.Fault == "" {
			usable, ratios = append(usable, r.example()), append(ratios, float64(len(r.Target))/float64(len(r.Text)))
		}
	}
	if survey := segment.SurveyOf(slices.Values(usable)); survey.Sources == segment.Words || !survey.Translation {
		return 0
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2]
}

func (r record) example() text.Example {
	return text.Example{Source: r.Text, Features: r.Features, Target: r.Target}
}

// dataOf sorts the teacher's records into pairs to learn from, pairs to be judged on, and faults.
func (o Options) dataOf(parts division, records map[source]record) (d Data, err error) {
	d = Data{RealPairs: len(parts.real), Dev: o.Dev, Withheld: parts.withheld, Dropped: map[Fault][]text.Example{}}
	usualRatio := usualRatioOf(parts.taught, records)
	usableOf := func(sources []source) (usable []text.Example) {
		for _, s := range sources {
			if fault := records[s].faultAmong(usualRatio); fault != "" {
				d.Dropped[fault] = append(d.Dropped[fault], records[s].example())
			} else {
				usable = append(usable, records[s].example())
			}
		}
		return usable
	}
	taught, heldOut := usableOf(parts.taught), usableOf(parts.heldOut)
	if len(taught) == 0 {
		return d, noneUsable("sources", records[parts.taught[0]], usualRatio)
	}
	if d.Pairs, err = corpusOf(append(taught, parts.real...)); err != nil || o.Dev != nil {
		return d, err
	}
	if len(heldOut) == 0 {
		return d, noneUsable("held-out sources", records[parts.heldOut[0]], usualRatio)
	}
	d.Dev, err = corpusOf(heldOut)
	return d, err
}

func noneUsable(kind string, first record, usualRatio float64) error {
	fault := cmp.Or(first.Reason, string(first.faultAmong(usualRatio)))
	return errors.Errorf("the teacher has no usable translation of any of the %s, such as %.60q (%s)", kind, first.Text, fault)
}

// corpusOf numbers the pairs by their positions.
func corpusOf(pairs []text.Example) (*text.Corpus, error) {
	corpus := new(text.Corpus)
	for _, pair := range pairs {
		pair.Line = 0
		if err := corpus.Add(pair); err != nil {
			return nil, err
		}
	}
	return corpus, nil
}
