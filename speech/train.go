package speech

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gorgoseq/gorgoseq/audio"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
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

// ReadTable reads pairs of a sound file and its text, in any format of [text.ReadPairs]. A relative path starts from the
// table's folder, and the result has it joined to that. A file that is missing, or does not start
// as sound, is a [*text.LineError]. [Train] reads the rest of each before its first update.
func ReadTable(ctx context.Context, path string, format text.Format) (*text.Corpus, error) {
	format.Verbatim = true // cleaning would change the names of some files
	table, err := text.ReadPairs(ctx, path, format)
	if err != nil {
		return nil, err
	}
	pairs := &text.Corpus{Skipped: table.Skipped, UnreadTitles: table.UnreadTitles, Verbatim: true}
	for e := range table.All() {
		if e == table.At(0) && isTitle(path, e.Source, format) {
			continue
		}
		e.Source = pathIn(path, e.Source)
		if _, err := startOf(e.Source); err != nil {
			return nil, errors.WithStack(&text.LineError{File: path, Line: e.Line, Reason: err.Error()})
		}
		if err := ctx.Err(); err != nil {
			return nil, errors.WithStack(err)
		}
		if err := pairs.Add(e); err != nil {
			return nil, errors.Wrap(err, path)
		}
	}
	return pairs, nil
}

// ReadPaths returns that of the sound file in each row of a table, which need have no text. A blank row gives "".
func ReadPaths(path string, format text.Format) ([]string, error) {
	format.Verbatim, format.DefaultColumns = true, "source,target"
	rows, err := text.ReadFile(path, format)
	if len(rows) > 0 && isTitle(path, rows[0].Source, format) {
		rows = rows[1:]
	}
	return xslices.Map(rows, func(e text.Example) string { return pathIn(path, e.Source) }), err
}

var fileTitle = regexp.MustCompile(`(?i)^\s*((audio|sound|clip|wav|file|path|name)s?[ _-]?)+\s*$`)

// isTitle reports whether a table's first cell is a title such as "file_name", which package text cannot tell from a source.
func isTitle(table, cell string, format text.Format) bool {
	info, err := os.Stat(pathIn(table, cell))
	return !format.Header && !format.NoHeader && fileTitle.MatchString(cell) && (err != nil || info.IsDir())
}

func pathIn(table, cell string) string {
	if cell = strings.TrimSpace(cell); cell == "" || filepath.IsAbs(cell) {
		return cell
	}
	return filepath.Join(filepath.Dir(table), strings.ReplaceAll(cell, `\`, "/")) // as a table from Windows has it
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
