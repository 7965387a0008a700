package serve

import (
	"context"
	"fmt"
	"net/http"

	"github.com/pkg/errors"
)

// refusal is an error with a status. Any other error is the request's fault, and gets 400.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

// statusClientLeft is nginx's status for a request that nobody waits for any more.
const statusClientLeft = 499

var (
	errBusy       = refusal{http.StatusTooManyRequests, "the server is busy: try again shortly"}
	errNoKey      = refusal{http.StatusUnauthorized, "the API key is missing or wrong: send it as Authorization: Bearer KEY"}
	errClientLeft = refusal{statusClientLeft, "the client has left"}
)

// errorShape is how a protocol words a refusal.
type errorShape func(refusal) any

func plain(r refusal) any { return map[string]string{"error": r.message} }

// writeError answers with an error, or ends a stream with it.
func (x *exchange) writeError(err error) {
	x.endParsing()
	r := refusal{http.StatusBadRequest, err.Error()}
	switch {
	case errors.As(err, &r):
	case errors.Is(err, context.Canceled):
		r = errClientLeft
	case errors.Is(err, context.DeadlineExceeded):
		r = refusal{http.StatusServiceUnavailable, "the request ran out of time: send less at once"}
		x.w.Header().Set("X-Should-Retry", "false") // OpenAI's clients would send it twice more
	}
	switch x.status = r.status; r.status {
	case http.StatusTooManyRequests:
		x.w.Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		x.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	shape := x.route.errorShape
	if shape == nil {
		shape = plain
	}
	if x.isStreaming {
		_ = x.writeEvent(shape(r))
	} else {
		_ = x.write(shape(r))
	}
}
