package serve

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/gorgoseq/gorgoseq/translate"
)

func TestGroupedRequestsGetWhatTheyWouldAlone(t *testing.T) {
	g := new(gate)
	s := start(t, translate.Options{Constraint: g, Alignments: true}, Limits{Workers: 1})
	held := g.occupy(t, s)
	const sampled = `, "parameters": {"temperature": 9, "seed": 3, "nbest": 2}}`
	search := translate.Options{Constraint: g, Alignments: true}
	sample := translate.Options{Constraint: g, Alignments: true, Temperature: 9, Seed: 3, NBest: 2}
	long := strings.Repeat("abc", 10)
	requests := []struct {
		body    string
		options translate.Options
		inputs  []translate.Input
	}{
		{`{"inputs": "abcd"}`, search, texts("abcd")},
		{`{"inputs": ["dab", "dab"]` + sampled, sample, texts("dab", "dab")},
		{`{"inputs": ["` + long + `", "c"], "parameters": {"seed": 5}}`, search, texts(long, "c")},
		{`{"inputs": ["dab", "bccd"]` + sampled, sample, texts("dab", "bccd")},
		{`{"inputs": [{"source": "ab", "prefix": "Z"}, "ba"]}`, search, []translate.Input{{Text: "ab", Prefix: "Z"}, {Text: "ba"}}},
	}
	responses, waiting := make([]<-chan response, len(requests)), 0
	for i, r := range requests {
		responses[i] = s.begin(t.Context(), r.body)
		waiting += len(r.inputs)
		s.awaitQueue(t, waiting)
	}
	g.open()
	(<-held).want(t, http.StatusOK)
	for i, r := range requests {
		(<-responses[i]).wantAlone(t, reverser(), r.options, r.inputs...)
	}
	// The groups are the held request, the short searches, the samples and the long input.
	s.metrics(t).want(t, http.StatusOK, "gorgoseq_group_inputs_count 4\n", "gorgoseq_group_inputs_sum 10\n", "gorgoseq_failed_inputs_total 1\n")
}

func TestGroupsRunSideBySide(t *testing.T) {
	g := new(gate)
	s := start(t, translate.Options{Constraint: g}, Limits{Workers: 2})
	g.shut(t)
	answered := s.begin(t.Context(), `{"inputs": ["ab", "`+strings.Repeat("a", 30)+`"]}`)
	await(t, func() bool { return g.questions.Load() == 2 })
	g.open()
	(<-answered).want(t, http.StatusOK)
}

// panicsAfterD is a faulty constraint: it fails on an output that starts with D.
type panicsAfterD struct {
	*gate
	isAfterD bool
}

func (p panicsAfterD) Next(token string) (translate.Constraint, bool) {
	p.gate.Next(token)
	switch {
	case p.isAfterD:
		panic("a fault")
	case token == "D":
		return panicsAfterD{p.gate, true}, true
	}
	return nil, true
}

func TestAnInputThatFailsTheCallSparesItsGroup(t *testing.T) {
	g := new(gate)
	s := start(t, translate.Options{}, Limits{Workers: 1})
	withFault := *s.handler.served.Load() // not through Replace, whose trial word may meet the fault
	withFault.options.Constraint, withFault.search.Beam = panicsAfterD{gate: g}, 1
	s.handler.served.Store(&withFault)
	g.occupy(t, s)
	bad, good := s.begin(t.Context(), `{"inputs": ["abd", "abc"]}`), s.begin(t.Context(), `{"inputs": "cab"}`)
	s.awaitQueue(t, 3)
	g.open()
	(<-bad).want(t, http.StatusOK, `a fault"},{"translation_text":"C B A"`)
	(<-good).want(t, http.StatusOK, `"B A C"`)
}

