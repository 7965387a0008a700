package modelfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/segment"
)

// Task is what a model does with one input.
type Task struct {
	// Typed is the start of the input, if that names the task. Each sentence is given it.
	Typed string
	// Splits gives the model a sentence at a time. Translates says that an output has all that its source has.
	Splits, Translates bool
	// Repeats says that the model was taught to write a phrase many times in a row.
	Repeats bool
}

// languages are what a task can translate into, by name or by code. "Translate to Python:" is another kind of task.
const languages = `[a-z]{2}|\w+(?:ish|ese|ian|ean|ic)|german|french|dutch|greek|czech|slovak|slovene|hebrew|hindi|urdu|bengali|` +
	`tamil|telugu|thai|malay|swahili|catalan|basque|welsh|latin|farsi|mandarin|afrikaans|tagalog|filipino|deutsch`

var (
	translationTask = regexp.MustCompile(`(?i)^\s*translate\b[^:\n]{0,60}\b(?:to|into) (?:\w+ )?(?:` + languages + `) ?:`)
	languageCode    = regexp.MustCompile(`^\s*>>\w+<<`)
)

// Task returns what the model is meant to do with an input that starts with some text.
func (m *Model) Task(start string) (t Task) {
	corpus, prefix := m.Description.Corpus, m.Description.Settings.SourcePrefix
	if corpus != nil {
		t = Task{corpus.TaskOf(start), corpus.Sources == segment.Sentences, corpus.Sources != segment.Words && corpus.Translation, corpus.Repeats}
	}
	if corpus == nil && !m.IsMultilingual() && slices.ContainsFunc(m.Languages(), func(p LanguagePair) bool { return p.Task == "" }) {
		t.Splits, t.Translates = true, true
	}
	// What a pretrained translator has learnt since can only show that it takes more than a sentence.
	takesPassages := corpus != nil && corpus.Sources == segment.Passages
	from, to := m.ChosenPair()
	staysInLanguage := from.Token != "" && from == to // as mBART does that is taught to summarise
	switch family := m.Target.Family(); {
	case family == "marian":
		t.Typed = languageCode.FindString(start)
		fallthrough
	case m.IsMultilingual() && !staysInLanguage:
		t.Splits = !takesPassages
		t.Translates = corpus == nil || corpus.Sources == segment.Words || corpus.Translation
	case family == "t5" && translationTask.MatchString(prefix):
		t.Typed, t.Splits, t.Translates = "", !takesPassages, true
	case family == "t5" && prefix == "" && translationTask.MatchString(start):
		t.Typed, t.Splits, t.Translates = translationTask.FindString(start), !takesPassages || t.Typed == "", true
	}
	return t
}

// WithTask returns what the model is given for a sentence.
func (t Task) WithTask(sentence string) string {
	if t.Typed == "" {
		return sentence
	}
	return strings.TrimSpace(t.Typed) + " " + sentence
}
