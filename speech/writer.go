package speech

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/pkg/errors"
	"github.com/rivo/uniseg"
)

// Format is a way of writing a transcript.
type Format string

const (
	// Text has a line for each segment.
	Text Format = "text"
	// SRT and WebVTT are subtitles, with a cue for each segment.
	SRT    Format = "srt"
	WebVTT Format = "vtt"
	// JSON is one object, whose "segments" have "start" and "end" in seconds, "text", "language" and "words".
	// A word has "start", "end", "word" and "probability".
	JSON Format = "json"
)

// Writer writes each segment as soon as it is given.
type Writer struct {
	to      io.Writer
	format  Format
	written int
}

// NewWriter writes nothing yet.
func NewWriter(to io.Writer, format Format) (*Writer, error) {
	return &Writer{to: to, format: format}, limits.OneOf("format", string(format), string(Text), string(SRT), string(WebVTT), string(JSON))
}

var (
	openings = map[Format]string{WebVTT: "WEBVTT\n\n", JSON: `{"segments":[`}
	closings = map[Format]string{JSON: "\n]}\n"}
	// What was said must not be read as a tag or a time. SRT has no escapes, so it gets a character of no width in between.
	vttEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	srtEscapes = strings.NewReplacer("<", "<\u2060", "{", "{\u2060", "-->", "--\u2060>")
)

// Write adds a segment.
func (w *Writer) Write(s Segment) error {
	line := strings.Join(strings.Fields(s.Text), " ")
	text := line + "\n"
	switch w.format {
	case SRT:
		text = fmt.Sprintf("%d\n%s --> %s\n%s\n\n", w.written+1, clock(s.Start, ','), clock(s.End, ','), srtEscapes.Replace(inTwoLines(line)))
	case WebVTT:
		text = fmt.Sprintf("%s --> %s\n%s\n\n", clock(s.Start, '.'), clock(s.End, '.'), vttEscapes.Replace(inTwoLines(line)))
	case JSON:
		data, err := json.Marshal(forJSON(s))
		if err != nil {
			return errors.WithStack(err)
		}
		if text = "\n" + string(data); w.written > 0 {
			text = "," + text
		}
	}
	return w.write(text)
}

// Close completes the transcript, which may be empty. It does not close what it is written to.
func (w *Writer) Close() error { return w.write(closings[w.format]) }

func (w *Writer) write(text string) error {
	if w.written++; w.written == 1 {
		text = openings[w.format] + text
	}
	_, err := io.WriteString(w.to, text)
	return errors.WithStack(err)
}

func clock(t time.Duration, point rune) string {
	ms := t.Milliseconds()
	return fmt.Sprintf("%02d:%02d:%02d%c%03d", ms/3_600_000, ms/60_000%60, ms/1000%60, point, ms%1000)
}

// inTwoLines breaks a wide line at the space that is nearest to its middle.
func inTwoLines(line string) string {
	best := -1
	for at, r := range line {
		if r == ' ' && max(at, len(line)-at) < max(best, len(line)-best) {
			best = at
		}
	}
	if best < 0 || uniseg.StringWidth(line) <= widest/2 {
		return line
	}
	return line[:best] + "\n" + line[best+1:]
}

func forJSON(s Segment) any {
	type span struct {
		Start float64 `json:"start"`
		End   float64 `json:"end"`
	}
	type word struct {
		span
		Word        string  `json:"word"`
		Probability float64 `json:"probability"`
	}
	spanOf := func(start, end time.Duration) span {
		return span{float64(start.Milliseconds()) / 1000, float64(end.Milliseconds()) / 1000}
	}
	words := make([]word, len(s.Words))
	for i, w := range s.Words {
		words[i] = word{spanOf(w.Start, w.End), w.Text, math.Round(w.Probability*1000) / 1000}
	}
	return struct {
		span
		Text     string `json:"text"`
		Language string `json:"language,omitempty"`
		Words    []word `json:"words"`
	}{spanOf(s.Start, s.End), s.Text, s.Language, words}
}
