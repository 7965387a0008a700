package listen

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/gorgoseq/gorgoseq/internal/mel"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/schedule"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
)

// Transcript is what a model made of one clip.
type Transcript struct {
	// Text is empty if the clip has no speech. It is the Words joined, without the space before the first.
	Text  string
	Words []Word
	// Language is a code, and LanguageProbability the model's probability of it, if anybody speaks. A model that was trained here has neither.
	Language            string
	LanguageProbability float64
	// NoSpeech is Whisper's probability that nobody speaks.
	NoSpeech float64
	// LogProbability is the mean over the text's tokens and its end.
	LogProbability float64
	// Compression is the text's size over its size in zlib, which is high for one that repeats itself.
	Compression float64
	// Temperature is that of the try that gave the text.
	Temperature float64
	// Truncated says that the text ran into the limit on its length, or was cut off where it began to loop.
	Truncated bool
}

// Listener is a model that has been compiled for searching. It is safe for any number of goroutines.
type Listener struct {
	File  *modelfile.Model
	Model schedule.Model
}

// Hear returns a transcript for each clip, whose samples are at [mel.Rate].
func (l Listener) Hear(ctx context.Context, clips [][]float32, o Options) ([]Transcript, error) {
	r, err := newRequest(l.File, o)
	if err != nil {
		return nil, err
	}
	sound, frames := l.File.Description.Sound, make([]seq2seq.Frames, len(clips))
	for i, samples := range clips {
		if len(samples) > sound.Seconds*mel.Rate {
			return nil, errors.Errorf("clip %d is longer than the model's %d seconds: package speech takes recordings of any length", i+1, sound.Seconds)
		}
		if !xslices.AreFinite(samples) {
			return nil, errors.Errorf("clip %d has a sample that is not finite", i+1)
		}
		frames[i] = Frames(sound, samples)
	}
	transcripts, err := l.hear(ctx, frames, r)
	for i, t := range transcripts {
		length := time.Duration(len(clips[i])) * time.Second / mel.Rate
		for j := range t.Words {
			t.Words[j].Start, t.Words[j].End = min(t.Words[j].Start, length), min(t.Words[j].End, length)
		}
	}
	return transcripts, err
}

// HearFrames is Hear for what [Frames] gave.
func (l Listener) HearFrames(ctx context.Context, clips []seq2seq.Frames, o Options) ([]Transcript, error) {
	r, err := newRequest(l.File, o)
	if err != nil {
		return nil, err
	}
	return l.hear(ctx, clips, r)
}

func (l Listener) hear(ctx context.Context, clips []seq2seq.Frames, r request) ([]Transcript, error) {
	caller := &schedule.Caller{Scheduler: r.Scheduler}
	transcripts, err := l.search(ctx, caller, clips, r)
	if err != nil || r.Raw || l.File.Description.Sound.Whisper == nil {
		return transcripts, err
	}
	for i, first := range transcripts {
		r.language = l.File.Description.Sound.Whisper.Languages[first.Language]
		transcripts[i], err = checked(first, func(temperature float64) (Transcript, error) {
			r.Temperature = temperature
			tries, err := l.search(ctx, caller, clips[i:i+1], r)
			return append(tries, Transcript{})[0], err
		})
		if err != nil {
			return nil, err
		}
	}
	return transcripts, nil
}

// framesPerToken bounds the length of a text. Speech in a script that is spelt in bytes comes to half as many tokens.
const framesPerToken, spareTokens = 3, 20

// leastTokens is room for Whisper's opening and one token.
const leastTokens = 4

// sampledTokens is how many of the likeliest a token is drawn from, as in Transformers.
const sampledTokens = 50

// search makes one try for each clip.
func (l Listener) search(ctx context.Context, caller *schedule.Caller, clips []seq2seq.Frames, r request) ([]Transcript, error) {
	sound, task := l.File.Description.Sound, l.File.Network.Task
	options := schedule.Options{Reported: r.Beam, SearchOptions: seq2seq.SearchOptions{
		Start: task.Start, End: task.End, Unknown: task.Unknown, Banned: l.File.Target.Unwritable(), Width: r.Beam, Temperature: r.Temperature,
		LengthPenalty: 1, Seed: math.Float64bits(r.Temperature),
	}}
	if r.Temperature > 0 {
		options.TopK = sampledTokens
	}
	var constraint seq2seq.Constraint
	if w := sound.Whisper; w != nil {
		opening := append(slices.Clone(r.prompt), task.Start)
		options.Start, options.First, options.Probe, options.Stop = opening[0], opening[1:], w.NoSpeech, seq2seq.StopAtOnce
		options.Banned = slices.DeleteFunc(options.Banned, func(id int) bool { return id >= task.End }) // the grammar decides on those
		constraint = grammar(w, r.language, r.Translate, task.End)
		if !r.Raw {
			constraint = seq2seq.AllOf(constraint, &leash{})
		}
	}
	_, most := l.File.Network.MostTokens()
	if most < len(options.First)+leastTokens {
		return nil, errors.Errorf("the model has only %d positions for its text", most)
	}
	sentences := xslices.Map(clips, func(clip seq2seq.Frames) *schedule.Sentence {
		return &schedule.Sentence{Frames: Source(sound, clip), WantsAttention: true, Sentence: seq2seq.Sentence{
			Limit: min(most-len(options.First), clip.Len()/framesPerToken+spareTokens), Constraint: constraint,
			SourceLength: (clip.Len() + l.stride() - 1) / l.stride(),
		}}
	})
	if err := caller.Search(ctx, l.Model, sentences, options); err != nil {
		return nil, err
	}
	transcripts := make([]Transcript, len(clips))
	for i, s := range sentences {
		if len(s.Found) == 0 {
			return nil, errors.New("the model gave no probability to anything that it may write")
		}
		transcripts[i] = l.transcript(s.Found[0], r)
	}
	return transcripts, nil
}

// stride is the frames of one position of the attention.
func (l Listener) stride() int {
	return l.File.Network.Architecture.(seq2seq.FrameReader).FrameStride()
}

func (l Listener) transcript(h seq2seq.Hypothesis, r request) Transcript {
	t, opening := Transcript{Temperature: r.Temperature, Truncated: h.Truncated}, 0
	if w := l.File.Description.Sound.Whisper; w != nil {
		t.Language, t.LanguageProbability, t.NoSpeech, opening = "en", 1, math.Exp(h.Probed), len(w.Opening(0, false))
		if kept := withoutRunaway(h.IDs); kept < len(h.IDs) && !r.Raw {
			h.IDs, h.TokenScores, h.Alignments, t.Truncated = h.IDs[:kept], h.TokenScores[:kept], h.Alignments[:kept+1], true
		}
		for code, id := range w.Languages {
			if id == h.IDs[0] {
				t.Language, t.LanguageProbability = code, min(math.Exp(h.TokenScores[0])/max(1-t.NoSpeech, 1e-6), 1) // the two share one step
			}
		}
	}
	scores := h.TokenScores[opening:]
	for _, score := range scores {
		t.LogProbability += score / float64(len(scores))
	}
	var attention [][]float64
	if h.Alignments != nil {
		attention = h.Alignments[opening:]
	}
	t.Words = l.words(h.IDs[opening:], scores, attention)
	t.Text = textOf(t.Words)
	t.Compression = compression(t.Text)
	return t
}
