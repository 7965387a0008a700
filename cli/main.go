// Package cli is the gorgoseq command, which docs/cli.md describes. A program that imports its own
// cells, mechanisms or architectures and calls [Main] is that command with those parts added.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/alecthomas/kong"
	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// Exit statuses.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

type commandLine struct {
	Train      trainCommand      `cmd:"" help:"Train a model on pairs of texts, or of a sound file and its text."`
	Import     importCommand     `cmd:"" help:"Convert a pretrained model, such as T5, Marian, BART, NLLB or Whisper."`
	Export     exportCommand     `cmd:"" help:"Write a pretrained or fine-tuned model as a folder for Transformers."`
	Distill    distillCommand    `cmd:"" help:"Train a small, fast model to imitate a large one."`
	Translate  translateCommand  `cmd:"" help:"Translate lines of text, or a document."`
	Transcribe transcribeCommand `cmd:"" help:"Write down what is said in a recording."`
	Rescore    rescoreCommand    `cmd:"" help:"Print the log-probability that a model gives to each pair."`
	Serve      serveCommand      `cmd:"" help:"Translate requests over HTTP."`
	Score      scoreCommand      `cmd:"" help:"Score hypotheses against references."`
	Quantize   quantizeCommand   `cmd:"" help:"Convert a model to int8, which is smaller and faster."`
	Info       infoCommand       `cmd:"" help:"Print a model's settings, sizes and dev scores."`

	Version kong.VersionFlag `help:"Print the version."`
}

// console is a command's standard streams. Results go to out, and everything else to messages.
type console struct {
	in            io.Reader
	out, messages io.Writer
}

// notef writes a message as one line, whatever the file names in it hold.
func (c console) notef(format string, args ...any) {
	message := strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(fmt.Sprintf(format, args...))
	_, _ = fmt.Fprintln(c.messages, message) // there is nowhere left to report a failure
}

// open returns a file and its name for messages. No path, or "-", is standard input.
func (c console) open(path string) (io.ReadCloser, string, error) {
	if path == "" || path == "-" {
		return io.NopCloser(c.in), "standard input", nil
	}
	file, err := os.Open(path)
	return file, path, errors.WithStack(err)
}

// Main carries out the process's command line, and exits with its status.
func Main() {
	limitHeap(context.Background(), memlimit.FromCgroup)
	os.Exit(run(context.Background(), os.Args[1:], console{os.Stdin, os.Stdout, os.Stderr}))
}

// run carries out one command line and returns its exit status.
func run(ctx context.Context, args []string, c console) int {
	args = withHelpFlag(args)
	answered := false // by --help or --version
	parser := kong.Must(&commandLine{},
		kong.Name("gorgoseq"),
		kong.Description("Train and run sequence-to-sequence models."),
		kong.Vars{
			"version":       version(),
			"architectures": strings.Join(translate.Architectures(), ", "),
			"cells":         strings.Join(rnn.Names(), ", "),
			"mechanisms":    strings.Join(attention.Names(), ", "),
		},
		kong.Writers(c.out, c.messages),
		kong.Exit(func(int) { answered = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.WithHyphenPrefixedParameters(true),
		kong.KindMapper(reflect.Int, kong.MapperFunc(decimal)),
		kong.KindMapper(reflect.Int64, kong.MapperFunc(decimal)),
		kong.KindMapper(reflect.Uint64, kong.MapperFunc(decimal)),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(c),
		kong.PostBuild(describeDistill),
	)
	var command *kong.Context
	err := checkValues(parser.Model, args)
	if err == nil {
		command, err = parser.Parse(args)
	}
	if answered {
		return 0
	}
	if err != nil {
		c.notef("gorgoseq: %v", err)
		return exitUsage
	}
	if err = command.Run(); err == nil {
		return 0
	}
	if errors.As(err, new(runtime.Error)) { // a bug, perhaps in a custom part: its stack needs its lines
		_, _ = fmt.Fprintln(c.messages, "gorgoseq:", err)
		return exitFailure
	}
	c.notef("gorgoseq: %v", err)
	if errors.Is(err, interrupted{}) {
		return exitInterrupted
	}
	return exitFailure
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return "gorgoseq " + info.Main.Version
	}
	return "gorgoseq"
}
