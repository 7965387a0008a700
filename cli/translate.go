package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/gorgoseq/gorgoseq/document"
	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/internal/engine/weights"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

type translateCommand struct {
	Model  []string   `required:"" sep:"none" placeholder:"FILE" help:"The model. Repeat it for an ensemble."`
	Input  string     `arg:"" optional:"" help:"Lines to translate, or an HTML, Markdown, SRT or WebVTT file (default: standard input)."`
	Config configFlag `placeholder:"FILE" help:"A TOML file whose keys are these flags."`

	Format formatFlags `embed:"" group:"Input"`
	Prefix prefixFlag  `embed:""`

	Search searchFlags `embed:""`

	Out   string `group:"Output" placeholder:"FILE" help:"Write this file instead of standard output. A run that fails leaves it as it was."`
	NBest *int   `group:"Output" name:"nbest" placeholder:"N" help:"Write up to N hypotheses for each line: line, rank, score and text."`
	JSON  bool   `group:"Output" help:"Write one JSON object for each line."`
	Plot  string `group:"Output" placeholder:"FILE" help:"Draw the attention of the first 16 lines as SVG."`

	BatchSize int `group:"Speed" placeholder:"N" help:"Lines decoded together (default: suits the beam)."`
	Threads   int `group:"Speed" placeholder:"N" help:"Cores to use (default: all)."`
}

func (t *translateCommand) options() (translate.Options, error) {
	o, err := t.Search.options(t.NBest)
	if err != nil {
		return o, err
	}
	o.Alignments, o.BatchSize = t.JSON || t.Plot != "", t.BatchSize
	if t.Plot != "" && extension(t.Plot) != "svg" {
		return o, errors.Errorf("%s: the attention plot is SVG, so its name must end in .svg", t.Plot)
	}
	inputs := append([]string{t.Input, t.Search.Steering.Allow, t.Search.Lexicon.File, t.Search.Glossary, string(t.Config)}, t.Model...)
	if t.Out != "" && tensorfile.Holds(t.Out) {
		return o, errors.Errorf("%s is a model or a checkpoint, which a translation never replaces", t.Out)
	}
	return o, cmp.Or(t.checkForDocument(), checkOutputs([]string{t.Plot, t.Out}, inputs), checkReport(t.Plot, plotMarks["svg"], false))
}

func (t *translateCommand) Run(ctx context.Context, c console) error {
	options, err := t.options()
	if err != nil {
		return err
	}
	file, name, err := c.open(t.Input)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	ensemble, err := loadEnsemble(t.Model, t.Threads, t.Prefix)
	if err != nil {
		return err
	}
	if weights.Mapped() > largeModelBytes {
		defer collectOften()()
	}
	if options.Lexicon, err = t.Search.Lexicon.read(ctx, c, ensemble); err != nil {
		return err
	}
	return c.writingTo(t.Out, func(c console) error {
		if format, isDocument := t.document(); isDocument {
			return translateDocument(ctx, c, ensemble, format, file, document.Options{Search: options, Name: name})
		}
		return t.translateRows(ctx, c, ensemble, file, name, options)
	})
}

func (t *translateCommand) translateRows(ctx context.Context, c console, ensemble translate.Ensemble, file io.Reader, name string, options translate.Options) error {
	format, hasFeatures := t.Format.format(ensemble[0]), readsFeatures(ensemble)
	if hasFeatures {
		format.DefaultColumns = "source,features"
	}
	if err := t.Format.need("source"); err != nil {
		return err
	}
	rows, err := text.NewReader(file, name, format)
	if err != nil {
		return err
	}

	notes := lineNotes{console: c, file: name, job: "translated", wantFeatures: hasFeatures, maxLength: options.MaxLength}
	if isWatched := isTerminal(c.out) && !t.JSON && t.NBest == nil && t.Plot == ""; isWatched {
		return cmp.Or(ensemble.StreamPieces(ctx, rows, options, notes.typist()), notes.finish())
	}
	var plotted []translate.Result
	err = ensemble.Stream(ctx, rows, options, notes.emitter(func(w io.Writer, r translate.Result) error {
		if t.Plot != "" && len(plotted) < maxAttentionMaps && len(r.SourceTokens) > 0 && r.Err == nil {
			plotted = append(plotted, r)
		}
		return t.write(w, r)
	}))
	if err == nil && t.Plot != "" {
		err = saveAttention(t.Plot, plotted)
	}
	return cmp.Or(err, notes.finish())
}

// oneLine keeps the lines of the output in step with the input's, since a translation can have line breaks.
var oneLine = strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ", "\v", " ", "\f", " ", "\u0085", " ", "\u2028", " ", "\u2029", " ")

func (t *translateCommand) write(w io.Writer, r translate.Result) error {
	switch {
	case t.JSON:
		return writeJSONLine(w, r.Record())
	case t.NBest != nil:
		for i, h := range r.Hypotheses {
			if _, err := fmt.Fprintf(w, "%d\t%d\t%.4f\t%s\n", r.Line, i+1, h.Score, strings.ReplaceAll(oneLine.Replace(h.Text), "\t", " ")); err != nil {
				return err
			}
		}
		return nil
	}
	_, err := fmt.Fprintln(w, oneLine.Replace(r.Text()))
	return err
}

func writeJSONLine(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
