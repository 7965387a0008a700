package distill

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// must returns a value, or fails the test: must(f())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// speller spells a word of the letters a, b, c and d backwards, in capitals.
func speller(t *testing.T) translate.Ensemble {
	return translate.Ensemble{must(translate.Load("../translate/testdata/format1.safetensors"))(t)}
}

// words returns the first n of the 256 words of four letters.
func words(n int) (sources []text.Example) {
	for i := range n {
		sources = append(sources, text.Example{Source: string([]byte{"abcd"[i%4], "abcd"[i/4%4], "abcd"[i/16%4], "abcd"[i/64]})})
	}
	return sources
}

// phrasebook has 25 sentences and their translations.
func phrasebook() (pairs []text.Example) {
	for _, noun := range [][2]string{{"dog", "Hund"}, {"bird", "Vogel"}, {"man", "Mann"}, {"fish", "Fisch"}, {"boy", "Junge"}} {
		for _, verb := range [][2]string{{"runs", "rennt"}, {"sleeps", "ruht"}, {"eats", "isst"}, {"waits", "wartet"}, {"sings", "singt"}} {
			pairs = append(pairs, text.Example{Source: fmt.Sprintf("The %s %s.", noun[0], verb[0]), Target: fmt.Sprintf("Der %s %s.", noun[1], verb[1])})
		}
	}
	return pairs
}

var translatorFile = sync.OnceValues(func() ([]byte, error) {
	pairs, _ := corpusOf(phrasebook())
	s := translate.Settings{SourceTokens: text.Words, TargetTokens: text.Words, Units: 32, Embedding: 16, Epochs: 100, Rate: 0.02}
	model, err := translate.Train(context.Background(), s, pairs, nil, translate.TrainOptions{})
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = model.Write(&file)
	return file.Bytes(), err
})

// translator knows the phrasebook, and that it is in English and German.
func translator(t *testing.T) translate.Ensemble {
	return translate.Ensemble{must(translate.Read(bytes.NewReader(must(translatorFile())(t)), translate.LoadOptions{Languages: "en:de"}))(t)}
}

// tiny makes a student that trains in no time.
func tiny(s *translate.Settings) {
	s.Units, s.Embedding, s.FeedForward, s.EncoderLayers, s.Epochs = 8, 4, 8, 1, 2
}

func sourcesOf(pairs *text.Corpus) (sources []string) {
	for e := range pairs.All() {
		sources = append(sources, e.Source)
	}
	return sources
}

func TestAStudentOfWordsLearnsFromAnEnsemble(t *testing.T) {
	teacher := append(speller(t), speller(t)...)
	student, report, err := Run(t.Context(), teacher, words(256), Options{Adjust: func(s *translate.Settings) {
		s.Architecture, s.Units, s.Embedding, s.Epochs, s.Average = "rnn", 32, 16, 15, 0
		s.Dropout, s.MemoryDropout, s.TokenDropout = 0, 0, 0
		*s = s.With(*s, "architecture", "memory-dropout", "token-dropout")
		s.Rate = 0.02
	}})
	if err != nil {
		t.Fatal(err)
	}
	if s := student.Info().Settings; s.TargetTokens != text.Words || s.Ensemble != 1 || s.Units != 32 {
		t.Errorf("the student has %+v", s)
	}
	first, second := report.Rows[0], report.Rows[1]
	if report.Lines != 12 || report.Metrics[0] != "exact" || second.Agreement[0] < 75 || second.Scores != nil ||
		first.Weights != 2*teacher[0].Info().Parameters || second.Weights != student.Info().Parameters || second.Bytes < 4*second.Weights {
		t.Errorf("got\n%v", report)
	}
}

