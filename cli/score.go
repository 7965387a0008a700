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
	Metric     string   `required:"" enum:"bleu,chrf,exact,wer,edit" help:"bleu, chrf, exact (percentage of lines that match), wer (of those that do not) or edit (edits per 100 symbols)."`
	Reference  []string `required:"" aliases:"ref" sep:"none" placeholder:"FILE" help:"References, one a line, or the target column of a TSV. Repeat it for several."`
	Hypotheses string   `arg:"" optional:"" help:"Hypotheses, one a line (default: standard input)."`

	Format formatFlags `embed:"" group:"Reference files"`
}

var metrics = map[string]func(hypotheses []string, references ...[]string) (float64, error){
	"bleu": text.BLEU, "chrf": text.ChrF, "exact": text.ExactMatch, "wer": text.WordErrorRate, "edit": text.EditRate,
}

func (s *scoreCommand) Run(c console) error {
	references := make([][]string, len(s.Reference))
	for i, path := range s.Reference {
		var err error
		if references[i], err = readReferences(path, s.Format.format()); err != nil {
			return err
		}
	}
	hypotheses, name, err := readHypotheses(c, s.Hypotheses)
	if err != nil {
		return err
	}
	for i, lines := range references {
		if len(lines) != len(hypotheses) {
			return errors.Errorf("the line counts differ: %s has %d and %s has %d",
				name, len(hypotheses), s.Reference[i], len(lines))
		}
		if len(lines) > 1 && allAre(lines, isQuoted) && !slices.ContainsFunc(hypotheses, isQuoted) {
			return errors.Errorf("%s has every reference in quotes, and no hypothesis is: export it without quoting", s.Reference[i])
		}
		if allAre(lines, hasTab) && !slices.ContainsFunc(hypotheses, hasTab) {
			return errors.Errorf("%s has a tab in every line: name its columns, as in --columns source,target", s.Reference[i])
		}
		if allAre(hypotheses, hasTab) && !slices.ContainsFunc(lines, hasTab) {
			return errors.Errorf("%s has a tab in every line: if it holds the references, give it to --reference", name)
		}
	}
	score, err := metrics[s.Metric](hypotheses, references...)
	if err != nil {
		return errors.Wrap(err, name)
	}
	_, err = fmt.Fprintf(c.out, "%.2f\n", score)
	return errors.WithStack(err)
}

// readReferences returns a file's target column or, if it has no columns, its lines.
func readReferences(path string, format text.Format) ([]string, error) {
	if format.Columns != "" && !strings.Contains(strings.ToLower(format.Columns), "target") {
		return nil, errors.Errorf("--columns %s does not say which column is the target", format.Columns)
	}
	rows, err := text.ReadFile(path, format)
	hasColumns := format.Columns != "" || slices.ContainsFunc(rows, func(e text.Example) bool { return e.Target != "" })
	lines := make([]string, len(rows))
	for i, row := range rows {
		if lines[i] = row.Source; hasColumns {
			lines[i] = row.Target
		}
	}
	return lines, err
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
