package serve

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorgoseq/gorgoseq/audio"
	"github.com/gorgoseq/gorgoseq/speech"
	"github.com/gorgoseq/gorgoseq/translate"
)

// whisper has random weights and a window of 2 seconds.
var whisper = sync.OnceValue(func() *translate.Model {
	return must(translate.Load("../pretrained/testdata/stored/whisper.safetensors", translate.LoadOptions{Threads: 1}))
})

func hearer(name string) Model { return Model{Name: name, Ensemble: translate.Ensemble{whisper()}} }

func startHearing(t *testing.T, limits Limits) testServer {
	return startNamed(t, []Model{hearer("ear"), {Name: "text", Ensemble: translate.Ensemble{reverser()}}}, limits, Access{})
}

// wav is some seconds of bursts, which pass for speech, and then some of silence.
func wav(bursts, silence float64) string {
	samples := make([]int16, int((bursts+silence)*audio.Rate))
	for i := range int(bursts * audio.Rate) {
		if burst := i / (audio.Rate / 5); burst%2 == 1 {
			samples[i] = int16(9000 * math.Sin(float64(i*(3+burst%7))/20))
		}
	}
	var file bytes.Buffer
	size := uint32(2 * len(samples))
	for _, field := range []any{
		[]byte("RIFF"), 36 + size, []byte("WAVEfmt "), uint32(16), []uint16{1, 1}, []uint32{audio.Rate, 2 * audio.Rate}, []uint16{2, 16},
		[]byte("data"), size, samples,
	} {
		must(0, binary.Write(&file, binary.LittleEndian, field))
	}
	return file.String()
}

const transcriptions, formType = "/v1/audio/transcriptions", "multipart/form-data; boundary=edge"

// form takes the names and the values of its fields in turn.
func form(fields ...string) string {
	var body strings.Builder
	w := multipart.NewWriter(&body)
	must(0, w.SetBoundary("edge"))
	for pair := range slices.Chunk(fields, 2) {
		must(0, w.WriteField(pair[0], pair[1]))
	}
	must(0, w.Close())
	return body.String()
}

func (s testServer) hear(fields ...string) response {
	return s.postTo(transcriptions, form(fields...), "Content-Type", formType)
}

func heardAlone(t *testing.T, file string, o speech.Options) speech.Result {
	t.Helper()
	r := must(speech.Transcribe(t.Context(), whisper(), strings.NewReader(file), o))
	if r.Text() == "" {
		t.Fatal("the model wrote nothing")
	}
	return r
}

func TestEachFormatHasTheLibrarysTranscript(t *testing.T) {
	s, file := startHearing(t, Limits{MaxBody: 100}), wav(4.5, 0)
	want := heardAlone(t, file, speech.Options{})
	first, last := want.Segments[0], want.Segments[len(want.Segments)-1]

	r := s.hear("file", file, "model", "whisper-1", "language", "", "chunking_strategy", "auto")
	if got := decoded[transcription](t, r.body); got.Text != want.Text() || got.Usage.Seconds != 5 || got.Segments != nil {
		t.Errorf("json is %s", r.body)
	}
	if r := s.hear("response_format", "text", "file", file); r.body != want.Text()+"\n" {
		t.Errorf("text is %q", r.body)
	}
	at := fmt.Sprintf("00:00:%06.3f --> ", first.Start.Seconds())
	s.hear("file", file, "response_format", "vtt").want(t, http.StatusOK, "WEBVTT\n\n"+at)
	s.hear("file", file, "response_format", "srt").want(t, http.StatusOK, "1\n"+strings.Replace(at, ".", ",", 1), fmt.Sprintf("\n\n%d\n", len(want.Segments)))

	r = s.hear("file", file, "response_format", "verbose_json", "timestamp_granularities[]", "word", "timestamp_granularities[]", "segment")
	apiSchema{Ref: "Transcription"}.check(t, r.body, "verbose_json")
	got := decoded[transcription](t, r.body)
	if *got.Duration != 4.5 || len(got.Segments) != len(want.Segments) || got.Segments[0].LogProb != first.LogProbability ||
		got.Words[len(got.Words)-1].End != seconds(last.End) || len(*got.Language) <= len("en") {
		t.Errorf("verbose_json is %s", r.body)
	}
	s.hear("file", wav(0, 1), "response_format", "verbose_json").want(t, http.StatusOK, `"text":""`, `"language":"","duration":1,"segments":[]}`)
	s.metrics(t).want(t, http.StatusOK, "gorgoseq_transcribed_seconds_total 23.5\n", `gorgoseq_requests_total{code="200"} 6`)
	if strings.Contains(s.metrics(t).body, "gorgoseq_group_inputs_count 0\n") {
		t.Error("no window went through the scheduler")
	}
}