func TestAStudentOfSentencesNeverSeesTheDevSources(t *testing.T) {
	book := phrasebook()
	sources := append(slices.Clone(book[4:]), text.Example{}, text.Example{Source: "  "}, book[5],
		text.Example{Source: book[0].Source + "  " + book[1].Source + "\n" + book[2].Source}, text.Example{Source: strings.ToLower(book[3].Source)})
	var data Data
	path := filepath.Join(t.TempDir(), "student")
	teacher := translate.Ensemble{must(translator(t)[0].Quantize())(t)}
	_, report, err := Run(t.Context(), teacher, sources, Options{
		To: "de", Adjust: tiny, Train: translate.TrainOptions{Path: path}, OnData: func(d Data) { data = d },
		Dev:   must(corpusOf([]text.Example{book[2], {Source: book[3].Source + " " + book[4].Source, Target: book[3].Target + " " + book[4].Target}}))(t),
		Pairs: must(corpusOf([]text.Example{{Source: "Hello you. " + book[2].Source, Target: "Hallo."}, {Source: "It is real.", Target: "Es ist echt."}}))(t),
	})
	if err != nil {
		t.Fatal(err)
	}
	want := append(sourcesOf(must(corpusOf(slices.Concat(book[5:], book[:2])))(t)), "It is real.")
	if got := sourcesOf(data.Pairs); !slices.Equal(got, want) || data.Withheld != 4 || data.RealPairs != 1 || data.Pairs.At(0).Target != book[5].Target {
		t.Errorf("it learnt from %q, with %d withheld and %d real", got, data.Withheld, data.RealPairs)
	}
	info := must(translate.Load(path))(t).Info()
	if fmt.Sprint(info.Languages) != "[en:de]" || info.Settings.Cell != "ssru" || info.Settings.Architecture != "transformer" {
		t.Errorf("the student has %+v", info)
	}
	if len(report.Rows) != 3 || report.Rows[0].Scores[1] != 100 || report.Rows[1].Scores[1] > 90 || !strings.Contains(report.String(), "chrf against the references") {
		t.Errorf("got\n%v", report)
	}
}

func TestHeldOutSourcesAreNotAmongTheRealPairs(t *testing.T) {
	o := Options{Pairs: must(corpusOf(phrasebook()))(t), Train: translate.TrainOptions{HoldOut: new(0.2)}}
	data := must(o.teach(t.Context(), translator(t), phrasebook()))(t)
	isHeldOut := func(s string) bool { return slices.Contains(sourcesOf(data.Dev), s) }
	if data.Dev.Len() != 5 || data.Pairs.Len() != 40 || slices.ContainsFunc(sourcesOf(data.Pairs), isHeldOut) {
		t.Errorf("it holds out %q, and learns from %q", sourcesOf(data.Dev), sourcesOf(data.Pairs))
	}
}

func TestAKilledRunResumesToTheSameStudent(t *testing.T) {
	folder := t.TempDir()
	run := func(ctx context.Context, name string, onStep func(train.Progress)) (translated int, err error) {
		translated = -1
		_, _, err = Run(ctx, translator(t), phrasebook(), Options{
			Adjust: tiny, Train: translate.TrainOptions{Path: filepath.Join(folder, name), Resume: true, OnStep: onStep},
			OnTranslate: func(done, total int) { translated = max(translated, total-done) },
		})
		return translated, err
	}
	file := func(name string) []byte { return must(os.ReadFile(filepath.Join(folder, name)))(t) }
	must(run(t.Context(), "whole", nil))(t)

	lines := bytes.SplitAfter(file("whole.translations"), []byte("\n"))
	lines[3] = []byte("\x00\x00\x00\n")
	torn := append(bytes.Join(lines[:11], nil), lines[11][:len(lines[11])-1]...)
	if err := os.WriteFile(filepath.Join(folder, "killed.translations"), torn, 0o666); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if translated, err := run(ctx, "killed", func(train.Progress) { cancel() }); translated != 16 || !errors.Is(err, context.Canceled) {
		t.Fatalf("it translated %d sources, and ended with %v", translated, err)
	}
	for range 2 { // the second finds it finished
		if translated := must(run(t.Context(), "killed", nil))(t); translated != 0 || !bytes.Equal(file("killed"), file("whole")) {
			t.Errorf("it translated %d sources again, or made another student", translated)
		}
	}
}

func TestOnlyOverwritingReplacesFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "student")
	o := Options{Adjust: tiny, Train: translate.TrainOptions{Path: path}}
	if _, _, err := Run(t.Context(), speller(t), words(40), o); err != nil {
		t.Fatal(err)
	}
	before := must(os.ReadFile(TranslationsPath(path)))(t)
	other := translate.Ensemble{must(speller(t)[0].Quantize())(t)}
	for name, c := range map[string]struct {
		teacher translate.Ensemble
		options Options
	}{
		"the same again":  {speller(t), o},
		"another teacher": {other, Options{Train: translate.TrainOptions{Path: path, Resume: true, Overwrite: true}}},
		"another search":  {speller(t), Options{Beam: 2, Train: translate.TrainOptions{Path: path, Resume: true}}},
	} {
		_, _, err := Run(t.Context(), c.teacher, words(50), c.options)
		if !errors.Is(err, fs.ErrExist) && !errors.Is(err, errForeign) || !bytes.Equal(before, must(os.ReadFile(TranslationsPath(path)))(t)) {
			t.Errorf("%s: got %v, or the translations changed", name, err)
		}
	}
	o.Train.Overwrite = true
	for i, teacher := range []translate.Ensemble{speller(t), other} {
		var done []int
		o.OnTranslate = func(n, _ int) { done = append(done, n) }
		must(o.teach(t.Context(), teacher, words(50)))(t)
		if want := []int{40 * (1 - i), 50}; !slices.Equal(done, want) {
			t.Errorf("teacher %d had translated %v, want %v", i, done, want)
		}
	}
}

