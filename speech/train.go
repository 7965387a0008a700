package speech

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/gorgoseq/gorgoseq/audio"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// Train is [translate.Train] for pairs whose sources are the paths of sound files, as [ReadTable] gives them.
// Start from the preset "speech" or, to fine-tune Whisper, from its own settings.
func Train(ctx context.Context, s translate.Settings, pairs, dev *text.Corpus, options translate.TrainOptions) (*translate.Model, error) {
	if options.ReadClip == nil {
		options.ReadClip = readClip
	}
	return translate.Train(ctx, s, pairs, dev, options)
}

// ReadsSound reports whether the sources of a run are sound, by its settings, its model to fine-tune or its checkpoint.
// With a Group, every process must call it.
func ReadsSound(s translate.Settings, options translate.TrainOptions) (bool, error) {
	resumed, err := options.ResumedSettings()
	return cmp.Or(resumed, &s).SourceTokens == settings.Sound || options.Init.Info().Hearing != nil, err
}

// longestClip bounds the memory of a clip. Any that is over a model's window is left out of training anyway.
const longestClip = 10 * time.Minute

// readClip refuses a file that was cut off, since its text would have words that it lacks.
func readClip(path string) ([]float32, error) {
	samples, err := audio.ReadFile(path, longestClip)
	if err != nil {
		return nil, err
	}
	const slack = time.Second / 5 // an MP3 file's header counts its padding
	reader, err := startOf(path)
	if length := time.Duration(len(samples)) * time.Second / audio.Rate; err == nil && reader.Duration() > length+slack {
		err = errors.Errorf("%s is cut off: it has %v of the %v that its header claims", path, length.Round(stepTime), reader.Duration().Round(stepTime))
	}
	return samples, err
}

// startOf reads a file as far as its first sound, and closes it.
func startOf(path string) (*audio.Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	defer func() { _ = file.Close() }()
	reader, err := audio.NewReader(file)
	return reader, errors.Wrap(err, path)
}
