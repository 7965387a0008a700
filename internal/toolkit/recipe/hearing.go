package recipe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/listen"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/schedule"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// clipsAtOnce bounds the frames that are in memory while a model in training transcribes.
const clipsAtOnce = 32

// hearer returns a function with which a model transcribes the sources of some examples greedily.
func (c *clips) hearer(m *modelfile.Model, threads int) func(context.Context, []text.Example) ([]listen.Transcript, error) {
	listener := listen.Listener{File: m, Model: schedule.Model{
		Predictors: m.Network.Predictors(m.Store), Parameters: modelfile.CountParameters(m.Store), Vocabulary: m.Target.Len(), Threads: threads,
	}}
	return func(ctx context.Context, examples []text.Example) (all []listen.Transcript, err error) {
		for some := range slices.Chunk(examples, clipsAtOnce) {
			frames := make([]seq2seq.Frames, len(some))
			for i, e := range some {
				if frames[i], err = c.frames(e.Source); err != nil {
					return nil, err
				}
			}
			transcripts, err := listener.HearFrames(ctx, frames, listen.Options{Beam: 1, Raw: true})
			if all = append(all, transcripts...); err != nil {
				return nil, err
			}
		}
		return all, nil
	}
}

// decoder is that of the dev score.
func (c *clips) decoder(m *modelfile.Model, threads int) Decoder {
	hear := c.hearer(m, threads)
	return func(ctx context.Context, examples []text.Example) ([]GreedyOutput, error) {
		transcripts, err := hear(ctx, examples)
		outputs := make([]GreedyOutput, len(transcripts))
		for i, t := range transcripts {
			outputs[i].Text = t.Text
		}
		return outputs, err
	}
}

// surveyedClips is how many are heard to find their language.
const surveyedClips = 8

// chooseLanguage sets the one that Whisper is taught: the given one, or else the one that it hears most in a few clips.
// It returns a sentence that says what it chose, if it did.
func (c *clips) chooseLanguage(ctx context.Context, given string, pairs *text.Corpus, o Options) (choice string, err error) {
	w := c.sound.Whisper
	if w == nil {
		if given != "" {
			err = errors.New("language is only for fine-tuning Whisper")
		}
		return "", err
	}
	if given != "" && w.Language != "" { // the model's own no longer holds
		c.sound.Whisper = new(*w)
		c.sound.Whisper.Language = given
	}
	if c.language, err = listen.LanguageID(w, cmp.Or(given, w.Language)); err != nil || c.language != 0 || len(w.Languages) == 0 {
		return "", err
	}
	var examples []text.Example
	for i := 0; i < pairs.Len(); i += 1 + pairs.Len()/surveyedClips {
		if e := pairs.At(i); c.fits(c.byHash[e.Source]) {
			examples = append(examples, e)
		}
	}
	transcripts, err := c.hearer(o.Init, o.Threads)(ctx, examples)
	votes, best := map[string]float64{"en": 0}, "en"
	for _, t := range transcripts {
		votes[t.Language] += t.LanguageProbability
	}
	for _, code := range slices.Sorted(maps.Keys(votes)) {
		if votes[code] > votes[best] {
			best = code
		}
	}
	c.language = w.Languages[best]
	return fmt.Sprintf("the language of the clips sounds like %q; if it is another, give --language", best), err
}