func TestMistakesAreFoundBeforeTranslating(t *testing.T) {
	for want, c := range map[string]struct {
		sources []text.Example
		options Options
	}{
		"no sources":       {[]text.Example{{}, {Source: " "}}, Options{}},
		"too few":          {words(5), Options{}},
		"not UTF-8":        {append(words(40), text.Example{Source: "\xff"}), Options{}},
		"above 0":          {words(40), Options{Train: translate.TrainOptions{HoldOut: new(0.0)}}},
		"none is left":     {words(4), Options{Dev: must(corpusOf(words(4)))(t)}},
		"its languages":    {words(40), Options{To: "de"}},
		"dropout":          {words(40), Options{Adjust: func(s *translate.Settings) { s.Dropout = 2 }}},
		"the model's path": {words(40), Options{Train: translate.TrainOptions{Resume: true}}},
		"neither lora":     {words(40), Options{Adjust: func(s *translate.Settings) { s.LoRA = 2 }}},
		"Init":             {words(40), Options{Train: translate.TrainOptions{Init: speller(t)[0]}}},
	} {
		c.options.OnTranslate = func(int, int) { t.Errorf("%s: it began to translate", want) }
		if _, _, err := Run(t.Context(), speller(t), c.sources, c.options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestATeacherOfSeveralLanguagesNeedsItsTask(t *testing.T) {
	t5 := translate.Info{Languages: []translate.LanguagePair{{From: "en", To: "de", Task: "translate English to German:"}}}
	plain := []source{{Text: "A dog runs."}, {Text: "Note: it is fast."}}
	if err := (Options{}).checkTask(t5, plain); err == nil {
		t.Error("it was accepted with no task")
	}
	if (Options{To: "de"}).checkTask(t5, plain) != nil || (Options{}).checkTask(t5, []source{{Text: "summarize: A dog runs."}}) != nil {
		t.Error("it was refused with a task")
	}
}

func TestFaultyTranslationsAreDropped(t *testing.T) {
	const long = "The dog runs over the wide field, and then it sleeps under a tree."
	answer := func(h translate.Hypothesis) translate.Result {
		return translate.Result{Hypotheses: []translate.Hypothesis{h}}
	}
	cases := []struct {
		source string
		result translate.Result
		fault  Fault
	}{
		{"Loop.", translate.Result{Err: errors.WithStack(translate.ErrLoop)}, Loops},
		{"Long.", translate.Result{Err: translate.ErrTooLong}, Refused},
		{"Blank.", answer(translate.Hypothesis{}), Empty},
		{"Cut.", answer(translate.Hypothesis{Text: "Ab", Truncated: true}), CutOff},
		{"Oil.", answer(translate.Hypothesis{Text: "\uFFFDl", HasUnknown: true}), Unwritable},
		{long, answer(translate.Hypothesis{Text: "Der Hund rennt."}), LosesText},
		{"The dog sees X1.", answer(translate.Hypothesis{Text: "Der Hund sieht."}), LosesText},
		{"The dog barks.", answer(translate.Hypothesis{Text: long}), AddsText},
		{"No.", answer(translate.Hypothesis{Text: "Auf keinen Fall."}), ""},
	}
	parts, records := division{}, map[source]record{}
	add := func(r record) { parts.taught, records[r.source] = append(parts.taught, r.source), r }
	for _, pair := range phrasebook() {
		add(record{source: source{Text: pair.Source}, Target: pair.Target})
	}
	for _, c := range cases {
		add(record{source: source{Text: c.source}, Target: c.result.Text(), Fault: faultOf(c.result)})
	}
	data := must(Options{Dev: new(text.Corpus)}.dataOf(parts, records))(t)
	for _, c := range cases {
		isListed := slices.ContainsFunc(data.Dropped[c.fault], func(e text.Example) bool { return e.Source == c.source })
		if isKept := slices.Contains(sourcesOf(data.Pairs), c.source); isKept != (c.fault == "") || isListed == isKept {
			t.Errorf("%q is not dropped as %q: %v", c.source, c.fault, data.Dropped)
		}
	}
	summary := record{source: source{Text: long}, Target: "A dog."}
	if ratio := usualRatioOf([]source{summary.source}, map[source]record{summary.source: summary}); ratio != 0 {
		t.Errorf("summaries are held to a ratio of %v", ratio)
	}
}

func TestALargeCorpusGetsFewerEpochs(t *testing.T) {
	for name, c := range map[string]struct {
		teacher translate.Info
		pairs   []text.Example
	}{"words": {speller(t)[0].Info(), words(25)}, "sentences": {translator(t)[0].Info(), phrasebook()}} {
		for copies, want := range map[int]int{200: 40, 4000: 10} {
			if s := (Options{}).studentSettings(c.teacher, must(corpusOf(slices.Repeat(c.pairs, copies)))(t)); s.Epochs != want {
				t.Errorf("%d %s get %d epochs, want %d", 25*copies, name, s.Epochs, want)
			}
		}
	}
}

func TestAStudentAndWhatIsTunedFromItKeepItsBeam(t *testing.T) {
	for given, want := range map[int]int{0: 1, 3: 3} {
		path := filepath.Join(t.TempDir(), "student")
		student, _, err := Run(t.Context(), speller(t), words(40), Options{Beam: given, Adjust: tiny, Train: translate.TrainOptions{Path: path}})
		if err != nil {
			t.Fatal(err)
		}
		pairs := must(corpusOf([]text.Example{{Source: "ab", Target: "B A"}}))(t)
		tuned := must(translate.Train(t.Context(), student.Info().Settings, pairs, nil, translate.TrainOptions{Init: student}))(t)
		for i, model := range []*translate.Model{student, must(translate.Load(path))(t), must(student.Quantize())(t), tuned} {
			_, err := model.Translate(t.Context(), []string{"ab"}, translate.Options{NBest: 4})
			if err == nil || !strings.Contains(err.Error(), fmt.Sprintf("the beam holds only %d ", want)) {
				t.Errorf("model %d of the beam %d gives %v", i, given, err)
			}
		}
	}
}

func TestAStudentRemembersTheLanguageThatWasWritten(t *testing.T) {
	known := []translate.LanguagePair{{From: "en", To: "pt-BR", Task: ">>pob<<"}, {From: "en", To: "pt", Task: ">>por<<"}}
	for to, want := range map[string]string{"pt": "[en:pt]", "por": "[en:pt]", "": "[]"} {
		if got := (Options{To: to}).taughtPairs(known); fmt.Sprint(got) != want {
			t.Errorf("for %q it was taught %v", to, got)
		}
	}
}

func TestSourcesThatAreTooLongAreDropped(t *testing.T) {
	var long []text.Example
	for _, word := range words(10) {
		long = append(long, text.Example{Source: strings.Repeat(word.Source, 300), Target: "A"})
	}
	var data Data
	_, report, err := Run(t.Context(), speller(t), append(words(40), long[1:]...), Options{
		Adjust: tiny, OnData: func(d Data) { data = d },
		Dev: must(corpusOf([]text.Example{long[0], {Source: "abcdab", Target: "B A D C B A"}}))(t),
	})
	if err != nil || len(data.Dropped[Refused]) != 9 || report.Rows[1].Agreement[0] != 0 { // it is too small to get a word right
		t.Errorf("got %v, %d refused and\n%v", err, len(data.Dropped[Refused]), report)
	}
	_, _, err = Run(t.Context(), speller(t), long, Options{Train: translate.TrainOptions{HoldOut: new(0.2)}})
	if err == nil || !strings.Contains(err.Error(), "no usable translation") || !strings.Contains(err.Error(), "1024") {
		t.Errorf("with only those, got %v", err)
	}
}

func TestARunThatReplacesAStudentResumesWhileTranslating(t *testing.T) {
	o := Options{Adjust: tiny, Train: translate.TrainOptions{Path: filepath.Join(t.TempDir(), "student"), Overwrite: true}}
	if _, _, err := Run(t.Context(), speller(t), words(40), o); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o.OnTranslate = func(int, int) { cancel() }
	if _, _, err := Run(ctx, speller(t), words(50), o); !errors.Is(err, context.Canceled) {
		t.Fatalf("it ended with %v", err)
	}
	o.Train.Resume = true
	if _, _, err := Run(t.Context(), speller(t), words(50), o); err != nil {
		t.Error(err)
	}
}
