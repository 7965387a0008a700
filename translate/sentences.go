package translate

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/segment"
	"github.com/gorgoseq/gorgoseq/text"
)

// Sentences cuts each text as a translation would, without translating it. A stand-in such as X1 takes the place of
// what must not change, such as a URL, and a task that the text starts with is put before each sentence. A text with
// nothing to translate has no sentences. One that the models take whole, or that they would refuse, comes back as it is.
func (e Ensemble) Sentences(texts []string, options Options) ([][]string, error) {
	options, err := e.prepare(options)
	if err != nil {
		return nil, err
	}
	reader := e.reader()
	chosen, _ := reader.file.TaskBetween(options.From, options.To) // prepare has checked
	all := make([][]string, len(texts))
	for i, input := range texts {
		t, typed := reader.taskOf(cmp.Or(chosen, input), options), modelfile.Task{Typed: reader.file.Task(input).Typed}
		switch isRefused := len(input) > MaxTextBytes || !utf8.ValidString(input); {
		case strings.TrimSpace(input) == "":
		case isRefused || !t.Splits && !t.Translates:
			all[i] = []string{input}
		default:
			passage := text.Passage{{Text: input[len(typed.Typed):]}}
			rules := reader.rules()
			rules.Whole, rules.Protect = !t.Splits, t.Translates
			for _, s := range segment.Cut(passage, rules).Sentences {
				all[i] = append(all[i], typed.WithTask(s.Source))
			}
		}
	}
	return all, nil
}
