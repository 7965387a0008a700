package translate_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

func variants(r translate.Result) (all []string) {
	for _, h := range r.Hypotheses {
		all = append(all, h.Text)
	}
	return all
}

func TestLexiconAnswersItsSourcesAndTheModelTheRest(t *testing.T) {
	model := must(translate.Load(modelPath))(t)
	lexicon := translate.NewLexicon(corpus(t, "aéz\tX Y", "b\t", "aéz\tA", "aéz\tX  Y", "aéz\tB"))
	inputs := []string{" ae\u0301z", "cab", "b", ""}
	got := must(model.Translate(t.Context(), inputs, translate.Options{Lexicon: lexicon}))(t)
	plain := must(model.Translate(t.Context(), inputs, translate.Options{}))(t)

	want := translate.Result{Input: plain[0].Input, Line: 1, FromLexicon: true, Hypotheses: []translate.Hypothesis{
		{Text: "X Y", Tokens: []string{"X", "Y"}}, {Text: "A", Tokens: []string{"A"}}, {Text: "B", Tokens: []string{"B"}},
	}}
	if !reflect.DeepEqual(got[0], want) {
		t.Errorf("got %+v, want %+v", got[0], want)
	}
	if !got[2].FromLexicon || !slices.Equal(variants(got[2]), []string{""}) {
		t.Errorf("an empty target gave %+v", got[2])
	}
	for _, i := range []int{1, 3} {
		if !reflect.DeepEqual(got[i], plain[i]) {
			t.Errorf("got %+v with the lexicon, and %+v without", got[i], plain[i])
		}
	}
}

func TestLexiconMatchesAsEachModelReads(t *testing.T) {
	settings := tiny()
	settings.Normalize = "lowercase"
	folding := must(translate.Train(t.Context(), settings, corpus(t, "ab\tB A\tV;PST", "b\tB\tN"), nil, translate.TrainOptions{}))(t)
	exact := must(translate.Load(modelPath))(t)
	options := translate.Options{Lexicon: translate.NewLexicon(corpus(t, "AB\tpast\tV;PST", "ab\tnoun\tN", "Ab\tWent\tV; PST", "x\tunseen"))}
	for _, c := range []struct {
		model *translate.Model
		input translate.Input
		want  []string // nil if the model must answer
	}{
		{folding, translate.Input{Text: "aB", Features: "V PST"}, []string{"past", "Went"}},
		{folding, translate.Input{Text: "A\u200bB", Features: "N"}, []string{"noun"}},
		{folding, translate.Input{Text: "ab", Features: "V"}, nil},
		{folding, translate.Input{Text: "ab"}, nil},
		{exact, translate.Input{Text: "AB", Features: "V;PST"}, []string{"past"}},
		{exact, translate.Input{Text: "aB", Features: "V;PST"}, nil},
		{exact, translate.Input{Text: "x"}, []string{"unseen"}},
		{exact, translate.Input{Text: "y"}, nil}, // it has the same id as x
	} {
		r := must(c.model.TranslateInputs(t.Context(), []translate.Input{c.input}, options))(t)[0]
		if r.FromLexicon != (c.want != nil) || r.FromLexicon && !slices.Equal(variants(r), c.want) {
			t.Errorf("%+v gave %q, from the lexicon: %v; want %q", c.input, variants(r), r.FromLexicon, c.want)
		}
	}
}

func TestLexiconKeepsToTheConstraints(t *testing.T) {
	model := must(translate.Load(modelPath))(t)
	lexicon := translate.NewLexicon(corpus(t, "ab\tX A A", "ab\tB", "ab\tA X")) // the model cannot write X
	for name, c := range map[string]struct {
		prefix  string
		options translate.Options
		want    []string // nil if the model must answer
	}{
		"prefix":       {prefix: "X", want: []string{"X A A"}},
		"other prefix": {prefix: "C"},
		"ban":          {options: translate.Options{Ban: "X"}, want: []string{"B"}},
		"min length":   {options: translate.Options{MinLength: new(2)}, want: []string{"X A A", "A X"}},
		"max length":   {options: translate.Options{MaxLength: 2}, want: []string{"B", "A X"}},
		"no repeat":    {options: translate.Options{NoRepeat: new(1)}, want: []string{"B", "A X"}},
		"allow":        {options: translate.Options{Allow: translate.NewAllowList([]string{"A X", "A", "B"})}, want: []string{"B", "A X"}},
		"allow others": {options: translate.Options{Allow: translate.NewAllowList([]string{"A"})}},
		"own":          {options: translate.Options{Constraint: vowelsLeft(1)}, want: []string{"A X"}},
		"sampling":     {options: translate.Options{Temperature: 1}, want: []string{"X A A", "B", "A X"}},
	} {
		c.options.Lexicon = lexicon
		r := must(model.TranslateInputs(t.Context(), []translate.Input{{Text: "ab", Prefix: c.prefix}}, c.options))(t)[0]
		if r.Err != nil || r.FromLexicon != (c.want != nil) || r.FromLexicon && !slices.Equal(variants(r), c.want) {
			t.Errorf("%s: got %q, from the lexicon: %v, error %v; want %q", name, variants(r), r.FromLexicon, r.Err, c.want)
		}
	}
	r := must(model.TranslateInputs(t.Context(), []translate.Input{{Text: "ab", Prefix: "Y"}}, translate.Options{Lexicon: lexicon}))(t)[0]
	if !errors.Is(r.Err, translate.ErrNoOutput) {
		t.Errorf("a prefix that neither can meet gave %+v", r)
	}
}

func TestEmptyLexiconsAnswerNothing(t *testing.T) {
	model := must(translate.Load(modelPath))(t)
	for _, lexicon := range []*translate.Lexicon{{}, translate.NewLexicon(nil), translate.NewLexicon(new(text.Corpus))} {
		if r := must(model.Translate(t.Context(), []string{"ab"}, translate.Options{Lexicon: lexicon}))(t)[0]; r.FromLexicon || r.Text() != "B A" {
			t.Errorf("got %+v", r)
		}
	}
}
