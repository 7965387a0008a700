package modelfile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/mel"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/pkg/errors"
)

// Sound says how a model whose sources are sound hears them.
type Sound struct {
	// Bins is the width of a frame, and Seconds the length of the longest clip.
	Bins    int `json:"bins"`
	Seconds int `json:"seconds"`
	// Whisper is nil for a model that was trained here from the start. That reads a clip at its own length, and
	// Whisper reads it with silence after it, up to Seconds.
	Whisper *Whisper `json:"whisper,omitempty"`
}

// Whisper has the ids that steer such a model. Its decoder is fed the start id, a language, a task and NoTimestamps,
// and then writes the text. Every id of text is below the end id.
type Whisper struct {
	// Languages has an id for each code. A model of English alone has none, and is fed no language and no task.
	Languages    map[string]int `json:"languages,omitempty"`
	Transcribe   int            `json:"transcribe"`
	Translate    int            `json:"translate"`
	NoTimestamps int            `json:"no_timestamps"`
	// NoSpeech is what it predicts after the start id if nobody speaks. Previous comes before a prompt, and that before the start id.
	NoSpeech int `json:"no_speech"`
	Previous int `json:"previous"`
	// Language and Translates are what the generation settings of a fine-tuned model ask for, if anything.
	Language   string `json:"language,omitempty"`
	Translates bool   `json:"translates,omitempty"`
	// NotFirst ids cannot begin the text.
	NotFirst []int `json:"not_first,omitempty"`
}

// Opening returns the ids between the start id and the text. With an English model it ignores its arguments.
func (w *Whisper) Opening(language int, translates bool) []int {
	switch {
	case len(w.Languages) == 0:
		return []int{w.NoTimestamps}
	case translates:
		return []int{language, w.Translate, w.NoTimestamps}
	}
	return []int{language, w.Transcribe, w.NoTimestamps}
}

// check accepts nil.
func (s *Sound) check(vocabulary int) error {
	if s == nil {
		return nil
	}
	err := cmp.Or(limits.Within("bins", s.Bins, 1, mel.MaxBins), limits.Within("seconds", s.Seconds, 1, limits.Seconds))
	if w := s.Whisper; w != nil {
		for _, id := range slices.AppendSeq(append([]int{w.Transcribe, w.Translate, w.NoTimestamps, w.NoSpeech, w.Previous}, w.NotFirst...), maps.Values(w.Languages)) {
			err = cmp.Or(err, limits.Within("an id", id, 0, vocabulary-1))
		}
	}
	return errors.WithMessage(err, "its sound")
}

// Hearing describes a model whose sources are sound.
type Hearing struct {
	// Seconds is the length of the longest clip.
	Seconds int
	// Languages has the codes of those that it tells apart, in order. It is empty for a model that was trained here from the start.
	Languages []string
}

func (s *Sound) hearing() *Hearing {
	switch {
	case s == nil:
		return nil
	case s.Whisper == nil:
		return &Hearing{Seconds: s.Seconds}
	case len(s.Whisper.Languages) == 0:
		return &Hearing{s.Seconds, []string{"en"}}
	}
	return &Hearing{s.Seconds, slices.Sorted(maps.Keys(s.Whisper.Languages))}
}
