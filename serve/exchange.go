package serve

import (
	"encoding/json"
	"io"
	"net/http"
	"time"
)

// exchange is one request and its answer. It has what every protocol needs: reading the body,
// running a job, and writing.
type exchange struct {
	*Handler
	w     http.ResponseWriter
	r     *http.Request
	start time.Time
	route route
	rest  string // of the path, after the route's

	budget      *bodyBudget
	upload      upload // its share of that budget
	weight      int    // its share of the queue
	status      int
	isParsing   bool
	isStreaming bool
}

// release gives back the request's shares. They last until the answer is written, which takes memory too.
func (x *exchange) release() {
	x.endParsing()
	x.budget.release(&x.upload)
	x.admission.release(x.weight)
}

// write sends the whole answer as JSON. It returns nil, because nobody is left to hear of a failure.
func (x *exchange) write(value any) error {
	x.limitWriting()
	x.w.Header().Set("Content-Type", "application/json")
	x.w.WriteHeader(x.status)
	if encodeJSON(x.w, value) != nil && x.status == http.StatusOK {
		x.status = statusClientLeft
	}
	return nil
}

// writeText is write for an answer that is not JSON.
func (x *exchange) writeText(contentType, text string) error {
	x.limitWriting()
	x.w.Header().Set("Content-Type", contentType+"; charset=utf-8")
	if _, err := io.WriteString(x.w, text); err != nil {
		x.status = statusClientLeft
	}
	return nil
}

// writeEvent sends a server-sent event: a string as it is, and anything else as JSON.
// The first one sends the headers, so an error before it still gets its own status.
func (x *exchange) writeEvent(value any) error {
	if !x.isStreaming {
		x.isStreaming = true
		x.w.Header().Set("Content-Type", "text/event-stream")
		x.w.Header().Set("Cache-Control", "no-cache")
		x.w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold the events back
	}
	x.limitWriting()
	_, _ = io.WriteString(x.w, "data: ") // a failure repeats in the last write
	if text, ok := value.(string); ok {
		_, _ = io.WriteString(x.w, text+"\n")
	} else {
		_ = encodeJSON(x.w, value)
	}
	if _, err := io.WriteString(x.w, "\n"); err != nil {
		return errClientLeft
	}
	_ = http.NewResponseController(x.w).Flush() // a failure repeats in the next event
	// HTTP/2 would end the stream at the deadline, even while there is nothing to write.
	_ = http.NewResponseController(x.w).SetWriteDeadline(time.Time{})
	return nil
}

func encodeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func (x *exchange) limitWriting() {
	_ = http.NewResponseController(x.w).SetWriteDeadline(time.Now().Add(x.limits.ClientTimeout))
}
