package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

type rescoreCommand struct {
	Model []string `required:"" sep:"none" placeholder:"FILE" help:"The model. Repeat it for an ensemble."`
	Pairs string   `arg:"" optional:"" help:"Pairs to score (default: standard input)."`

	Format formatFlags `embed:"" group:"Input"`
	Prefix prefixFlag  `embed:""`

	JSON    bool `group:"Output" help:"Write one JSON object for each pair, with the score of each token."`
	Threads int  `group:"Speed" placeholder:"N" help:"Cores to use (default: all)."`
}

func (s *rescoreCommand) Run(ctx context.Context, c console) error {
	for _, column := range []string{"source", "target"} {
		if err := s.Format.need(column); err != nil {
			return err
		}
	}
	file, name, err := c.open(s.Pairs)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	models, err := loadEnsemble(s.Model, s.Threads, s.Prefix)
	if err != nil {
		return err
	}
	rows, err := text.NewReader(file, name, s.Format.pairFormat(models))
	if err != nil {
		return err
	}
	notes := lineNotes{console: c, file: name, job: "scored", wantFeatures: readsFeatures(models)}
	err = models.RescoreStream(ctx, rows, notes.emitter(s.write))
	return cmp.Or(err, notes.finish())
}

// write leaves the line blank where there is no score.
func (s *rescoreCommand) write(w io.Writer, r translate.Result) error {
	record := pairRecordOf(r.Record())
	if s.JSON {
		return writeJSONLine(w, record)
	}
	line := ""
	if record.LogProbability != nil {
		line = fmt.Sprintf("%.6f", *record.LogProbability)
	}
	_, err := fmt.Fprintln(w, line)
	return err
}

// pairRecord is one line of --json. Its lists are never null.
type pairRecord struct {
	Line           int       `json:"line"`
	Source         string    `json:"source"`
	Features       string    `json:"features,omitempty"`
	Target         string    `json:"target"`
	LogProbability *float64  `json:"log_probability"`
	Tokens         []string  `json:"tokens"`
	TokenScores    []float64 `json:"token_scores"`
	Unknown        []string  `json:"unknown"`
	Error          string    `json:"error,omitempty"`
}

func pairRecordOf(r translate.Record) pairRecord {
	record := pairRecord{
		Line: r.Line, Source: r.Source, Features: r.Features, Tokens: []string{}, TokenScores: []float64{},
		Unknown: r.Unknown, Error: r.Error,
	}
	if len(r.Hypotheses) > 0 && len(r.Hypotheses[0].TokenScores) > 0 {
		h := r.Hypotheses[0]
		record.Target, record.LogProbability, record.Tokens, record.TokenScores = h.Text, &h.LogProbability, h.Tokens, h.TokenScores
	}
	return record
}