func TestAFormsOptionsReachTheModel(t *testing.T) {
	s, file := startHearing(t, Limits{}), wav(1.5, 0)
	usual := heardAlone(t, file, speech.Options{})
	languages := slices.Clone(whisper().Info().Hearing.Languages)
	other := slices.DeleteFunc(languages, func(code string) bool { return code == usual.Language() })[0]
	for _, c := range []struct {
		path    string
		fields  []string
		options speech.Options
	}{
		{transcriptions, []string{"language", other}, speech.Options{Language: other}},
		{transcriptions, []string{"prompt", "a", "keywords[]", "b"}, speech.Options{Prompt: "a, b"}},
		{transcriptions, []string{"temperature", "0.9"}, speech.Options{Temperature: 0.9}},
		{"/v1/audio/translations", nil, speech.Options{Translate: true}},
	} {
		r := s.postTo(c.path, form(append(c.fields, "file", file, "response_format", "verbose_json")...), "Content-Type", formType)
		got, want := decoded[transcription](t, r.body).Segments[0].LogProb, heardAlone(t, file, c.options).Segments[0].LogProbability
		if got != want || got == usual.Segments[0].LogProbability {
			t.Errorf("%+v gives the log-probability %v, and %v alone", c.options, got, want)
		}
	}
}

func TestAStreamedTranscriptJoinsToTheWhole(t *testing.T) {
	s, file := startHearing(t, Limits{}), wav(4.5, 0)
	events := eventsOf[map[string]string](t, s.hear("file", file, "stream", "true", "response_format", "srt"))
	text, done := "", events[len(events)-1]
	for _, e := range events[:len(events)-1] {
		if text += e["delta"]; e["type"] != "transcript.text.delta" {
			t.Errorf("an event is %v", e)
		}
	}
	want := map[string]string{"type": "transcript.text.done", "text": text, "result": s.hear("file", file, "response_format", "srt").body}
	if len(events) < 3 || !maps.Equal(done, want) || text != heardAlone(t, file, speech.Options{}).Text() {
		t.Errorf("the events are %v", events)
	}
}

