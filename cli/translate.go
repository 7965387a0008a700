package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

type translateCommand struct {
	Model  []string   `required:"" sep:"none" placeholder:"FILE" help:"The model. Repeat it for an ensemble."`
	Input  string     `arg:"" optional:"" help:"Lines to translate (default: standard input)."`
	Config configFlag `placeholder:"FILE" help:"A TOML file whose keys are these flags."`

	Format formatFlags `embed:"" group:"Input"`

	Beam            int      `group:"Search" default:"5" help:"Hypotheses that the search keeps; 1 is greedy."`
	LengthPenalty   float64  `group:"Search" default:"1" help:"A score is the log-probability over the length to this power."`
	CoveragePenalty float64  `group:"Search" placeholder:"X" help:"Weight of the penalty on source tokens that get little attention."`
	MaxLength       int      `group:"Search" placeholder:"N" help:"Most tokens to write (default: grows with the source)."`
	Sample          bool     `group:"Search" help:"Draw from the model instead of searching."`
	Temperature     *float64 `group:"Search" placeholder:"X" help:"Sample at this temperature (default: 1)."`
	Seed            uint64   `group:"Search" placeholder:"N" help:"Seed of the samples."`

	Steering steeringFlags `embed:""`

	NBest *int   `group:"Output" name:"nbest" placeholder:"N" help:"Write up to N hypotheses for each line: line, rank, score and text."`
	JSON  bool   `group:"Output" help:"Write one JSON object for each line."`
	Plot  string `group:"Output" placeholder:"FILE" help:"Draw the attention of the first 16 lines as SVG."`

	BatchSize int `group:"Speed" placeholder:"N" help:"Lines decoded together (default: suits the beam)."`
	Threads   int `group:"Speed" placeholder:"N" help:"Cores to use (default: all)."`
}

func (t *translateCommand) options() (translate.Options, error) {
	o := translate.Options{
		Beam: t.Beam, LengthPenalty: &t.LengthPenalty, CoveragePenalty: t.CoveragePenalty, MaxLength: t.MaxLength,
		Seed: t.Seed, Alignments: t.JSON || t.Plot != "", BatchSize: t.BatchSize, NBest: 1,
	}
	if t.NBest != nil {
		o.NBest = *t.NBest
	}
	if t.Temperature != nil {
		o.Temperature = *t.Temperature
	} else if t.Sample {
		o.Temperature = 1
	}
	switch {
	case o.Beam == 0 || o.NBest == 0:
		return o, errors.New("--beam and --nbest must be at least 1")
	case t.Temperature != nil && o.Temperature == 0:
		return o, errors.New("--temperature must be above 0; for the likeliest token at each step, use --beam 1")
	case t.Plot != "" && extension(t.Plot) != "svg":
		return o, errors.Errorf("%s: the attention plot is SVG, so its name must end in .svg", t.Plot)
	}
	if err := t.Steering.apply(&o); err != nil {
		return o, err
	}
	inputs := append([]string{t.Input, t.Steering.Allow, string(t.Config)}, t.Model...)
	return o, cmp.Or(checkOutputs([]string{t.Plot}, inputs), checkReport(t.Plot, plotMarks["svg"], false))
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
	ensemble := make(translate.Ensemble, len(t.Model))
	for i, path := range t.Model {
		if ensemble[i], err = translate.Load(path, translate.LoadOptions{Threads: t.Threads}); err != nil {
			return err
		}
		if err := ensemble[:i+1].Check(); err != nil {
			return errors.Wrap(err, path)
		}
	}
	format, hasFeatures := t.Format.format(), slices.Contains(ensemble[0].Info().Inputs, "features")
	if hasFeatures {
		format.DefaultColumns = "source,features"
	}
	if format.Columns != "" && !strings.Contains(strings.ToLower(format.Columns), "source") {
		return errors.Errorf("--columns %s does not say which column is the source", format.Columns)
	}
	rows, err := text.NewReader(file, name, format)
	if err != nil {
		return err
	}

	out, notes := bufio.NewWriter(c.out), lineNotes{console: c, file: name, wantFeatures: hasFeatures}
	var plotted []translate.Result
	err = ensemble.Stream(ctx, rows, options, func(results []translate.Result) error {
		for _, r := range results {
			notes.add(r)
			if t.Plot != "" && len(plotted) < maxAttentionMaps && len(r.SourceTokens) > 0 && r.Err == nil {
				plotted = append(plotted, r)
			}
			if err := t.write(out, r); err != nil {
				return errors.Wrap(err, "writing the output")
			}
		}
		return errors.Wrap(out.Flush(), "writing the output")
	})
	if err == nil && t.Plot != "" {
		err = saveAttention(t.Plot, plotted)
	}
	return cmp.Or(err, notes.finish())
}

func (t *translateCommand) write(w io.Writer, r translate.Result) error {
	switch {
	case t.JSON:
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(resultRecordOf(r))
	case t.NBest != nil:
		for i, h := range r.Hypotheses {
			if _, err := fmt.Fprintf(w, "%d\t%d\t%.4f\t%s\n", r.Line, i+1, h.Score, h.Text); err != nil {
				return err
			}
		}
		return nil
	}
	_, err := fmt.Fprintln(w, r.Text())
	return err
}

// resultRecord is one line of --json. Its lists are never null.
type resultRecord struct {
	Line         int                `json:"line"`
	Source       string             `json:"source"`
	Features     string             `json:"features,omitempty"`
	Prefix       string             `json:"prefix,omitempty"`
	SourceTokens []string           `json:"source_tokens"`
	Unknown      []string           `json:"unknown"`
	Hypotheses   []hypothesisRecord `json:"hypotheses"`
	Error        string             `json:"error,omitempty"`
}

type hypothesisRecord struct {
	Text           string      `json:"text"`
	Score          float64     `json:"score"`
	LogProbability float64     `json:"log_probability"`
	Tokens         []string    `json:"tokens"`
	TokenScores    []float64   `json:"token_scores"`
	Alignment      [][]float32 `json:"alignment"`
	Truncated      bool        `json:"truncated"`
}

func resultRecordOf(r translate.Result) resultRecord {
	record := resultRecord{
		Line: r.Line, Source: r.Input.Text, Features: r.Input.Features, Prefix: r.Input.Prefix,
		SourceTokens: append([]string{}, r.SourceTokens...), Unknown: append([]string{}, r.Unknown...),
		Hypotheses: make([]hypothesisRecord, len(r.Hypotheses)),
	}
	if r.Err != nil {
		record.Error = r.Err.Error()
	}
	for i, h := range r.Hypotheses {
		alignment := make([][]float32, len(h.Alignment))
		for step, weights := range h.Alignment {
			for _, weight := range weights {
				alignment[step] = append(alignment[step], float32(weight))
			}
		}
		record.Hypotheses[i] = hypothesisRecord{
			h.Text, h.Score, h.LogProbability, append([]string{}, h.Tokens...), append([]float64{}, h.TokenScores...), alignment, h.Truncated,
		}
	}
	return record
}
