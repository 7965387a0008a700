package serve

import (
	"context"
	"net/http"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// Handler serves the requests of docs/protocols.md. It comes from [New] or [NewNamed], logs nothing,
// and has no goroutines while it is idle, so it needs no closing.
type Handler struct {
	limits    Limits
	guard     guard
	models    atomic.Pointer[catalog]
	replaced  atomic.Pointer[atomic.Int64] // the requests that the models before those still have
	scheduler *translate.Scheduler
	admission admission
	bodies    bodyBudget
	sounds    bodyBudget    // for bodies that bring a recording, so that they never crowd out a text
	parsers   chan struct{} // has an item for each large body, or piece of a recording, that is being decoded
	downloads downloads
	metrics   metrics
}

// New returns a handler for models; one model m is translate.Ensemble{m}. The options are as in a [Model].
// It is [NewNamed] with one model, whose name is [DefaultName], and the zero [Access].
func New(models translate.Ensemble, options translate.Options, limits Limits) (*Handler, error) {
	return NewNamed([]Model{{Ensemble: models, Options: options}}, limits, Access{})
}

// NewNamed returns a handler for several models. A request chooses one by its name or its languages,
// or else gets the first of its kind: for text, or for speech.
func NewNamed(models []Model, limits Limits, access Access) (*Handler, error) {
	limits, err := limits.resolve()
	if err != nil {
		return nil, err
	}
	h := &Handler{
		limits:    limits,
		admission: admission{capacity: limits.MaxQueue},
		bodies:    bodyBudget{largest: limits.MaxBody, free: limits.MaxHeld, patience: time.Second},
		sounds:    bodyBudget{largest: limits.MaxUpload, free: max(4*limits.MaxUpload, limits.MaxHeld), patience: limits.ClientTimeout},
		parsers:   make(chan struct{}, runtime.GOMAXPROCS(0)),
		downloads: downloads{free: limits.MaxHeld},
	}
	if h.guard, err = newGuard(access); err != nil {
		return nil, err
	}
	h.metrics = newMetrics(func() int { return h.scheduler.Waiting() })
	h.scheduler = translate.NewScheduler(translate.SchedulerOptions{
		Workers: limits.Workers, OnStart: func(size int) { h.metrics.groupSizes.Observe(float64(size)) },
	})
	if err := h.ReplaceNamed(models); err != nil {
		return nil, err
	}
	return h, nil
}

// Replace is [Handler.ReplaceNamed] with one model, as in [New].
func (h *Handler) Replace(models translate.Ensemble, options translate.Options) error {
	return h.ReplaceNamed([]Model{{Ensemble: models, Options: options}})
}

// ReplaceNamed gives later requests other models; those under way finish with the old ones.
// Each first translates a word or hears a second, which also warms it up. After an error all the old ones stay.
func (h *Handler) ReplaceNamed(models []Model) error {
	c, err := newCatalog(models, h.limits, h.scheduler)
	if err != nil {
		return err
	}
	if old := h.models.Swap(&c); old != nil {
		h.replaced.Store((*old)[0].requests)
	}
	h.metrics.loaded.SetToCurrentTime()
	return nil
}

// AwaitReplaced returns once no request uses the models that were last replaced, which [Limits].RequestTimeout
// bounds. Call it before loading new ones, and there are never more than two sets in memory.
func (h *Handler) AwaitReplaced(ctx context.Context) error {
	for requests := h.replaced.Load(); requests != nil && requests.Load() > 0; {
		select {
		case <-ctx.Done():
			return errors.WithStack(ctx.Err())
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// ServeHTTP implements [http.Handler].
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{Handler: h, w: w, r: r, start: time.Now(), budget: &h.bodies, status: http.StatusOK}
	defer x.release()
	// Net/http lifts this deadline at the body's end. With no body it would stay, and cancel the request.
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(x.start.Add(h.limits.ClientTimeout)) // a writer may have no deadlines
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err := x.dispatch(); err != nil {
		x.writeError(err)
	}
	if x.isStreaming {
		x.limitWriting() // for the end of the stream, which net/http writes
	}
	if r.Method == http.MethodPost && x.route.method == http.MethodPost {
		h.metrics.requests.WithLabelValues(strconv.Itoa(x.status)).Inc()
		if x.status == http.StatusOK {
			h.metrics.seconds.Observe(time.Since(x.start).Seconds())
		}
	}
}