func TestAFullQueueRefusesAtOnce(t *testing.T) {
	g := new(gate)
	s := start(t, translate.Options{Constraint: g}, Limits{Workers: 1, MaxQueue: 3})
	g.occupy(t, s)
	two := s.begin(t.Context(), `{"inputs": ["a", "b"]}`)
	s.awaitQueue(t, 2)
	s.post(`{"inputs": ["a", "b"]}`).want(t, http.StatusTooManyRequests, "busy")
	one := s.begin(t.Context(), `{"inputs": "a"}`)
	s.awaitQueue(t, 3)
	if r := s.post(`{"inputs": "a"}`); r.status != http.StatusTooManyRequests || r.header.Get("Retry-After") != "1" {
		t.Errorf("got %+v", r)
	}
	s.send(t.Context(), http.MethodGet, "/healthz", nil).want(t, http.StatusOK)
	g.open()
	(<-two).want(t, http.StatusOK)
	(<-one).want(t, http.StatusOK)
}

func TestAClientThatLeavesCancelsItsWork(t *testing.T) {
	g := new(gate)
	s := start(t, translate.Options{Constraint: g}, Limits{Workers: 1})
	ctx, leave := context.WithCancel(t.Context())
	g.shut(t)
	const steps = 1000
	s.begin(ctx, `{"inputs": "ab", "parameters": {"min_length": 1000}}`)
	await(t, func() bool { return g.questions.Load() > 0 })
	s.begin(ctx, `{"inputs": "cd"}`)
	s.awaitQueue(t, 1)
	leave()
	await(t, func() bool { return strings.Contains(s.metrics(t).body, `{code="499"} 2`) })
	s.awaitQueue(t, 0)
	g.open()
	s.post(`{"inputs": "ab"}`).want(t, http.StatusOK, `"B A"`)
	if n := g.questions.Load(); n >= steps {
		t.Errorf("the search went on, with %d questions", n)
	}
}

func TestAGroupGoesOnForTheClientsThatStay(t *testing.T) {
	g := new(gate)
	s := start(t, translate.Options{Constraint: g}, Limits{})
	r := recipe{s.handler.served.Load(), searchOf(translate.Options{}, translate.Generation{})}
	gone, leave := context.WithCancel(t.Context())
	leave()
	results, err := group{
		{job: &job{ctx: gone, recipe: r}, input: translate.Input{Text: "ab"}},
		{job: &job{ctx: t.Context(), recipe: r}, input: translate.Input{Text: "abcd"}},
	}.call()
	if err != nil || results[1].Text() != "D C B A" {
		t.Errorf("got %v, %v", results, err)
	}
}

func TestReplaceLeavesWaitingRequestsTheirModel(t *testing.T) {
	g, quantized := new(gate), must(reverser().Quantize())
	o := translate.Options{Constraint: g}
	s := start(t, o, Limits{Workers: 1})
	g.occupy(t, s)
	before := s.begin(t.Context(), `{"inputs": "abc"}`)
	s.awaitQueue(t, 1)
	if err := s.handler.Replace(translate.Ensemble{quantized}, translate.Options{}); err != nil {
		t.Fatal(err)
	}
	if s.handler.Replace(translate.Ensemble{new(translate.Model)}, translate.Options{}) == nil {
		t.Error("an empty model was accepted")
	}
	after := s.begin(t.Context(), `{"inputs": "abc"}`)
	s.awaitQueue(t, 2)
	g.open()
	(<-before).wantAlone(t, reverser(), o, texts("abc")...)
	(<-after).wantAlone(t, quantized, translate.Options{}, texts("abc")...)
}

func TestConcurrentClientsGetRightAnswersOr429(t *testing.T) {
	s := start(t, translate.Options{}, Limits{Workers: 2, MaxQueue: 6})
	var clients sync.WaitGroup
	for _, word := range strings.Fields("a ab abc abcd dcab cc bad dé ébd ca") {
		clients.Go(func() {
			for answered := 0; answered < 3; {
				if r := s.post(`{"inputs": ["` + word + `", "b"]}`); r.status != http.StatusTooManyRequests {
					r.wantAlone(t, reverser(), translate.Options{}, texts(word, "b")...)
					answered++
				}
			}
			if err := s.handler.Replace(translate.Ensemble{reverser()}, translate.Options{}); err != nil {
				t.Error(err)
			}
		})
	}
	clients.Wait()
}
