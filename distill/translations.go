package distill

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// TranslationsPath returns where a run keeps the teacher's translations, given the path of its student.
func TranslationsPath(student string) string { return student + ".translations" }

// sourcesPerWrite is what a kill can lose. It is enough to make batches of sentences that are about equally long.
const sourcesPerWrite = 2048

// record is the teacher's answer to one source.
type record struct {
	source
	Target string `json:"target"`
	Fault  Fault  `json:"fault,omitempty"`
	Reason string `json:"reason,omitempty"` // why it was refused
}

// translations are a teacher's records. Their file has JSON lines: a heading with a checksum of the teacher and the
// search, and then the records. Each has its source, so the sources may change between runs.
type translations struct {
	teacher  translate.Ensemble
	search   translate.Options
	bySource map[source]record

	file   *os.File // nil if the run is in memory
	unlock func()
}

// errForeign follows the path of a file whose heading is not the run's.
var errForeign = errors.New("was not written with this teacher and these search options: " +
	"choose another path for the student, or replace the file with --force and no --resume")

func openTranslations(teacher translate.Ensemble, search translate.Options, run translate.TrainOptions) (_ *translations, err error) {
	t := &translations{teacher: teacher, search: search, bySource: map[source]record{}}
	if run.Path == "" {
		return t, nil
	}
	path := TranslationsPath(run.Path)
	heading, err := t.heading()
	if err != nil {
		return nil, err
	}
	if t.unlock, err = tensorfile.Lock(path); err != nil {
		return nil, err
	}
	size, err := t.read(path, heading)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errForeign) && run.Overwrite && !run.Resume {
		size, err = int64(len(heading)), tensorfile.Replace(path, func(w io.Writer) error {
			_, err := io.WriteString(w, heading)
			return err
		})
	}
	if err == nil {
		err = os.Truncate(path, size)
	}
	if err == nil {
		t.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	}
	if err != nil {
		t.unlock()
		return nil, errors.WithStack(err)
	}
	return t, nil
}

// heading is the file's first line. It changes with anything that changes a translation.
func (t *translations) heading() (string, error) {
	sum := sha256.New()
	for _, model := range t.teacher {
		if err := model.Write(sum); err != nil {
			return "", err
		}
	}
	info := t.teacher[0].Info()
	_, _ = fmt.Fprintf(sum, "%q %q %q %q %d", info.Settings.SourcePrefix, t.search.From, t.search.To, t.search.Split, t.search.Beam)
	return fmt.Sprintf("{\"gorgoseq_translations\":1,\"teacher_and_search\":\"%x\"}\n", sum.Sum(nil)), nil
}

// read takes in a file's records, and returns the size of its whole lines. A last line that a kill has torn does not
// count, and the source of a line that is damaged is translated again.
func (t *translations) read(path, heading string) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewReader(file)
	start, err := lines.Peek(len(heading))
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	if string(start) != heading {
		return 0, fmt.Errorf("%s %w", path, errForeign)
	}
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return size, nil
		} else if err != nil {
			return 0, err
		}
		size += int64(len(line))
		if r := (record{}); json.Unmarshal(line, &r) == nil && r.Text != "" {
			t.bySource[r.source] = r
		}
	}
}

// complete has the teacher translate the sources that have no record. report may be nil.
func (t *translations) complete(ctx context.Context, sources []source, report func(done, total int)) error {
	missing := slices.DeleteFunc(slices.Clone(sources), func(s source) bool {
		_, isKnown := t.bySource[s]
		return isKnown
	})
	for {
		if report != nil {
			report(len(sources)-len(missing), len(sources))
		}
		if len(missing) == 0 {
			return nil
		}
		next := missing[:min(len(missing), sourcesPerWrite)]
		if err := t.add(ctx, next); err != nil {
			return err
		}
		missing = missing[len(next):]
	}
}

func (t *translations) add(ctx context.Context, sources []source) error {
	inputs := xslices.Map(sources, func(s source) translate.Input { return translate.Input{Text: s.Text, Features: s.Features} })
	results, err := t.teacher.TranslateInputs(ctx, inputs, t.search)
	if err != nil {
		return err
	}
	var lines []byte
	for i, result := range results {
		r := record{source: sources[i], Target: result.Text(), Fault: faultOf(result)}
		if r.Fault == Refused {
			r.Reason = result.Err.Error()
		}
		line, err := json.Marshal(r)
		if err != nil {
			return errors.WithStack(err)
		}
		t.bySource[r.source], lines = r, append(append(lines, line...), '\n')
	}
	if t.file == nil {
		return nil
	}
	_, err = t.file.Write(lines)
	return errors.WithStack(cmp.Or(err, t.file.Sync()))
}

func (t *translations) close() error {
	if t.file == nil {
		return nil
	}
	defer t.unlock()
	return errors.WithStack(t.file.Close())
}