func TestEachKindOfRequestGetsItsKindOfModel(t *testing.T) {
	s, file := startHearing(t, Limits{}), wav(0, 0.1)
	s.post(`{"inputs": "ab"}`).want(t, http.StatusOK, `"B A"`)
	s.post(`{"inputs": "ab", "model": "ear"}`).want(t, http.StatusBadRequest, "ear hears speech")
	s.get("/models").want(t, http.StatusOK, `"speech":{"languages":["`)
	for _, name := range []string{"", "ear", "whisper-1", "gpt-transcribe", "gpt-4o-mini-transcribe-2025-12-15"} {
		s.hear("file", file, "model", name).want(t, http.StatusOK)
	}
	s.hear("file", file, "model", "text").want(t, http.StatusBadRequest, "cannot hear: ask for ear")
	s.hear("file", file, "model", "gpt-4o-transcribe-diarize").want(t, http.StatusNotFound, "model_not_found", `the models are ear"`)

	must(0, s.handler.ReplaceNamed([]Model{hearer("a"), hearer("b")}))
	s.hear("file", file, "model", "whisper-1").want(t, http.StatusNotFound, "the models are a, b")
	s.hear("file", file, "model", "b").want(t, http.StatusOK)
	s.postTo("/v1/completions", `{"prompt": "ab"}`).want(t, http.StatusBadRequest, "a hears speech")
	s.postTo("/translate", "q=ab&source=en&target=de").want(t, http.StatusBadRequest, "a hears speech")

	must(0, s.handler.Replace(translate.Ensemble{reverser()}, translate.Options{}))
	s.hear("file", file).want(t, http.StatusBadRequest, "only models for text")
	for want, m := range map[string]Model{
		"part of an ensemble": {Ensemble: translate.Ensemble{reverser(), whisper()}},
		"Elvish":              {Ensemble: translate.Ensemble{whisper()}, Options: translate.Options{From: "Elvish"}},
	} {
		if err := s.handler.ReplaceNamed([]Model{m}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	startNamed(t, []Model{hearer("a")}, Limits{}, Access{APIKey: "key"}).hear("file", file).want(t, http.StatusUnauthorized, "invalid_api_key")
}

func TestBadFormsAreRefused(t *testing.T) {
	s, file := startHearing(t, Limits{}), wav(0, 0.5)
	for want, fields := range map[string][]string{
		"one file at a time":          {"file", file},
		"the fields are file, model":  {"include[]", "logprobs"},
		"response_format must be":     {"response_format", "diarized_json"},
		"need the response_format":    {"timestamp_granularities[]", "word"},
		"must be segment or word":     {"timestamp_granularities[]", "letter"},
		"temperature must be a":       {"temperature", "warm"},
		"temperature":                 {"temperature", "NaN"},
		"true or false":               {"stream", "yes"},
		"Elvish":                      {"language", "Elvish", "stream", "true"},
		"more than one language":      {"languages[]", "en", "languages[]", "de"},
		"prompt is not UTF-8":         {"prompt", "\xff"},
		"prompt has more than":        {"prompt", strings.Repeat("a", smallBody+1)},
		"must have fewer than 256 fi": slices.Repeat([]string{"prompt", ""}, 256),
	} {
		s.hear(append(fields, "file", file)...).want(t, http.StatusBadRequest, want, "invalid_request_error")
	}
	s.hear("model", "ear").want(t, http.StatusBadRequest, "has no file")
	s.hear("file", "").want(t, http.StatusBadRequest, "the file is empty")
	s.hear("file", "\x00\x00\x00\x18ftypM4A \x00\x00\x00\x00").want(t, http.StatusBadRequest, `ffmpeg -i FILE -ac 1 -ar 16000 sound.mp3"`)
	s.postTo(transcriptions, file).want(t, http.StatusBadRequest, "multipart/form-data")
	s.postTo(transcriptions, form("file", file)[:9000], "Content-Type", formType).want(t, http.StatusBadRequest, "reading the form")
	s.awaitQueue(t, 0)
	s.awaitSounds(t, 0)

	if described := slices.Sorted(maps.Keys(apiSchema{Ref: "AudioRequest"}.resolved().Properties)); !slices.Equal(described, slices.Sorted(slices.Values(audioFields))) {
		t.Errorf("the fields are %v, but openapi.json has %v", audioFields, described)
	}
}

func (s testServer) awaitSounds(t *testing.T, bytes int) {
	t.Helper()
	await(t, func() bool {
		s.handler.sounds.lock.Lock()
		defer s.handler.sounds.lock.Unlock()
		return max(4*s.handler.limits.MaxUpload, s.handler.limits.MaxHeld)-s.handler.sounds.free == bytes
	})
}

func TestRecordingsHaveLimitsOfTheirOwn(t *testing.T) {
	s := startHearing(t, Limits{MaxUpload: 100_000, MaxSound: 2 * time.Second})
	s.hear("file", wav(0, 2)).want(t, http.StatusOK)
	s.hear("file", wav(2.01, 0)).want(t, http.StatusRequestEntityTooLarge, "longer than 2s")
	s.hear("file", wav(1, 0)+wav(1.5, 0)).want(t, http.StatusRequestEntityTooLarge, "longer than 2s")
	s.hear("file", wav(0, 4)).want(t, http.StatusRequestEntityTooLarge, "more than 100000 bytes")
	unannounced := io.MultiReader(strings.NewReader(form("file", wav(0, 4))))
	s.send(t.Context(), http.MethodPost, transcriptions, unannounced, "Content-Type", formType).want(t, http.StatusRequestEntityTooLarge)
	s.metrics(t).want(t, http.StatusOK, "gorgoseq_group_inputs_count 0\n")
}

func TestALengthIsJudgedEarlyOnlyIfTheHeaderAndTheBytesAgree(t *testing.T) {
	s := startHearing(t, Limits{MaxSound: 100 * time.Second})
	x := &exchange{Handler: s.handler, r: httptest.NewRequest(http.MethodPost, "/", nil)}
	if decoded, err := x.estimateLength([]byte(wav(0, 200))); err == nil || decoded > span+time.Second {
		t.Errorf("200 seconds gave %v after %v", err, decoded)
	}
	if _, err := x.estimateLength([]byte(wav(0, 60) + wav(0, 60))); err == nil {
		t.Error("the header of the first of two files was believed")
	}
	s.hear("file", wav(0, 200)[:44+40*2*audio.Rate]).want(t, http.StatusOK, `"seconds":40`)

	// The later files have a quarter of the first one's bytes for each second, so only transcribing finds their length.
	thin := []byte(wav(0, 10))
	binary.LittleEndian.PutUint32(thin[24:], audio.Rate/4)
	file := wav(0, 40) + string(thin) + string(thin)
	if likely, err := x.estimateLength([]byte(file)); err != nil || likely.Round(10*time.Second) != time.Minute {
		t.Errorf("the estimate is %v, %v", likely, err)
	}
	s.hear("file", file).want(t, http.StatusRequestEntityTooLarge, "longer than 1m40s")
}

// beginUpload sends the start of a form, and leaves its connection open.
func (s testServer) beginUpload(t *testing.T, body string, sent int) io.ReadWriter {
	connection := s.dial(t)
	must(fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s",
		transcriptions, formType, len(body), body[:sent]))
	return connection
}

func TestUploadsShareABudgetAndHoldNothingElse(t *testing.T) {
	const most = 5 * smallBody
	s := startHearing(t, Limits{MaxUpload: most, MaxBody: most, MaxHeld: most})
	body := form("file", wav(0, 1.2))
	var uploads []io.ReadWriter
	for i := range 5 {
		uploads = append(uploads, s.beginUpload(t, body, len(body)-1))
		s.awaitSounds(t, (i+1)*(len(body)+1-smallBody))
	}
	s.hear("file", wav(0, 1.2)).want(t, http.StatusTooManyRequests)
	s.post(fmt.Sprintf("%*s", most, `{"inputs": "ab"}`)).want(t, http.StatusOK)
	s.awaitQueue(t, 0)
	for _, upload := range uploads {
		must(io.WriteString(upload, body[len(body)-1:]))
		if r := must(http.ReadResponse(bufio.NewReader(upload), nil)); r.StatusCode != http.StatusOK {
			t.Errorf("an upload got %s", r.Status)
		}
	}
	s.awaitSounds(t, 0)
}

type deadlineCounter struct {
	*httptest.ResponseRecorder
	count int
}

func (d *deadlineCounter) SetReadDeadline(time.Time) error {
	d.count++
	return nil
}

func TestEachMebibyteOfAnUploadGetsItsTime(t *testing.T) {
	w := &deadlineCounter{ResponseRecorder: httptest.NewRecorder()}
	r := httptest.NewRequest(http.MethodPost, transcriptions, strings.NewReader(form("file", strings.Repeat("x", 5<<19))))
	r.Header.Set("Content-Type", formType)
	if startHearing(t, Limits{}).handler.ServeHTTP(w, r); w.count != 3 {
		t.Errorf("2.5 MiB got %d deadlines", w.count)
	}
}

func TestARecordingsTimeAndWeightGrowWithItsLength(t *testing.T) {
	l := must(Limits{}.resolve())
	for length, want := range map[time.Duration][2]int{time.Second: {8, 2}, 31 * time.Second: {16, 4}, time.Hour: {64, 240}} {
		if weight, timeout := l.allowanceFor(length); weight != want[0] || timeout != time.Duration(want[1])*time.Minute {
			t.Errorf("%v gets the weight %d and %v", length, weight, timeout)
		}
	}
	if _, timeout := (Limits{RequestTimeout: math.MaxInt64}).allowanceFor(time.Hour); timeout < time.Hour {
		t.Errorf("no limit has become %v", timeout)
	}
	sound := &limitedSound{file: must(audio.NewReader(strings.NewReader(wav(0, 1)))), limits: l, timer: time.NewTimer(time.Hour)}
	for before, isLate := range map[time.Duration]bool{0: true, span: false} {
		sound.length, sound.start = before, time.Now().Add(-3*time.Minute)
		must(sound.Read(make([]float32, 10)))
		if isLate {
			<-sound.timer.C
		} else if !sound.timer.Stop() {
			t.Error("the second span got no time of its own")
		}
	}
	startHearing(t, Limits{RequestTimeout: 1}).hear("file", wav(1, 0)).want(t, http.StatusServiceUnavailable, "ran out of time")
}

func TestARecordingWaitsInTheQueueUntilItsClientLeaves(t *testing.T) {
	g := new(gate)
	text := Model{Name: "text", Ensemble: translate.Ensemble{reverser()}, Options: translate.Options{Constraint: g}}
	s := startNamed(t, []Model{text, hearer("ear")}, Limits{Workers: 1, MaxQueue: 20}, Access{})
	held := g.occupy(t, s)
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	go s.send(ctx, http.MethodPost, transcriptions, strings.NewReader(form("file", wav(31, 0))), "Content-Type", formType)
	s.awaitQueue(t, 1+2*weightPerSpan)
	s.hear("file", wav(1, 0)).want(t, http.StatusTooManyRequests)
	if requests := (*s.handler.models.Load())[0].requests.Load(); requests != 2 {
		t.Errorf("a reload would wait for %d requests", requests)
	}
	leave()
	s.awaitQueue(t, 1)
	s.awaitSounds(t, 0)
	g.open()
	(<-held).want(t, http.StatusOK)
	s.metrics(t).want(t, http.StatusOK, `gorgoseq_requests_total{code="499"} 1`, "gorgoseq_transcribed_seconds_total 0\n")
}
