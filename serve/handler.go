package serve

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// Handler serves POST /, GET /healthz and GET /metrics. It comes from [New], logs nothing, and has
// no goroutines while it is idle, so it needs no closing.
type Handler struct {
	limits  Limits
	served  atomic.Pointer[served]
	open    atomic.Int64 // translation requests
	queue   queue
	metrics metrics
}

// served is what [Handler.Replace] replaces. A request keeps one from start to end.
type served struct {
	models        translate.Ensemble
	options       translate.Options
	search        search // the part of options that a request may change
	readsFeatures bool
}

// New returns a handler for models; one model m is translate.Ensemble{m}. The options are the
// defaults, which a request's parameters override. Those that have no parameter, such as Allow and
// Constraint, hold for every request.
func New(models translate.Ensemble, options translate.Options, limits Limits) (*Handler, error) {
	limits, err := limits.resolve()
	if err != nil {
		return nil, err
	}
	h := &Handler{limits: limits, queue: queue{capacity: limits.MaxQueue, maxWorkers: limits.Workers}}
	h.metrics = newMetrics(h.queue.size)
	h.queue.onGroup = func(size int) { h.metrics.groupSizes.Observe(float64(size)) }
	if err := h.Replace(models, options); err != nil {
		return nil, err
	}
	return h, nil
}

// Replace gives later requests other models and options; those under way finish with the old ones.
// It first translates a word, which also warms the models up. After an error the old ones stay.
func (h *Handler) Replace(models translate.Ensemble, options translate.Options) error {
	if err := models.Check(); err != nil {
		return err
	}
	info := models[0].Info()
	s := &served{models: slices.Clone(models), options: options, search: searchOf(options, info.Generation)}
	if err := h.limits.checkOptions(s.search.over(options)); err != nil {
		return err
	}
	// The word's own error, such as that no output meets the constraints, says nothing against the models.
	if _, err := models.TranslateInputs(context.Background(), []translate.Input{{Text: "test"}}, options); err != nil {
		return err
	}
	s.readsFeatures = slices.Contains(info.Inputs, "features")
	h.served.Store(s)
	h.metrics.loaded.SetToCurrentTime()
	return nil
}

// ServeHTTP implements [http.Handler].
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Net/http lifts this deadline at the body's end. A writer that has no deadlines, as in a test, goes without.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(h.limits.ClientTimeout))
	switch r.URL.Path {
	case "/", "": // the second is what http.StripPrefix leaves
		if h.allows(w, r, http.MethodPost) {
			h.serveTranslation(w, r)
		}
	case "/healthz":
		if h.allows(w, r, http.MethodGet) {
			h.write(w, http.StatusOK, map[string]string{"status": "ok"})
		}
	case "/metrics":
		if h.allows(w, r, http.MethodGet) {
			h.limitWriting(w)
			h.metrics.page.ServeHTTP(w, r)
		}
	default:
		h.writeError(w, refuse(http.StatusNotFound, "this server has POST /, GET /healthz and GET /metrics"))
	}
}

// allows refuses a request that has another method. HEAD counts as GET.
func (h *Handler) allows(w http.ResponseWriter, r *http.Request, method string) bool {
	if isHeadOfGet := r.Method == http.MethodHead && method == http.MethodGet; r.Method == method || isHeadOfGet {
		return true
	}
	w.Header().Set("Allow", method)
	h.writeError(w, refuse(http.StatusMethodNotAllowed, "this path takes %s", method))
	return false
}

func (h *Handler) serveTranslation(w http.ResponseWriter, r *http.Request) {
	start, status := time.Now(), http.StatusOK
	h.open.Add(1)
	defer h.open.Add(-1)
	if answers, err := h.translate(w, r); err != nil {
		status = h.writeError(w, err)
	} else {
		h.write(w, status, answers)
		h.metrics.seconds.Observe(time.Since(start).Seconds())
	}
	h.metrics.requests.WithLabelValues(strconv.Itoa(status)).Inc()
}

// answer is the response to one input.
type answer struct {
	// Text is the best hypothesis, under the name that Hugging Face's clients read.
	Text string `json:"translation_text"`
	translate.Record
}

func (h *Handler) translate(w http.ResponseWriter, r *http.Request) ([]answer, error) {
	// Refusing before the body is read keeps an overloaded server's time for the requests that it accepts.
	otherRequests := int(h.open.Load()) - 1
	if max(h.queue.size(), otherRequests/openPerQueued) >= h.limits.MaxQueue {
		return nil, errBusy
	}
	body, err := h.limits.readBody(w, r)
	if err != nil {
		return nil, err
	}
	served := h.served.Load()
	request, err := h.limits.parse(body, served)
	if err != nil {
		return nil, err
	}
	results, err := h.queue.translate(r.Context(), recipe{served, request.search}, request.inputs)
	if err != nil {
		return nil, err
	}
	answers := make([]answer, len(results))
	for i, result := range results {
		answers[i] = answer{result.Text(), result.Record()}
		if result.Err != nil {
			h.metrics.failedInputs.Inc()
		}
	}
	// A client that sends one text may read only translation_text, and would take its blank for the answer.
	if !request.isList && results[0].Err != nil {
		return nil, results[0].Err
	}
	return answers, nil
}

// statusClientLeft is nginx's status for a request that nobody waits for any more.
const statusClientLeft = 499

// writeError returns the status that it wrote.
func (h *Handler) writeError(w http.ResponseWriter, err error) int {
	r := refusal{http.StatusBadRequest, err.Error()}
	switch {
	case errors.Is(err, context.Canceled):
		r.status = statusClientLeft
	case errors.Is(err, context.DeadlineExceeded): // a deadline that the program has put on the request
		r.status = http.StatusServiceUnavailable
	case errors.As(err, &r) && r.status == http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	h.write(w, r.status, map[string]string{"error": r.message})
	return r.status
}

func (h *Handler) write(w http.ResponseWriter, status int, value any) {
	h.limitWriting(w)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // the client has left, or is too slow
}

func (h *Handler) limitWriting(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(h.limits.ClientTimeout))
}
