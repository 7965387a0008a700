package serve

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// request is a body that has been read and checked.
type request struct {
	inputs []translate.Input
	isList bool // and not one input on its own
	search search
}

// refusal is an error whose status is not 400.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

// readBody returns a body as UTF-8.
func (l Limits) readBody(w http.ResponseWriter, r *http.Request) (body []byte, err error) {
	if r.ContentLength <= int64(l.MaxBody) {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, int64(l.MaxBody)))
	}
	switch {
	case r.ContentLength > int64(l.MaxBody) || errors.As(err, new(*http.MaxBytesError)):
		return nil, refuse(http.StatusRequestEntityTooLarge, "the body has more than %d bytes, which is this server's limit", l.MaxBody)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, refuse(http.StatusRequestTimeout, "the body did not arrive within %v", l.ClientTimeout)
	case err != nil:
		return nil, errors.Wrap(err, "reading the body")
	}
	if body, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), body); err != nil || !utf8.Valid(body) {
		return nil, errors.New("the body is not UTF-8")
	}
	return body, nil
}

// parse checks a body against the limits and the model that is to answer it.
func (l Limits) parse(data []byte, s *served) (r request, err error) {
	var body struct {
		Inputs     json.RawMessage `json:"inputs"`
		Parameters json.RawMessage `json:"parameters"`
	}
	if err := decodeObject(data, &body, "the body"); err != nil {
		return r, err
	}
	if body.Inputs == nil {
		return r, errors.New(`the body has no inputs: send {"inputs": "text"} or {"inputs": ["text", ...]}`)
	}
	if r.search, err = parseSearch(body.Parameters, s.search); err != nil {
		return r, err
	}
	if err := l.checkOptions(r.search.over(s.options)); err != nil {
		return r, err
	}

	list := []json.RawMessage{body.Inputs}
	if r.isList = isList(body.Inputs); r.isList {
		list = nil
		if err := json.Unmarshal(body.Inputs, &list); err != nil {
			return r, errors.WithStack(err)
		}
	}
	if len(list) > l.MaxInputs {
		return r, refuse(http.StatusRequestEntityTooLarge, "the request has %d inputs, and this server's limit is %d", len(list), l.MaxInputs)
	}
	r.inputs = make([]translate.Input, len(list))
	for i, data := range list {
		if r.inputs[i], err = parseInput(data, i+1, s.readsFeatures); err != nil {
			return r, err
		}
	}
	return r, checkAnswerSize(r.inputs, r.search)
}

// parseInput reads a text, or an object with the keys that the command reads from JSON lines.
func parseInput(data json.RawMessage, line int, readsFeatures bool) (input translate.Input, err error) {
	input.Line = line
	switch {
	case isText(data) && readsFeatures:
		return input, errors.Errorf(`input %d: the model was trained with features: send {"source": ..., "features": ...}`, line)
	case isText(data):
		err := json.Unmarshal(data, &input.Text)
		return input, errors.WithStack(err)
	case !isObject(data):
		return input, errors.Errorf("input %d must be a string or an object", line)
	}
	var object struct {
		Source   *string `json:"source"`
		Features string  `json:"features"`
		Prefix   string  `json:"prefix"`
	}
	if err := decodeObject(data, &object, fmt.Sprint("input ", line)); err != nil {
		return input, err
	}
	if object.Source == nil {
		return input, errors.Errorf("input %d has no source", line)
	}
	input.Text, input.Features, input.Prefix = *object.Source, object.Features, object.Prefix
	return input, nil
}
