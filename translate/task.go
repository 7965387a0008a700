package translate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/segment"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/tokenize"
	"github.com/pkg/errors"
)

// Split says whether an input is cut into sentences.
type Split string

const (
	// SplitAuto cuts the inputs of a translation model, and of one that was trained on single sentences.
	SplitAuto Split = ""
	// SplitSentences takes any model for one that translates sentences.
	SplitSentences Split = "sentences"
	// SplitNone gives the model each input whole.
	SplitNone Split = "none"
)

func (s Split) check() error {
	if !slices.Contains([]Split{SplitAuto, "auto", SplitSentences, SplitNone}, s) {
		return errors.Errorf("split must be auto, sentences or none, not %.40q", s)
	}
	return nil
}

// taskOf returns the task of an input that starts with some text.
func (m *Model) taskOf(start string, o Options) (t modelfile.Task) {
	if o.Raw || o.Allow != nil { // an allowed output answers the whole input
		return t
	}
	t = m.file.Task(start)
	switch corpus := m.file.Description.Corpus; o.Split {
	case SplitSentences:
		t.Splits, t.Translates = true, t.Translates || corpus == nil || corpus.Translation
	case SplitNone:
		t.Splits = false
	}
	// A model of letters, such as one that restores accents, is meant to change what others must keep.
	t.Translates = t.Translates && !tokenize.IsLetters(m.file.Source.Unit())
	return t
}

// taskOf is that of the reader, unless the options' languages have chosen one.
func (c *call) taskOf(start string) modelfile.Task {
	t := c.reader.taskOf(cmp.Or(c.task, start), c.options)
	t.Typed = cmp.Or(c.task, t.Typed)
	return t
}

// rules say what the model can read, whatever the call.
func (m *Model) rules() segment.Rules {
	r := segment.Rules{Literals: m.literals, Alphabet: m.alphabet}
	if corpus := m.file.Description.Corpus; corpus != nil {
		r.Entities = corpus.Entities
	}
	return r
}

// mayPrepare reports whether some inputs are cut into sentences or get stand-ins.
func (m *Model) mayPrepare(o Options) bool {
	t := m.taskOf("translate English to German:", o)
	return t.Splits || t.Translates
}

// whyNoTranslator says what to do about a model that is not known to translate sentences.
func (m *Model) whyNoTranslator() error {
	if m.file.Target.Family() == "t5" {
		return errors.New(`give this one its task, as in --source-prefix "translate English to German:" or --to de`)
	}
	return errors.New("if this is one, say so with --split sentences")
}

// inLanguages returns multilingual models as they translate the options' pair, and any others as they are.
func (e Ensemble) inLanguages(o Options) (Ensemble, error) {
	if !e.reader().file.IsMultilingual() {
		return e, nil
	}
	pair, err := e.reader().file.PairBetween(o.From, o.To)
	told := make(Ensemble, len(e))
	for i := 0; i < len(e) && err == nil; i++ {
		told[i] = new(*e[i])
		told[i].file, err = e[i].file.WithPair(pair)
		// A lexicon is kept by the tokens of its sources, which start with their language.
		told[i].sidesDigest = func() [sha256.Size]byte { return sha256.Sum256(fmt.Append(nil, e[i].sidesDigest(), pair.From)) }
	}
	return told, err
}
