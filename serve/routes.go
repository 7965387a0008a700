package serve

import (
	"cmp"
	"net/http"
	"strings"
)

// routes are all that a handler serves. Those that take POST run a model, and are counted in the metrics.
var routes = []route{
	{http.MethodPost, "/", needsKey, huggingFace, serveHuggingFace},
	{http.MethodPost, "/models/*", needsKey, huggingFace, serveHuggingFace},
	{http.MethodGet, "/models", needsKey, plain, serveModels},

	{http.MethodPost, "/v1/completions", needsKey, openAI, serveCompletion},
	{http.MethodPost, "/v1/chat/completions", needsKey, openAI, serveChat},
	{http.MethodPost, "/v1/audio/transcriptions", needsKey, openAI, serveTranscription},
	{http.MethodPost, "/v1/audio/translations", needsKey, openAI, serveSpeechTranslation},
	{http.MethodGet, "/v1/models", needsKey, openAI, serveOpenAIModels},
	{http.MethodGet, "/v1/models/*", needsKey, openAI, serveOpenAIModel},

	{http.MethodPost, "/translate", keyInBody, plain, serveLibreText},
	{http.MethodPost, "/translate_file", keyInBody, plain, serveLibreFile},
	{http.MethodGet, "/download_file/*", public, plain, serveDownload}, // the link cannot be guessed
	{http.MethodGet, "/languages", public, plain, serveLanguages},      // its clients send no key

	{http.MethodGet, "/", public, plain, servePage},
	{http.MethodGet, "/page/*", public, plain, servePageFile},
	{http.MethodGet, "/openapi.json", public, plain, serveOpenAPI},

	{http.MethodGet, "/healthz", public, plain, serveHealth},
	{http.MethodGet, "/metrics", needsKey, plain, serveMetrics},
}

// route is one kind of request. A * at the end of its path stands for any text, which is [exchange.rest].
type route struct {
	method, path string
	key          keyRule
	errorShape   errorShape
	serve        func(*exchange) error
}

// keyRule says how a route is guarded, if the server has a key.
type keyRule int

const (
	needsKey  keyRule = iota // as a bearer token
	keyInBody                // or as a bearer token; the route checks it
	public
)

// dispatch checks who is asking, and runs the request's route.
func (x *exchange) dispatch() error {
	allowed := x.findRoute()
	if err := x.guard.checkSite(x.w, x.r); err != nil {
		return err
	}
	switch {
	case x.route.path == "":
		return refuse(http.StatusNotFound, "there is no such path: try POST /, POST /v1/chat/completions, "+
			"POST /v1/audio/transcriptions, POST /translate, GET /models or GET /healthz")
	case x.r.Method == http.MethodOptions:
		answerPreflight(x.w, x.r, allowed)
		return nil
	case allowed != "":
		x.w.Header().Set("Allow", allowed)
		return refuse(http.StatusMethodNotAllowed, "this path takes %s", allowed)
	case x.route.key == needsKey && !x.guard.accepts(bearerToken(x.r)):
		return errNoKey
	}
	return x.route.serve(x)
}

// findRoute sets the route, if any has the request's path. If none has its method too, it returns those that they have.
func (x *exchange) findRoute() (allowed string) {
	path, method := cmp.Or(x.r.URL.Path, "/"), x.r.Method // http.StripPrefix may leave no path
	if method == http.MethodHead {
		method = http.MethodGet
	}
	var others []string
	for _, r := range routes {
		start, isOpen := strings.CutSuffix(r.path, "*")
		rest, ok := strings.CutPrefix(path, start)
		if !ok || isOpen != (rest != "") {
			continue
		}
		if x.route, x.rest = r, rest; r.method == method {
			return ""
		}
		others = append(others, r.method)
	}
	return strings.Join(others, ", ")
}

func serveHealth(x *exchange) error { return x.write(map[string]string{"status": "ok"}) }

func serveMetrics(x *exchange) error {
	x.limitWriting()
	x.metrics.page.ServeHTTP(x.w, x.r)
	return nil
}

func serveModels(x *exchange) error {
	type pair struct {
		From string `json:"from"`
		To   string `json:"to"`
	}
	type hearing struct {
		Languages []string `json:"languages"`
	}
	type entry struct {
		Name      string   `json:"name"`
		Languages []pair   `json:"languages"`
		Features  bool     `json:"features"`
		Speech    *hearing `json:"speech,omitempty"`
	}
	var list []entry
	for _, m := range *x.models.Load() {
		pairs := []pair{}
		for _, p := range m.languages {
			pairs = append(pairs, pair{p.From, p.To})
		}
		var speech *hearing
		if m.hears() {
			speech = &hearing{append([]string{}, m.hearing.Languages...)}
		}
		list = append(list, entry{m.Name, pairs, m.readsFeatures, speech})
	}
	return x.write(list)
}
