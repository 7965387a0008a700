package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// formatFlags describe the rows of a file.
type formatFlags struct {
	Header  bool   `help:"The first line holds titles."`
	Columns string `placeholder:"LIST" help:"The file's columns in order, such as source,target,features; - skips one."`
	Kind    string `name:"format" placeholder:"KIND" help:"tsv, csv, lexicon or jsonl (default: by the file's extension)."`
}

func (f formatFlags) format() text.Format {
	return text.Format{Header: f.Header, Columns: f.Columns, Kind: f.Kind}
}

// dataFlags name the corpora of a training run.
type dataFlags struct {
	Train    string      `group:"Data" placeholder:"TSV" help:"Training pairs: source, tab, target."`
	TrainSrc string      `group:"Data" placeholder:"FILE" help:"Training sources, one a line."`
	TrainTgt string      `group:"Data" placeholder:"FILE" help:"Training targets, one a line."`
	Dev      string      `group:"Data" placeholder:"TSV" help:"Held-out pairs, which pick the best epoch."`
	DevSrc   string      `group:"Data" placeholder:"FILE" help:"Held-out sources."`
	DevTgt   string      `group:"Data" placeholder:"FILE" help:"Held-out targets."`
	Format   formatFlags `group:"Data" embed:""`
}

// files lists the inputs. Some may be empty.
func (d dataFlags) files() []string {
	return []string{d.Train, d.TrainSrc, d.TrainTgt, d.Dev, d.DevSrc, d.DevTgt}
}

// read returns the training and the dev pairs.
func (d dataFlags) read(_ context.Context, _ console, _ translate.Settings, _ *translate.Model) (pairs, dev namedCorpus, err error) {
	if pairs, err = readPairs("train", d.Train, d.TrainSrc, d.TrainTgt, d.Format.format()); err == nil {
		dev, err = readPairs("dev", d.Dev, d.DevSrc, d.DevTgt, d.Format.format())
	}
	return pairs, dev, err
}

// namedCorpus is a corpus with the file that its line numbers belong to.
type namedCorpus struct {
	*text.Corpus
	file string
}

// readPairs reads the TSV, or the two files, that the flags with a prefix name.
func readPairs(flag, tsv, source, target string, format text.Format) (c namedCorpus, err error) {
	switch c.file = cmp.Or(tsv, source); {
	case tsv != "" && source == "" && target == "":
		c.Corpus, err = text.ReadTSV(tsv, format)
	case tsv == "" && source != "" && target != "":
		c.Corpus, err = text.ReadParallel(source, target, format)
	default:
		return c, errors.Errorf("give either --%[1]s, or both --%[1]s-src and --%[1]s-tgt", flag)
	}
	return c, err
}

func (n namedCorpus) noteSkipped(c console, lines []int, reason string) {
	if len(lines) == 0 {
		return
	}
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(lines[:min(len(lines), maxNotes)]), "[]"), " ", ", ")
	if len(lines) > maxNotes {
		list += ", ..."
	}
	noun := "line"
	if len(lines) > 1 {
		noun = "lines"
	}
	c.notef("%s: skipped %d of %d pairs, which %s: %s %s", n.file, len(lines), n.Len()+len(n.Skipped), reason, noun, list)
}
