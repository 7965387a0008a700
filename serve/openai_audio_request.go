package serve

import (
	"bytes"
	"cmp"
	"io"
	"mime"
	"mime/multipart"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pkg/errors"
)

// audioRequest is the form of a transcription, or of a translation of speech.
type audioRequest struct {
	file                    []byte
	model, language, format string
	prompts                 []string // the prompt and the keywords
	granularities           []string
	temperature             float64
	stream                  bool
}

// audioFields are the names in such a form. The clients put [] after that of a list.
var audioFields = []string{
	"file", "model", "language", "languages", "prompt", "keywords", "temperature", "response_format",
	"timestamp_granularities", "stream", "chunking_strategy",
}

// mostAudioFields bounds, with [smallBody] for each, how much of an upload can be text.
const mostAudioFields = 256

func (x *exchange) readAudioRequest() (*audioRequest, error) {
	kind, parameters, _ := mime.ParseMediaType(x.r.Header.Get("Content-Type"))
	if kind != "multipart/form-data" {
		return nil, errors.New("send the recording as the field file of multipart/form-data, as curl -F file=@meeting.mp3 does")
	}
	x.budget = &x.sounds
	body, err := x.readBody()
	if err != nil {
		return nil, err
	}
	r := &audioRequest{format: "json"}
	switch err := r.readParts(body, parameters["boundary"]); {
	case err != nil:
		return nil, err
	case r.file == nil:
		return nil, errors.New("the form has no file, which is the recording")
	case slices.Contains(r.granularities, "word") && r.format != "verbose_json":
		return nil, errors.New("the times of words need the response_format verbose_json")
	}
	return r, nil
}

// readParts moves the file to the start of the body, over bytes that have been read, so that it takes no more memory.
func (r *audioRequest) readParts(body []byte, boundary string) error {
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	for range mostAudioFields {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a form that is cut short wraps it
			return nil
		} else if err != nil {
			return errors.Wrap(err, "reading the form")
		}
		if part.FormName() != "file" {
			err = r.readField(part)
		} else if r.file != nil {
			err = errors.New("send one file at a time")
		} else {
			file := bytes.NewBuffer(body[:0])
			_, err = io.Copy(struct{ io.Writer }{file}, part) // its ReadFrom would want room to spare
			r.file, err = file.Bytes(), errors.Wrap(err, "reading the form")
		}
		if err != nil {
			return err
		}
	}
	return errors.Errorf("the form must have fewer than %d fields", mostAudioFields)
}

// readField takes one that is not the file. An empty one keeps its default.
func (r *audioRequest) readField(part *multipart.Part) error {
	data, err := io.ReadAll(io.LimitReader(part, smallBody+1))
	name, value := strings.TrimSuffix(part.FormName(), "[]"), string(data)
	switch {
	case err != nil:
		return errors.Wrap(err, "reading the form")
	case !slices.Contains(audioFields, name):
		return errors.Errorf("unknown field %.40q; the fields are %s", part.FormName(), strings.Join(audioFields, ", "))
	case len(value) > smallBody:
		return errors.Errorf("the field %s has more than %d bytes", name, smallBody)
	case !utf8.ValidString(value):
		return errors.Errorf("the field %s is not UTF-8", name)
	case value == "":
		return nil
	}
	switch name {
	case "model":
		r.model = value
	case "language", "languages":
		err = unsupported("more than one language", cmp.Or(r.language, value) != value)
		r.language = value
	case "prompt", "keywords":
		r.prompts = append(r.prompts, value)
	case "temperature":
		if r.temperature, err = strconv.ParseFloat(value, 64); err != nil {
			return errors.Errorf("temperature must be a number, not %.20q", value)
		}
	case "response_format":
		r.format, err = value, checkChoice(name, value, "json", "text", "srt", "vtt", "verbose_json")
	case "timestamp_granularities":
		r.granularities, err = append(r.granularities, value), checkChoice(name, value, "segment", "word")
	case "stream":
		if r.stream, err = strconv.ParseBool(value); err != nil {
			return errors.Errorf("stream must be true or false, not %.20q", value)
		}
	case "chunking_strategy":
		err = checkChoice(name, value, "auto")
	}
	return err
}

func checkChoice(name, value string, choices ...string) error {
	if !slices.Contains(choices, value) {
		return errors.Errorf("%s must be %s, not %.20q", name, strings.Join(choices, " or "), value)
	}
	return nil
}
