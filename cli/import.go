package cli

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/gorgoseq/gorgoseq/cli/internal/hub"
	"github.com/gorgoseq/gorgoseq/pretrained"
	"github.com/pkg/errors"
	"github.com/schollz/progressbar/v3"
)

type importCommand struct {
	Source       string   `arg:"" name:"folder|name" help:"A folder that Transformers saved, or a model on the Hugging Face hub, such as google-t5/t5-small."`
	Out          string   `required:"" placeholder:"FILE" help:"Where to write the model."`
	Revision     string   `placeholder:"R" help:"A branch, tag or commit on the hub (default: main)."`
	Int8         bool     `name:"int8" help:"Convert the model to int8, which is smaller and faster."`
	SourcePrefix string   `placeholder:"TEXT" help:"Have the model put this before each source, such as T5's task."`
	Languages    string   `placeholder:"FROM:TO,…" help:"The pairs that the model translates, such as en:de (default: those that its files name)."`
	Ignore       []string `placeholder:"KEY" help:"Leave out a generation setting, such as one that is not supported. May be repeated."`
	Base         string   `placeholder:"FILE" help:"Import a folder that PEFT saved, as an adapter of this model."`
	Force        bool     `help:"Replace an existing file."`
}

func (i *importCommand) Run(ctx context.Context, c console) error {
	unlock, err := claimOutput(i.Out, i.Force)
	if err != nil {
		return err
	}
	defer unlock()
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM) // so that a download can remove its part of a file
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once

	if err = i.convert(ctx, c); err != nil && ctx.Err() != nil {
		return importInterrupted{}
	}
	return err
}

type importInterrupted struct{}

func (importInterrupted) Error() string { return "interrupted" }
func (importInterrupted) Unwrap() error { return interrupted{} }

func (i *importCommand) convert(ctx context.Context, c console) error {
	folder, name, err := i.open(ctx, c)
	if err != nil {
		return errors.Wrap(err, i.Source)
	}
	options := pretrained.Options{Int8: i.Int8, Name: name, Ignore: i.Ignore}
	options.SourcePrefix, options.Languages = &i.SourcePrefix, i.Languages
	if i.Base != "" {
		if options.Base, err = loadModel(i.Base); err != nil {
			return err
		}
	}
	model, err := pretrained.Read(apartFrom{folder, i.Out}, options)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return errors.Wrap(err, i.Source)
	}
	if err := model.Save(i.Out); err != nil {
		return err
	}
	c.notef("wrote %s: %d parameters from %s", i.Out, savedParameters(model.Info()), cmp.Or(name, i.Source))
	noteBase(c, i.Out, model.Info())
	return nil
}

// open returns the source's files and, if they are the hub's, the name and commit that identify them.
func (i *importCommand) open(ctx context.Context, c console) (folder fs.FS, name string, err error) {
	switch info, err := os.Stat(i.Source); {
	case err == nil && !info.IsDir():
		return nil, "", errors.New("it is a file: name the folder that has config.json")
	case err == nil && i.Revision != "":
		return nil, "", errors.New("it is a folder, and --revision is for a model on the hub")
	case err == nil:
		return os.DirFS(i.Source), "", nil
	case !errors.Is(err, fs.ErrNotExist):
		return nil, "", errors.WithStack(err)
	case !hub.IsName(i.Source):
		return nil, "", errors.New("there is no such folder, and a model on the hub has a name such as google-t5/t5-small")
	}
	snapshot, err := hub.Open(ctx, i.Source, cmp.Or(i.Revision, "main"), hubObserver{c})
	if err != nil {
		return nil, "", err
	}
	return snapshot, i.Source + "@" + snapshot.Commit, nil
}

// hubObserver shows what the hub's client is doing.
type hubObserver struct{ console }

func (c hubObserver) Notef(format string, args ...any) { c.notef(format, args...) }

// Download shows a bar on a terminal, and elsewhere one line.
func (c hubObserver) Download(file string, size int64, wantBar bool) io.WriteCloser {
	if wantBar && isTerminal(c.messages) {
		return passingBar{progressbar.NewOptions64(size, progressbar.OptionSetWriter(c.messages), progressbar.OptionSetDescription(file),
			progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), progressbar.OptionSetWidth(15),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())}
	}
	c.notef("downloading %s", file)
	return passingBar{progressbar.DefaultBytesSilent(size)}
}

// apartFrom is a folder that refuses to open the file which the command is about to replace.
type apartFrom struct {
	folder fs.FS
	output string
}

func (a apartFrom) Open(name string) (fs.File, error) {
	file, err := a.folder.Open(name)
	if opened, ok := file.(*os.File); ok && err == nil && sameFile(opened.Name(), a.output) {
		_ = file.Close() // it was only opened
		return nil, errors.Errorf("%s is the model's own %s, and writing it would destroy that", a.output, name)
	}
	return file, err
}
