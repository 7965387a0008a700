package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

type scoreCommand struct {
	Metric     text.Metric `required:"" placeholder:"NAME" help:"bleu, chrf, exact (percentage of answers that match), wer (of those that do not), edit (edits per 100 symbols) or cer (per 100 characters)."`
	Tokenize   string      `placeholder:"NAME" help:"How bleu finds words: 13a (default), zh for Chinese, char or none."`
	Reference  []string    `required:"" aliases:"ref" sep:"none" placeholder:"FILE" help:"References, one a line, or the target column of a TSV. Repeat it for several."`
	Hypotheses string      `arg:"" optional:"" help:"Hypotheses, one a line (default: standard input)."`

	Format formatFlags `embed:"" group:"Reference files"`
}

func (s *scoreCommand) Run(c console) error {
	options := text.ScoreOptions{Tokenize: s.Tokenize}
	if err := s.Metric.Check(options); err != nil {
		return err
	}
	references := make([][]text.Example, len(s.Reference))
	for i, path := range s.Reference {
		var err error
		if references[i], err = readReferences(path, s.Format.format(nil)); err != nil {
			return err
		}
		if len(references[i]) != len(references[0]) {
			return unequalLines(s.Reference[0], len(references[0]), path, len(references[i]))
		}
	}
	hypotheses, name, err := readHypotheses(c, s.Hypotheses)
	if err != nil {
		return err
	}
	score, err := s.Metric.Score(hypotheses, references, options)
	if err != nil && len(hypotheses) != len(references[0]) {
		return unequalLines(name, len(hypotheses), s.Reference[0], len(references[0]))
	}
	if err != nil {
		return errors.Wrapf(err, "%s against %s", name, s.Reference[0])
	}
	for i, rows := range references {
		if err := checkComparable(name, hypotheses, s.Reference[i], rows); err != nil {
			return err
		}
	}
	for _, note := range score.Notes {
		c.notef("%s: %s", name, note)
	}
	_, err = fmt.Fprintf(c.out, "%.2f\n", score.Value)
	return errors.WithStack(err)
}

func unequalLines(first string, firstLines int, second string, secondLines int) error {
	return errors.Errorf("the line counts differ: %s has %d and %s has %d", first, firstLines, second, secondLines)
}

// checkComparable refuses files whose form, not their text, would decide the score.
func checkComparable(name string, hypotheses []string, path string, rows []text.Example) error {
	targets := make([]string, len(rows))
	for i, row := range rows {
		targets[i] = row.Target
	}
	switch {
	case len(targets) > 1 && allAre(targets, isQuoted) && !slices.ContainsFunc(hypotheses, isQuoted):
		return errors.Errorf("%s has every reference in quotes, and no hypothesis is: export it without quoting", path)
	case allAre(targets, hasTab) && !slices.ContainsFunc(hypotheses, hasTab):
		return errors.Errorf("%s has a tab in every line: name its columns, as in --columns source,target", path)
	case allAre(hypotheses, hasTab) && !slices.ContainsFunc(targets, hasTab):
		return errors.Errorf("%s has a tab in every line: if it holds the references, give it to --reference", name)
	}
	return nil
}

// readReferences returns a file's rows. If it has no columns, each line is a target.
func readReferences(path string, format text.Format) ([]text.Example, error) {
	if format.Columns != "" && !strings.Contains(strings.ToLower(format.Columns), "target") {
		return nil, errors.Errorf("--columns %s does not say which column is the target", format.Columns)
	}
	rows, err := text.ReadFile(path, format)
	if format.Columns == "" && !slices.ContainsFunc(rows, func(e text.Example) bool { return e.Target != "" }) {
		for i, row := range rows {
			rows[i] = text.Example{Target: row.Source, Line: row.Line}
		}
	}
	return rows, err
}

func readHypotheses(c console, path string) (lines []string, name string, err error) {
	file, name, err := c.open(path)
	if err != nil {
		return nil, name, err
	}
	defer func() { _ = file.Close() }()
	reader, err := text.NewReader(file, name, text.Format{Kind: "tsv"}) // plain lines, whatever the name
	for err == nil {
		var row text.Example
		if row, err = reader.Read(); err == nil {
			lines = append(lines, row.Source)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return lines, name, err
}

// allAre reports whether every line that is not blank has a property, and there is such a line.
func allAre(lines []string, has func(string) bool) bool {
	return slices.ContainsFunc(lines, has) && !slices.ContainsFunc(lines, func(line string) bool { return line != "" && !has(line) })
}

func hasTab(line string) bool { return strings.Contains(line, "\t") }

func isQuoted(line string) bool { return len(line) > 1 && line[0] == '"' && line[len(line)-1] == '"' }
