package distill

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

// Report compares a teacher and its student on the lines of [Data.Dev], which both search with the same Beam.
type Report struct {
	Lines, Beam int
	// Metrics are BLEU and chrF for sentences, and exact matches for words.
	Metrics []text.Metric
	// Rows are the teacher's, the student's and, if the teacher is int8, that of the student in int8.
	Rows []Row
}

// Row has the measurements of one model.
type Row struct {
	Name           string
	Weights, Bytes int
	// LinesPerSecond is the speed in batches, and Latency the mean time of one line by itself.
	LinesPerSecond float64
	Latency        time.Duration
	// Agreement has each metric against the teacher's outputs, and is nil for the teacher.
	// Scores has each against the references, and is nil without [Options.Dev].
	Agreement, Scores []float64
}

// So many lines are timed in batches, and one at a time.
const timedTogether, timedAlone = 256, 16

func (o Options) compare(ctx context.Context, teacher translate.Ensemble, student *translate.Model, dev *text.Corpus) (Report, error) {
	report := Report{Lines: dev.Len(), Beam: o.search().Beam, Metrics: []text.Metric{"bleu", "chrf"}}
	if areWords(dev) {
		report.Metrics = []text.Metric{"exact"}
	}
	names, models := []string{"teacher", "student"}, []translate.Ensemble{teacher, {student}}
	if teacher[0].Info().Quantized {
		quantized, err := student.Quantize()
		if err != nil {
			return report, err
		}
		names, models = []string{"teacher, int8", "student", "student, int8"}, append(models, translate.Ensemble{quantized})
	}
	references := examplesOf(dev)
	inputs := xslices.Map(references, func(e text.Example) translate.Input { return translate.Input{Text: e.Source, Features: e.Features} })
	search, taught := o.search(), slices.Clone(references)
	for i, model := range models {
		row, outputs, err := measure(ctx, model, inputs, search)
		if err == nil && o.Dev != nil {
			row.Scores, err = report.score(outputs, references)
		}
		if err == nil && i > 0 {
			row.Agreement, err = report.agreement(outputs, taught)
		}
		if err != nil {
			return report, err
		}
		if i == 0 {
			for line, output := range outputs {
				taught[line].Target = output
			}
			search.From, search.To = "", "" // a student has one task
		}
		row.Name = names[i]
		report.Rows = append(report.Rows, row)
	}
	return report, nil
}

// agreement leaves out the lines for which the teacher has no output, where a student that fails too would seem to agree.
func (r Report) agreement(outputs []string, taught []text.Example) ([]float64, error) {
	var own []string
	var teachers []text.Example
	for i, e := range taught {
		if e.Target != "" {
			own, teachers = append(own, outputs[i]), append(teachers, e)
		}
	}
	if len(own) == 0 {
		return nil, nil
	}
	return r.score(own, teachers)
}

func (r Report) score(outputs []string, references []text.Example) (values []float64, err error) {
	for _, metric := range r.Metrics {
		score, err := metric.Score(outputs, [][]text.Example{references}, text.ScoreOptions{})
		if err != nil {
			return nil, err
		}
		values = append(values, score.Value)
	}
	return values, nil
}

// measure returns a model's sizes and speeds, and its outputs.
func measure(ctx context.Context, models translate.Ensemble, inputs []translate.Input, search translate.Options) (row Row, outputs []string, err error) {
	for _, model := range models {
		row.Weights += model.Info().Parameters
		if err := model.Write(byteCounter{&row.Bytes}); err != nil {
			return row, nil, err
		}
	}
	results, err := models.TranslateInputs(ctx, inputs, search)
	if err != nil {
		return row, nil, err
	}
	together, err := timeOfALine(ctx, models, inputs[:min(len(inputs), timedTogether)], timedTogether, search)
	if err != nil {
		return row, nil, err
	}
	row.LinesPerSecond = 1 / together.Seconds()
	row.Latency, err = timeOfALine(ctx, models, inputs[:min(len(inputs), timedAlone)], 1, search)
	return row, xslices.Map(results, translate.Result.Text), err
}

// timeOfALine gives the models so many inputs in each call. It takes the faster of two passes, since the first
// compiles a plan for each new shape.
func timeOfALine(ctx context.Context, models translate.Ensemble, inputs []translate.Input, perCall int, search translate.Options) (time.Duration, error) {
	fastest := time.Duration(math.MaxInt64)
	for range 2 {
		began := time.Now()
		for call := range slices.Chunk(inputs, perCall) {
			if _, err := models.TranslateInputs(ctx, call, search); err != nil {
				return 0, err
			}
		}
		fastest = min(fastest, time.Since(began))
	}
	return max(fastest/time.Duration(len(inputs)), 1), nil
}

type byteCounter struct{ count *int }

func (c byteCounter) Write(p []byte) (int, error) {
	*c.count += len(p)
	return len(p), nil
}

// String returns the report as a table, with a column for each model.
func (r Report) String() string {
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 3, ' ', 0)
	line := func(title string, cell func(Row) string) {
		_, _ = fmt.Fprintf(w, "%s\t%s\n", title, strings.Join(xslices.Map(r.Rows, cell), "\t"))
	}
	percentage := func(values []float64, i int) string {
		if values == nil {
			return "-"
		}
		return fmt.Sprintf("%.2f", values[i])
	}
	line(fmt.Sprintf("%d held-out lines, beam %d", r.Lines, r.Beam), func(row Row) string { return row.Name })
	line("million weights", func(row Row) string { return fmt.Sprintf("%.2f", float64(row.Weights)/1e6) })
	line("megabytes", func(row Row) string { return fmt.Sprintf("%.1f", float64(row.Bytes)/1e6) })
	line("lines a second, in batches", func(row Row) string { return fmt.Sprintf("%.1f", row.LinesPerSecond) })
	line("milliseconds for one line", func(row Row) string { return fmt.Sprintf("%.2f", 1000*row.Latency.Seconds()) })
	for i, metric := range r.Metrics {
		line(string(metric)+" against the teacher", func(row Row) string { return percentage(row.Agreement, i) })
	}
	for i, metric := range r.Metrics {
		if slices.ContainsFunc(r.Rows, func(row Row) bool { return row.Scores != nil }) {
			line(string(metric)+" against the references", func(row Row) string { return percentage(row.Scores, i) })
		}
	}
	_ = w.Flush() // a strings.Builder never fails
	return table.String()
}
