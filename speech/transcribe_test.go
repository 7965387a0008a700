package speech

import (
	"bytes"
	"context"
	"io"
	"math"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorgoseq/gorgoseq/audio"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// randomWhisper hears two seconds at once.
func randomWhisper(t *testing.T, threads int) *translate.Model {
	model, err := translate.Load("../pretrained/testdata/stored/whisper.safetensors", translate.LoadOptions{Threads: threads})
	check(t, err)
	return model
}

func TestEqualSoundGivesEqualSegments(t *testing.T) {
	file := wavOf(slices.Concat(phrase(5), silence(3), phrase(9)))
	want, err := Transcribe(t.Context(), randomWhisper(t, 1), bytes.NewReader(file), Options{BatchSize: 1})
	check(t, err)
	shared := Options{Scheduler: translate.NewScheduler(translate.SchedulerOptions{})}
	got, err := Transcribe(t.Context(), randomWhisper(t, 2), bytes.NewReader(file), shared)
	if check(t, err); !reflect.DeepEqual(got, want) || want.Duration != 6500*time.Millisecond || want.Text() == "" || want.Language() == "" {
		t.Fatalf("got %+v, want %+v", got, want)
	}
	var end time.Duration
	for _, s := range want.Segments {
		if s.Start < end || s.End < s.Start || s.End > want.Duration || s.Start > 2*time.Second && s.Start < 3500*time.Millisecond {
			t.Errorf("after %v comes %+v", end, s)
		}
		end = s.End
	}
}

func TestAnErrorComesAfterAllThatCouldBeRead(t *testing.T) {
	model, raw, broken := randomWhisper(t, 1), Options{Raw: true, Beam: 1}, errors.Wrap(io.EOF, "broken")
	heard := func(ctx context.Context, sound Sound) (end time.Duration, err error) {
		for s, failure := range Segments(ctx, model, sound, raw) {
			end, err = max(end, s.End), failure
		}
		return end, err
	}
	if end, err := heard(t.Context(), &recording{phrase(20), 999, broken}); !errors.Is(err, broken) || end < 4*time.Second {
		t.Errorf("got %v after %v", err, end)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := heard(cancelled, soundOf(phrase(20))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	for name, sound := range map[string]Sound{
		"none": nil, "nil": (*recording)(nil), "stuck": &recording{phrase(1), 0, io.EOF}, "NaN": soundOf([]float32{float32(math.NaN())}),
	} {
		if _, err := heard(t.Context(), sound); err == nil {
			t.Errorf("%s is no error", name)
		}
	}
}

func TestLeavingEarlyStopsTheReading(t *testing.T) {
	sound := soundOf(phrase(200))
	for _, err := range Segments(t.Context(), randomWhisper(t, 1), sound, Options{Raw: true}) {
		check(t, err)
		break
	}
	if len(sound.samples) < len(phrase(150)) {
		t.Errorf("only %d samples are left", len(sound.samples))
	}
}

// It needs WHISPER_TINY to name the imported model, and Debian's asterisk-core-sounds-en-wav.
func TestRealModelsWriteAllThatIsSaidAndNoMore(t *testing.T) {
	if os.Getenv("WHISPER_TINY") == "" {
		t.Skip("WHISPER_TINY is not set")
	}
	model, err := translate.Load(os.Getenv("WHISPER_TINY"))
	check(t, err)
	long, err := audio.ReadFile("/usr/share/asterisk/sounds/en/demo-congrats.wav", 0) // just over 30 seconds
	check(t, err)
	short, err := audio.ReadFile("/usr/share/asterisk/sounds/en/agent-pass.wav", 0)
	check(t, err)
	result, err := Transcribe(t.Context(), model, bytes.NewReader(wavOf(slices.Concat(silence(40), long, noise(60, 0.03, 1), short))), Options{})
	check(t, err)
	first, last, all := result.Segments[0], result.Segments[len(result.Segments)-1], strings.ToLower(result.Text())
	if !regexp.MustCompile(`^congratulations.*get started.*standard telephone\W+please enter your password[a-z ,]* key\W*$`).MatchString(all) || result.Language() != "en" {
		t.Errorf("it wrote %q in %s", all, result.Language())
	}
	if (first.Start-40*time.Second).Abs() > time.Second/2 || (last.End-result.Duration).Abs() > time.Second/2 {
		t.Errorf("the speech runs from %v to %v of %v", first.Start, last.End, result.Duration)
	}
}
