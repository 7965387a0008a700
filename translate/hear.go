package translate

import (
	"context"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/listen"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/schedule"
	"github.com/pkg/errors"
)

// The fields of these types have comments in internal/toolkit/listen and internal/toolkit/modelfile.
type (
	// HearOptions say how sound is transcribed: its Language, whether to Translate it, a Prompt, the Beam,
	// a Temperature, Raw and a Scheduler. The zero value suits most recordings.
	HearOptions = listen.Options
	// Transcript is what a model made of one clip: its Text, its Words, its Language, and the scores that were checked.
	Transcript = listen.Transcript
	// Word has the Text, the Start, the End and the Probability of one word.
	Word = listen.Word
	// Hearing is the part of [Info] about sound: the Seconds of the longest clip, and the Languages.
	Hearing = modelfile.Hearing
)

// Hear transcribes short clips with a model whose [Info] has a Hearing. A clip is samples of one channel at 16 kHz.
// Most programs want package speech, which takes a file of any length, skips its silences, and calls this.
// With no clips, it only checks the options.
func (m *Model) Hear(ctx context.Context, clips [][]float32, options HearOptions) ([]Transcript, error) {
	if !m.usable() {
		return nil, errors.WithStack(errNoModel)
	}
	compiled := schedule.Model{Predictors: m.predictors, Parameters: m.parameters, Vocabulary: m.file.Target.Len(), Threads: m.threads}
	return listen.Listener{File: m.file, Model: compiled}.Hear(ctx, clips, options)
}
