package cli

import (
	"cmp"
	"io"
	"slices"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

type scoreCommand struct {
	Metric     []text.Metric `required:"" placeholder:"NAME" help:"bleu, chrf, exact (percentage of answers that match), wrong (of those that do not), edit (edits per 100 words or symbols: the word error rate of speech) or cer (per 100 characters). wer is wrong's name for pronunciations. Repeat it for several."`
	Tokenize   string        `placeholder:"NAME" help:"How bleu finds words: 13a (default), zh for Chinese, char or none."`
	Fold       bool          `help:"Ignore case and punctuation, as is usual for speech."`
	Reference  []string      `required:"" aliases:"ref" sep:"none" placeholder:"FILE" help:"References, one a line, or the target column of a table. Repeat it for several."`
	Hypotheses string        `arg:"" optional:"" help:"Hypotheses, one a line (default: standard input)."`

	Against *string `group:"Analysis" placeholder:"FILE" help:"Another system's hypotheses. Say whether the two differ, by paired bootstrap resampling."`
	Errors  bool    `group:"Analysis" help:"List the commonest confusions and the worst lines."`
	Top     *int    `group:"Analysis" placeholder:"N" help:"How many of each --errors lists (default: 10)."`

	Format formatFlags `embed:"" group:"Reference files"`
}

func (s *scoreCommand) Run(c console) error {
	metrics, err := s.metrics()
	if err = cmp.Or(err, s.checkAnalysis()); err != nil {
		return err
	}
	references, err := s.readReferences()
	if err != nil {
		return err
	}
	for _, metric := range metrics {
		if err := metric.CheckReferences(references[0]); err != nil {
			return errors.Wrap(err, s.Reference[0])
		}
	}
	scores, notes, err := s.scoreFile(c, s.Hypotheses, metrics, references)
	if err != nil {
		return err
	}
	report := scoreTable(metrics, scores)
	if s.Against != nil {
		baselines, baselineNotes, err := s.scoreFile(c, *s.Against, metrics, references)
		if err != nil {
			return err
		}
		comparisons := make([]text.Comparison, len(metrics))
		notes = append(notes, baselineNotes...)
		for i := range metrics {
			if comparisons[i], err = text.Compare(scores[i], baselines[i]); err != nil {
				return err
			}
			notes = append(notes, comparisons[i].Notes...)
		}
		report = comparisonTable(metrics, comparisons)
	}
	if s.Errors {
		report += mistakeLists(scores[0].Mistakes(), *cmp.Or(s.Top, new(10)))
	}
	for _, note := range distinct(notes) {
		c.notef("%s", note)
	}
	_, err = io.WriteString(c.out, report)
	return errors.WithStack(err)
}

func (s *scoreCommand) checkAnalysis() error {
	switch {
	case s.Top != nil && !s.Errors:
		return errors.New("--top applies to --errors")
	case s.Top != nil && *s.Top < 1:
		return errors.Errorf("--top must be at least 1, not %d", *s.Top)
	case s.Against == nil:
		return nil
	case *s.Against == "":
		return errors.New("--against needs a file name")
	case *s.Against == "-" && cmp.Or(s.Hypotheses, "-") == "-":
		return errors.New("standard input can hold only one system's hypotheses: name a file for the other")
	}
	return nil
}

// scoreFile returns one system's score by each metric, and their notes under the file's name.
func (s *scoreCommand) scoreFile(c console, path string, metrics []text.Metric, references [][]text.Example) (scores []text.Score, notes []string, err error) {
	hypotheses, name, err := readHypotheses(c, path)
	if err != nil {
		return nil, nil, err
	}
	for _, metric := range metrics {
		score, err := metric.Score(hypotheses, references, s.options(metric))
		if err != nil && len(hypotheses) != len(references[0]) {
			return nil, nil, unequalLines(name, len(hypotheses), s.Reference[0], len(references[0]))
		}
		if err != nil {
			return nil, nil, errors.Wrapf(err, "%s against %s", name, s.Reference[0])
		}
		scores = append(scores, score)
		for _, note := range score.Notes {
			notes = append(notes, name+": "+note)
		}
	}
	for i, rows := range references {
		if err := text.CheckComparable(hypotheses, rows); err != nil {
			return nil, nil, errors.Wrapf(err, "%s against %s", name, s.Reference[i])
		}
	}
	return scores, notes, nil
}

// metrics returns each metric once, in the order of the flags.
func (s *scoreCommand) metrics() ([]text.Metric, error) {
	if len(s.Metric) == 0 {
		return nil, text.Metric("").Check(text.ScoreOptions{})
	}
	for _, metric := range s.Metric {
		if err := metric.Check(s.options(metric)); err != nil {
			return nil, err
		}
	}
	return distinct(s.Metric), nil
}

// options gives --tokenize to BLEU. Without BLEU, another metric gets it, and refuses it.
func (s *scoreCommand) options(metric text.Metric) text.ScoreOptions {
	if metric != "bleu" && slices.Contains(s.Metric, "bleu") {
		return text.ScoreOptions{Fold: s.Fold}
	}
	return text.ScoreOptions{Tokenize: s.Tokenize, Fold: s.Fold}
}

func distinct[T comparable](all []T) (firsts []T) {
	for _, value := range all {
		if !slices.Contains(firsts, value) {
			firsts = append(firsts, value)
		}
	}
	return firsts
}

func (s *scoreCommand) readReferences() (references [][]text.Example, err error) {
	references = make([][]text.Example, len(s.Reference))
	for i, path := range s.Reference {
		if references[i], err = text.ReadReferences(path, s.Format.format(nil)); err != nil {
			return nil, err
		}
		if len(references[i]) != len(references[0]) {
			return nil, unequalLines(s.Reference[0], len(references[0]), path, len(references[i]))
		}
	}
	return references, nil
}

func unequalLines(first string, firstLines int, second string, secondLines int) error {
	return errors.Errorf("the line counts differ: %s has %d and %s has %d", first, firstLines, second, secondLines)
}

func readHypotheses(c console, path string) (lines []string, name string, err error) {
	file, name, err := c.open(path)
	if err != nil {
		return nil, name, err
	}
	defer func() { _ = file.Close() }()
	lines, err = text.ReadLines(file, name)
	return lines, name, err
}
