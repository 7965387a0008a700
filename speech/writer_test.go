package speech

import (
	"strings"
	"testing"
	"time"
)

func TestEachFormatKeepsTheTextAsText(t *testing.T) {
	segments := []Segment{
		{Start: 1500 * time.Millisecond, End: 2 * time.Second, Text: "<b>a --> b & {c}\n\n2", Language: "en", Words: []Word{{Text: " a", Start: time.Second, End: 2 * time.Second, Probability: 0.5}}},
		{Start: time.Hour, End: 100 * time.Hour, Text: "This line is too wide for one row of a subtitle."},
	}
	for format, want := range map[Format][2]string{
		Text:   {"", "<b>a --> b & {c} 2\nThis line is too wide for one row of a subtitle.\n"},
		SRT:    {"", "1\n00:00:01,500 --> 00:00:02,000\n<\u2060b>a --\u2060> b & {\u2060c} 2\n\n2\n01:00:00,000 --> 100:00:00,000\nThis line is too wide for\none row of a subtitle.\n\n"},
		WebVTT: {"WEBVTT\n\n", "WEBVTT\n\n00:00:01.500 --> 00:00:02.000\n&lt;b&gt;a --&gt; b &amp; {c} 2\n\n01:00:00.000 --> 100:00:00.000\nThis line is too wide for\none row of a subtitle.\n\n"},
		JSON: {"{\"segments\":[\n]}\n", `{"segments":[
{"start":1.5,"end":2,"text":"\u003cb\u003ea --\u003e b \u0026 {c}\n\n2","language":"en","words":[{"start":1,"end":2,"word":" a","probability":0.5}]},
{"start":3600,"end":360000,"text":"This line is too wide for one row of a subtitle.","words":[]}
]}
`},
	} {
		for i, some := range [][]Segment{nil, segments} {
			var out strings.Builder
			w, err := NewWriter(&out, format)
			check(t, err)
			for _, s := range some {
				check(t, w.Write(s))
			}
			if check(t, w.Close()); out.String() != want[i] {
				t.Errorf("%s: got %q, want %q", format, out.String(), want[i])
			}
		}
	}
}
