package listen

import (
	"maps"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/seq2seq"
)

// grammar allows what Whisper may write after its start id: the opening, and then text. A language of 0 allows any, so
// the search detects it on the way.
func grammar(w *modelfile.Whisper, language int, translates bool, end int) seq2seq.Constraint {
	opening, words := w.Opening(language, translates), &firstToken{w.NotFirst, &textOnly{end}}
	if language != 0 || len(w.Languages) == 0 {
		return seq2seq.StartWith(opening, words)
	}
	return &anyOf{slices.Sorted(maps.Values(w.Languages)), seq2seq.StartWith(opening[1:], words)}
}

type anyOf struct {
	sorted []int
	then   seq2seq.Constraint
}

func (a *anyOf) Next(id int) (seq2seq.Constraint, bool) {
	_, ok := slices.BinarySearch(a.sorted, id)
	return a.then, ok
}

func (*anyOf) CanEnd() bool { return false }

type firstToken struct {
	refused []int
	then    *textOnly
}

func (f *firstToken) Next(id int) (seq2seq.Constraint, bool) {
	return f.then, id < f.then.end && !slices.Contains(f.refused, id)
}

func (f *firstToken) CanEnd() bool { return !slices.Contains(f.refused, f.then.end) }

type textOnly struct{ end int }

func (t *textOnly) Next(id int) (seq2seq.Constraint, bool) { return t, id < t.end }
func (*textOnly) CanEnd() bool                             { return true }
