package serve

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gorgoseq/gorgoseq/speech"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// transcription is the answer in the format json. verbose_json has the fields after Usage too.
type transcription struct {
	Text  string `json:"text"`
	Usage struct {
		Type    string  `json:"type"`
		Seconds float64 `json:"seconds"`
	} `json:"usage"`
	Task     string         `json:"task,omitempty"`
	Language *string        `json:"language,omitempty"`
	Duration *float64       `json:"duration,omitempty"`
	Segments []timedSegment `json:"segments,omitzero"`
	Words    []timedWord    `json:"words,omitzero"`
}

// timedSegment has Seek and Tokens because the clients require them. They are always 0 and empty.
type timedSegment struct {
	ID          int     `json:"id"`
	Seek        int     `json:"seek"`
	Start       float64 `json:"start"`
	End         float64 `json:"end"`
	Text        string  `json:"text"`
	Tokens      [0]int  `json:"tokens"`
	Temperature float64 `json:"temperature"`
	LogProb     float64 `json:"avg_logprob"`
	Compression float64 `json:"compression_ratio"`
	NoSpeech    float64 `json:"no_speech_prob"`
}

type timedWord struct {
	Word  string  `json:"word"`
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

func serveTranscription(x *exchange) error     { return serveAudio(x, false) }
func serveSpeechTranslation(x *exchange) error { return serveAudio(x, true) }

func serveAudio(x *exchange, isTranslation bool) error {
	if _, err := x.models.Load().chooseForSpeech(""); err != nil {
		return err // before an upload that no model could use
	}
	r, err := x.readAudioRequest()
	if err != nil {
		return err
	}
	m, err := x.models.Load().chooseForSpeech(r.model)
	if err != nil {
		return err
	}
	options := speech.Options{
		Language: cmp.Or(r.language, m.Options.From), Translate: isTranslation, Prompt: strings.Join(r.prompts, ", "),
		Beam: m.Options.Beam, Temperature: r.temperature, Scheduler: m.Options.Scheduler,
	}
	var result speech.Result
	var text strings.Builder
	result.Duration, err = x.transcribe(m, r.file, options, func(s speech.Segment) error {
		if result.Segments = append(result.Segments, s); !r.stream {
			return nil
		}
		sent := len(strings.TrimSpace(text.String()))
		text.WriteString(spaced(s))
		return x.writeEvent(map[string]string{"type": "transcript.text.delta", "delta": strings.TrimSpace(text.String())[sent:]})
	})
	if err != nil {
		return err
	}
	answer, err := r.answer(result, isTranslation)
	switch written, isText := answer.(string); {
	case err != nil:
		return err
	case r.stream:
		return x.writeEvent(map[string]any{"type": "transcript.text.done", "text": result.Text(), "result": answer})
	case r.format == "vtt":
		return x.writeText("text/vtt", written)
	case isText:
		return x.writeText("text/plain", written)
	}
	return x.write(answer)
}

// spaced is a segment's text with any space that parts it from the one before.
func spaced(s speech.Segment) (text string) {
	for _, w := range s.Words {
		text += w.Text
	}
	return text
}

// answer returns a string or a [transcription].
func (r *audioRequest) answer(result speech.Result, isTranslation bool) (any, error) {
	switch r.format {
	case "text":
		return result.Text() + "\n", nil
	case "srt", "vtt":
		return subtitles(result, speech.Format(r.format))
	}
	t := transcription{Text: result.Text()}
	t.Usage.Type, t.Usage.Seconds = "duration", math.Ceil(result.Duration.Seconds())
	if r.format == "json" {
		return t, nil
	}
	t.Task, t.Language, t.Duration = "transcribe", new(""), new(seconds(result.Duration))
	if code := result.Language(); isTranslation {
		t.Task, *t.Language = "translate", "english"
	} else if code != "" {
		*t.Language = strings.ToLower(cmp.Or(display.English.Languages().Name(language.Make(code)), code))
	}
	segments, words := []timedSegment{}, []timedWord{}
	for i, s := range result.Segments {
		segments = append(segments, timedSegment{
			ID: i, Start: seconds(s.Start), End: seconds(s.End), Text: spaced(s),
			Temperature: s.Temperature, LogProb: s.LogProbability, Compression: s.Compression, NoSpeech: s.NoSpeech,
		})
		for _, w := range s.Words {
			words = append(words, timedWord{strings.TrimSpace(w.Text), seconds(w.Start), seconds(w.End)})
		}
	}
	if len(r.granularities) == 0 || slices.Contains(r.granularities, "segment") {
		t.Segments = segments
	}
	if slices.Contains(r.granularities, "word") {
		t.Words = words
	}
	return t, nil
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

func subtitles(result speech.Result, format speech.Format) (string, error) {
	var out strings.Builder
	w, err := speech.NewWriter(&out, format)
	for _, s := range result.Segments {
		err = cmp.Or(err, w.Write(s))
	}
	err = cmp.Or(err, w.Close())
	return out.String(), err
}
