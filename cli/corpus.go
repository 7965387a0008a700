package cli

import (
	"context"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/recipe"
	"github.com/gorgoseq/gorgoseq/speech"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// dataFlags name the corpora of a training run. Each file flag may be repeated.
type dataFlags struct {
	Train    []string    `group:"Data" sep:"none" placeholder:"FILE" help:"Training pairs: a TSV, a CSV, a lexicon or JSON lines. Repeat it for several files."`
	TrainSrc []string    `group:"Data" sep:"none" placeholder:"FILE" help:"Training sources, one a line."`
	TrainTgt []string    `group:"Data" sep:"none" placeholder:"FILE" help:"Training targets, one a line."`
	Dev      []string    `group:"Data" sep:"none" placeholder:"FILE" help:"Held-out pairs, which pick the best epoch."`
	DevSrc   []string    `group:"Data" sep:"none" placeholder:"FILE" help:"Held-out sources."`
	DevTgt   []string    `group:"Data" sep:"none" placeholder:"FILE" help:"Held-out targets."`
	HoldOut  *float64    `group:"Data" placeholder:"SHARE" help:"With no dev file, the share of the sources that choose when to stop; 0 trains for all the epochs (default: 0.1, up to 2000 pairs)."`
	Format   formatFlags `group:"Data" embed:""`

	hasSound bool // the sources name sound files
}

// files lists the inputs. Some may be empty.
func (d dataFlags) files() []string {
	return slices.Concat(d.Train, d.TrainSrc, d.TrainTgt, d.Dev, d.DevSrc, d.DevTgt)
}

// read returns the training and the dev pairs. If there are no dev pairs, dev.Corpus is nil.
func (d dataFlags) read(ctx context.Context, format text.Format) (pairs, dev namedCorpus, err error) {
	if pairs, err = d.readPairs(ctx, "train", d.Train, d.TrainSrc, d.TrainTgt, format); err == nil {
		dev, err = d.readAny(ctx, "dev", d.Dev, d.DevSrc, d.DevTgt, format)
	}
	return pairs, dev, err
}

// named returns the files of a repeated flag, without the empty values. If the last is empty, as in --dev a --dev "", there are none.
func named(values []string) []string {
	if len(values) > 0 && values[len(values)-1] == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(values), func(path string) bool { return path == "" })
}

// namedCorpus is the pairs of one or more files, whose lines are numbered as if the files were joined.
type namedCorpus struct {
	*text.Corpus
	files []corpusFile
	notes []string // for when training starts
}

// corpusFile is a file whose line n is the corpus's line n+offset.
type corpusFile struct {
	name          string
	offset, pairs int // pairs includes the skipped ones
}

// readAny is readPairs for flags that may be left out. The Corpus is then nil.
func (d dataFlags) readAny(ctx context.Context, flag string, tables, sources, targets []string, format text.Format) (namedCorpus, error) {
	if len(named(tables))+len(named(sources))+len(named(targets)) == 0 {
		return namedCorpus{}, nil
	}
	return d.readPairs(ctx, flag, tables, sources, targets, format)
}

// readPairs reads the files of pairs, the parallel files or the tables of sound files that the flags with a prefix name.
func (d dataFlags) readPairs(ctx context.Context, flag string, tables, sources, targets []string, format text.Format) (all namedCorpus, err error) {
	tables, sources, targets = named(tables), named(sources), named(targets)
	switch parallel := len(tables) == 0; {
	case parallel != (len(sources) > 0) || parallel != (len(targets) > 0):
		return all, errors.Errorf("give either --%[1]s, or both --%[1]s-src and --%[1]s-tgt", flag)
	case parallel && d.hasSound:
		return all, errors.Errorf("sound files and their texts must be in one table: give --%s", flag)
	case len(sources) != len(targets):
		return all, errors.Errorf("each --%[1]s-src needs its own --%[1]s-tgt, but there are %d and %d", flag, len(sources), len(targets))
	}
	for i, path := range slices.Concat(tables, sources) {
		var corpus *text.Corpus
		switch {
		case d.hasSound:
			corpus, err = speech.ReadTable(ctx, path, format)
		case len(tables) > 0:
			corpus, err = text.ReadPairs(ctx, path, format)
		default:
			corpus, err = text.ReadParallel(ctx, path, targets[i], format)
		}
		if err == nil {
			all.notes = append(all.notes, fileNotes(path, corpus)...)
			err = all.join(path, corpus)
		}
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

// join appends a file's pairs.
func (n *namedCorpus) join(path string, more *text.Corpus) error {
	file := corpusFile{name: path, pairs: more.Len() + len(more.Skipped)}
	if n.Corpus == nil {
		n.Corpus, n.files = more, []corpusFile{file}
		return nil
	}
	file.offset = n.At(n.Len() - 1).Line
	n.files = append(n.files, file)
	for e := range more.All() {
		e.Line += file.offset
		if err := n.Add(e); err != nil {
			return errors.Wrap(err, path)
		}
	}
	return nil
}

// locate returns the file that one of the corpus's lines is from, by its index, and the line's number there.
func (n namedCorpus) locate(line int) (file, lineInFile int) {
	for file+1 < len(n.files) && line > n.files[file+1].offset {
		file++
	}
	return file, line - n.files[file].offset
}

// inTheirFiles gives the error of a clip the name of its table, and its line there.
func inTheirFiles(err error, pairs, dev namedCorpus) error {
	if bad := (*text.LineError)(nil); errors.As(err, &bad) {
		if n, ok := map[string]namedCorpus{recipe.TrainingPairs: pairs, recipe.DevPairs: dev}[bad.File]; ok {
			file, line := n.locate(bad.Line)
			return &text.LineError{File: n.files[file].name, Line: line, Reason: bad.Reason}
		}
	}
	return err
}
